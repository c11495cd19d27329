# Two people talk in a hard-walled kitchen, over an extractor fan, a fridge, a tap and dishes.
duration: 20
room: {size: [4.6, 3.8, 2.6], rt60: 0.5}
array: {model: respeaker_usb, position: [2.2, 1.8, 0.95]}
snr: 30
talkers:
  - speech: cori
    position: [3.4, 2.7, 1.55]
    when: [[2, 7], [13, 18]]
  - speech: john_low
    position: [1.0, 0.9, 1.65]
    when: [[7.5, 12], [15.5, 19.5]]
noises:
  - {sound: fan, position: [4.2, 0.6, 1.7], snr: 12}
  - {sound: hum, position: [0.4, 2.0, 0.4], snr: 20}
  - {sound: water, position: [1.6, 3.4, 1.0], snr: 10, when: [5, 11]}
  - {sound: clatter, position: [2.1, 3.4, 1.0], snr: 12, when: [11, 17]}
