description: MATRIX Voice
source: >-
  config/odaslive/matrix_voice.cfg in introlab/odas. The MATRIX Creator has the same driver and name.
device_name: MATRIXIO-SOUND
sample_rate: 48000
device_channels: 8
channels: [0, 1, 2, 3, 4, 5, 6, 7]
microphones:  # metres
  - [0, 0, 0]
  - [-0.03813, 0.00358, 0]
  - [-0.02098, 0.03204, 0]
  - [0.01197, 0.03638, 0]
  - [0.03591, 0.01332, 0]
  - [0.03281, -0.01977, 0]
  - [0.005, -0.03797, 0]
  - [-0.02657, -0.02758, 0]
