description: MATRIX Creator
source: >-
  config/odaslive/matrix_creator.cfg in introlab/odas. The MATRIX Voice has the same driver and name.
device_name: MATRIXIO-SOUND
sample_rate: 48000
device_channels: 8
channels: [0, 1, 2, 3, 4, 5, 6, 7]
microphones:  # metres
  - [0.020091, -0.048504, 0]
  - [-0.020091, -0.048504, 0]
  - [-0.048504, -0.020091, 0]
  - [-0.048504, 0.020091, 0]
  - [-0.020091, 0.048504, 0]
  - [0.020091, 0.048504, 0]
  - [0.048504, 0.020091, 0]
  - [0.048504, -0.020091, 0]
