description: Seeed reSpeaker Flex, circular
source: >-
  xmos_firmwares/README.md in respeaker/reSpeaker_Flex gives the spacing and the channels; 0 and 1 are
  processed. The order is that of the device's AEC_MIC_ARRAY_GEO, as owners report it.
device_name: Flex XVF3800 C
firmware: install respeaker_flex_usb_c16k6ch from respeaker/reSpeaker_Flex with dfu-util
sample_rate: 16000
device_channels: 6
channels: [2, 3, 4, 5]
microphones:  # metres
  - [0.022, -0.022, 0]
  - [0.022, 0.022, 0]
  - [-0.022, 0.022, 0]
  - [-0.022, -0.022, 0]
