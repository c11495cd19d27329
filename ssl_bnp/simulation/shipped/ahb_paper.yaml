# The room and the ring of SongGong, Chen and Wang (2021), with three talkers 2 m away.
duration: 10
room: {size: [9.7, 7.05, 3.0], rt60: 0.3}
array: {model: ahb_paper, position: [4.85, 3.525, 1.3]}
snr: 20
talkers:
  - {speech: ljspeech, position: [6.582, 4.525, 1.3]}  # 30 degrees
  - {speech: john, position: [3.85, 5.257, 1.3]}  # 120 degrees
  - {speech: cori, position: [4.166, 1.646, 1.3]}  # -110 degrees
