# One person walks round a robot at about 0.7 m/s while talking. Another, seated, joins in.
duration: 20
room: {size: [7.0, 6.0, 3.0], rt60: 0.35}
array: {model: respeaker_usb, position: [3.4, 3.1, 1.1]}
snr: 30
talkers:
  - speech: john
    path:
      - {time: 1, position: [4.9, 1.6, 1.6]}
      - {time: 5.5, position: [5.0, 4.6, 1.6]}
      - {time: 10, position: [1.8, 4.6, 1.6]}
      - {time: 13, position: [1.8, 4.6, 1.6]}
      - {time: 16, position: [1.7, 2.6, 1.6]}
    when: [[0.5, 10.5], [13, 19.5]]
  - speech: cori
    position: [3.2, 1.2, 1.2]
    when: [10, 15]
