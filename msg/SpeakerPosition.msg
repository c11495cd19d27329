# Where one talker stands, in the fixed frame.

# As in Speaker.
uint32 id
bool speaking

# Of the mouth [m]. Where the elevation is unknown, it is taken to lie in the array's plane.
geometry_msgs/Point position

# Of x and y, row by row [m^2]. It is long along the line of sight.
float64[4] covariance

# Standard deviation of z [m]. NaN where the elevation is unknown.
float32 height_std

# From the array's origin, along the floor [m].
float32 distance

# Standard deviation of the estimate [m].
float32 distance_std

# From the array's origin, in a straight line [m]. Times Speaker's direction, it is the position in the array's frame.
float32 range
