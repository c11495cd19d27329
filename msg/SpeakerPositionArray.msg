# The talkers whose distance the array's motion has shown, at one moment. Also published when there are none.

# The stamp is that of the SpeakerArray of the same moment. The frame is the fixed frame.
std_msgs/Header header

# In the order of that SpeakerArray.
SpeakerPosition[] speakers
