description: Microsoft Kinect v1
source: >-
  Giampiero Salvi's measurements, as other projects' configurations give them. Unconfirmed: which end of the
  bar is +y.
device_name: Kinect USB Audio
firmware: load its USB audio firmware with kinect-audio-setup
sample_rate: 16000
device_channels: 4
channels: [0, 1, 2, 3]
microphones:  # metres
  - [0, 0.113, 0]
  - [0, -0.036, 0]
  - [0, -0.076, 0]
  - [0, -0.113, 0]
