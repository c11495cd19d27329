description: Sony PlayStation Eye
source: >-
  config/odaslive/pseye.cfg in introlab/odas. That file asks for 48 kHz; the camera records at 16 kHz.
device_name: USB Camera-B4.09.24.1
sample_rate: 16000
device_channels: 4
channels: [0, 1, 2, 3]
microphones:  # metres
  - [0, -0.03, 0]
  - [0, 0.01, 0]
  - [0, -0.01, 0]
  - [0, 0.03, 0]
