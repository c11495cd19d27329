# One talker, as seen from the array's frame.

# Lasts through pauses and is never reused while the node runs.
uint32 id

# False for a talker who has fallen silent and is still remembered.
bool speaking

# Counter-clockwise from +x, in [-pi, pi) [rad].
float32 azimuth

# Standard deviation of the estimate [rad].
float32 azimuth_std

# Up from the xy-plane [rad]. NaN where the method or the geometry cannot tell.
float32 elevation

# Standard deviation of the estimate [rad]. NaN where the elevation is.
float32 elevation_std

# That this is a talker, from 0 to 1.
float32 confidence

# Unit vector toward the talker; level where the elevation is unknown.
geometry_msgs/Vector3 direction

# When the talker was last heard, on the clock of the audio's stamps.
builtin_interfaces/Time last_spoke
