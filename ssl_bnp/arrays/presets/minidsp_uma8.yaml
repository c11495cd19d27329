description: miniDSP UMA-8
source: >-
  config/odaslive/minidsp.cfg in introlab/odas. Channel 7 is a spare input. The second name is that of
  the DSP firmware, which gives no raw channels.
device_name: micArray RAW SPK
device_alias: miniDSP VocalFusion Spk
firmware: install miniDSP's RAW firmware in place of the DSP one
sample_rate: 48000
device_channels: 8
channels: [0, 1, 2, 3, 4, 5, 6]
microphones:  # metres
  - [0, 0, 0]
  - [0, 0.043, 0]
  - [0.037, 0.021, 0]
  - [0.037, -0.021, 0]
  - [0, -0.043, 0]
  - [-0.037, -0.021, 0]
  - [-0.037, 0.021, 0]
