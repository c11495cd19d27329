description: The circular-harmonics paper's ring
source: >-
  SongGong, Chen and Wang, Indoor Multi-Speaker Localization Based on Bayesian Nonparametrics in the
  Circular Harmonic Domain, IEEE/ACM TASLP 29, 2021.
sample_rate: 16000
device_channels: 12
channels: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]
microphones:  # metres
  - [0.05, 0, 0]
  - [0.043301, 0.025, 0]
  - [0.025, 0.043301, 0]
  - [0, 0.05, 0]
  - [-0.025, 0.043301, 0]
  - [-0.043301, 0.025, 0]
  - [-0.05, 0, 0]
  - [-0.043301, -0.025, 0]
  - [-0.025, -0.043301, 0]
  - [0, -0.05, 0]
  - [0.025, -0.043301, 0]
  - [0.043301, -0.025, 0]
