description: The source-counting paper's cross
source: >-
  Song et al., Augmented Bayesian Nonparametric Clustering for Source Counting with a Small Aperture
  Microphone Array.
sample_rate: 16000
device_channels: 4
channels: [0, 1, 2, 3]
microphones:  # metres
  - [0.02, 0, 0]
  - [0, 0.02, 0]
  - [-0.02, 0, 0]
  - [0, -0.02, 0]
