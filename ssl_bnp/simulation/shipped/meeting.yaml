# Three people round a table take turns, and at times speak at once.
duration: 24
room: {size: [6.2, 4.8, 2.8], rt60: 0.35}
array: {model: respeaker_usb, position: [3.0, 2.3, 0.8]}
snr: 30
talkers:
  - speech: ljspeech
    position: [4.2, 3.0, 1.2]
    when: [[0.5, 5], [13, 16.5], [20, 23.5]]
  - speech: john
    position: [2.1, 3.4, 1.25]
    when: [[5.5, 10], [17.5, 23.5]]
  - speech: cori
    position: [2.8, 1.0, 1.15]
    when: [[8.5, 14.5], [21, 23.5]]
noises:
  - {sound: pink, snr: 25}  # ventilation, from all around
