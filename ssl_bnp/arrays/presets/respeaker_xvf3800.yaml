description: Seeed ReSpeaker XVF3800
source: >-
  The device's AEC_MIC_ARRAY_GEO, as Seeed's wiki prints it.
  Channels 0 and 1 are processed. Unconfirmed: that channels 2
  to 5 come in the order of the maker's positions.
device_name: XVF3800 4-Mic Array
firmware: install the 6-channel firmware from respeaker/reSpeaker_XVF3800_USB_4MIC_ARRAY with dfu-util
sample_rate: 16000
device_channels: 6
channels: [2, 3, 4, 5]
microphones:  # metres
  - [0.033, -0.033, 0]
  - [0.033, 0.033, 0]
  - [-0.033, 0.033, 0]
  - [-0.033, -0.033, 0]
