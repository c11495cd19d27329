# One talker's speech, up to a pause. It is told when it begins and when it has ended; an id has one at a time.

# The stamp is the time of the newest audio used. The frame is the array's.
std_msgs/Header header

# The talker's, as in Speaker.
uint32 id

# False when the turn has just begun, and true when it is over.
bool ended

# Of the speech itself, on the clock of the audio's stamps. The end is zero until the turn has ended.
builtin_interfaces/Time start
builtin_interfaces/Time end

# The mean over the turn, in the array's frame as it lay at each moment [rad]. Until the end, that of its beginning.
float32 azimuth

# Circular standard deviation about that mean [rad]. Wide if the talker or the array moved.
float32 azimuth_spread

# The mean, likewise [rad]. NaN where the method or the geometry cannot tell.
float32 elevation

# The mean, from 0 to 1.
float32 confidence

# Where the talker is at the header's stamp.
Speaker speaker

# Along the floor at the header's stamp, and its standard deviation [m]. NaN until the array's motion has shown it.
float32 distance
float32 distance_std
