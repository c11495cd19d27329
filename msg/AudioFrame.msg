# A block of audio from a microphone array.

# The stamp is the time of the first sample. The frame is the array's.
std_msgs/Header header

# New each time the device is opened.
uint32 stream_id

# Counts samples of one channel from the start of the stream, so that lost frames show.
uint64 first_sample

# Samples a second in each channel [Hz].
uint32 sample_rate

# Every channel of the device, not only its raw microphones, so that a bag outlives a wrong preset.
uint16 channels

# Interleaved samples; full scale is -1 to 1.
float32[] data
