description: Seeed ReSpeaker 4-Mic Array for Raspberry Pi
source: >-
  config/odaslive/respeaker_4_mic_array.cfg in introlab/odas. Owners report that its driver can start the
  channels in another order each time.
device_name: seeed-4mic-voicecard
sample_rate: 16000
device_channels: 4
channels: [0, 1, 2, 3]
microphones:  # metres
  - [-0.0405, 0, 0]
  - [0, 0.0405, 0]
  - [0.0405, 0, 0]
  - [0, -0.0405, 0]
