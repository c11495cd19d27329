# A robot drives at 0.5 m/s past three people who stand in a lobby, turns round and drives back.
duration: 32
room: {size: [10.0, 7.0, 3.2], rt60: 0.4}
array:
  model: respeaker_usb
  path:
    - {time: 1, position: [1.5, 3.4, 1.1]}
    - {time: 15, position: [8.5, 3.4, 1.1]}
    - {time: 19, rotation: [0, 0, 180]}
    - {time: 31, position: [2.5, 3.4, 1.1]}
snr: 30
talkers:
  - speech: cori
    position: [3.2, 5.1, 1.55]
    when: [[0.5, 6.5], [26.5, 31.5]]
  - speech: john
    position: [5.4, 1.6, 1.7]
    when: [[6, 11.5], [21.5, 26]]
  - speech: ljspeech
    position: [7.6, 5.3, 1.6]
    when: [[12, 16.5], [17.5, 21]]
noises:
  - {sound: motor, on_array: [-0.15, 0, -0.6], snr: 12, when: moving}
