"""Topics that one node publishes for another."""

from rclpy.qos import DurabilityPolicy, QoSProfile

AUDIO = "audio"
SPEAKERS = "speakers"
POSITIONS = "speaker_positions"
TURNS = "turns"
LEADING_SPEAKER = "leading_speaker"
MARKERS = "speaker_markers"
VOICE_AUDIO = "voice_audio"
TURN_AUDIO = "turn_audio"
TRUTH = "truth"
GEOMETRY = "array_geometry"
FRAMES_DONE = "frames_done"
ALL = (AUDIO, SPEAKERS, POSITIONS, TURNS, LEADING_SPEAKER, MARKERS, VOICE_AUDIO, TURN_AUDIO, GEOMETRY, FRAMES_DONE)

VOICE_FRAME = "voice_"  # what the TF frames of REP 155's voices start with

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
LATCHED_BY_SEVERAL = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)  # for a subscriber
