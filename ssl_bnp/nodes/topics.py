"""Topics that one node publishes for another."""

from rclpy.qos import DurabilityPolicy, QoSProfile

AUDIO = "audio"
SPEAKERS = "speakers"
TRUTH = "truth"
GEOMETRY = "array_geometry"
FRAMES_DONE = "frames_done"

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
LATCHED_BY_SEVERAL = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)  # for a subscriber
