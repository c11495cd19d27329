# The talkers around a microphone array at one moment. Also published in silence.

# The stamp is the time of the newest audio used, not of publishing. The frame is the array's.
std_msgs/Header header

# How many speak now.
uint32 count

# The leading speaker, the others who speak, then the silent. A leader stays first until they stop or are displaced.
Speaker[] speakers
