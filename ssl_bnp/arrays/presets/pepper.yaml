description: SoftBank Pepper
source: >-
  config/odaslive/pepper.cfg in introlab/odas. The device name is that file's ALSA name. Unconfirmed: that
  every unit shows it.
device_name: AD1989A_inputs
sample_rate: 48000
device_channels: 4
channels: [0, 1, 2, 3]
microphones:  # metres
  - [-0.0267, 0.0343, 0]
  - [-0.0267, -0.0343, 0]
  - [0.0313, 0.0343, 0]
  - [0.0313, -0.0343, 0]
