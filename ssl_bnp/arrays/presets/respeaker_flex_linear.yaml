description: Seeed reSpeaker Flex, linear
source: >-
  xmos_firmwares/README.md in respeaker/reSpeaker_Flex gives the spacing and the channels; 0 and 1 are
  processed. Unconfirmed: that channels 2 to 5 run from end to end, and which end is +y.
device_name: Flex XVF3800 L
firmware: install respeaker_flex_usb_l16k6ch from respeaker/reSpeaker_Flex with dfu-util
sample_rate: 16000
device_channels: 6
channels: [2, 3, 4, 5]
microphones:  # metres
  - [0, -0.0495, 0]
  - [0, -0.0165, 0]
  - [0, 0.0165, 0]
  - [0, 0.0495, 0]
