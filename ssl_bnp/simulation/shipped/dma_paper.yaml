# The room and the cross of Song et al.'s source-counting paper, with three talkers 2 m away.
duration: 10
room: {size: [6.0, 6.0, 4.0], rt60: 0.15}
array: {model: dma_paper, position: [3.0, 3.0, 1.0]}
snr: 25
talkers:
  - {speech: ljspeech, position: [4.732, 4.0, 1.0]}  # 30 degrees
  - {speech: john, position: [2.0, 4.732, 1.0]}  # 120 degrees
  - {speech: cori, position: [2.316, 1.121, 1.0]}  # -110 degrees
