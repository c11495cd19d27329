# A finished turn with its talker's separated voice. A turn of over 20 s comes in parts.

# The stamp is the time of the first sample. The frame is the array's.
std_msgs/Header header

# Who, when and from where. It has ended only in the last part.
Turn turn

# Counts the parts of a turn, from 0.
uint32 part

# Samples a second [Hz]: 16000.
uint32 sample_rate

# Mono; full scale is -1 to 1.
float32[] data
