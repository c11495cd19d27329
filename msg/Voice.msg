# The next piece of one talker's separated voice. The pieces of an id never overlap.

# The stamp is the time of the first sample. The frame is the array's.
std_msgs/Header header

# The talker's, as in Speaker.
uint32 id

# Samples a second [Hz]: 16000.
uint32 sample_rate

# Mono; full scale is -1 to 1.
float32[] data
