description: miniDSP UMA-16
source: >-
  acoular/xml/minidsp_uma-16.xml in acoular/acoular. Unconfirmed: which face is +z, since Acoular also
  publishes this order mirrored in x.
device_name: UMA16
device_alias: nanoSHARC micArray16
sample_rate: 48000
device_channels: 16
channels: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]
microphones:  # metres
  - [0.021, -0.063, 0]
  - [0.063, -0.063, 0]
  - [0.021, -0.021, 0]
  - [0.063, -0.021, 0]
  - [0.021, 0.021, 0]
  - [0.063, 0.021, 0]
  - [0.021, 0.063, 0]
  - [0.063, 0.063, 0]
  - [-0.063, 0.063, 0]
  - [-0.021, 0.063, 0]
  - [-0.063, 0.021, 0]
  - [-0.021, 0.021, 0]
  - [-0.063, -0.021, 0]
  - [-0.021, -0.021, 0]
  - [-0.063, -0.063, 0]
  - [-0.021, -0.063, 0]
