# The nodes' parameters, at their defaults. Copy this file and give it as params_file:=...
# Launch arguments of the same names override it. "/**/" matches any namespace.

/**/capture:
  ros__parameters:
    array: ""                   # a preset, or a YAML, ODAS .cfg or XML file; empty: the one known array plugged in
    # channels: [1, 2, 3, 4]    # the device channel of each microphone, in place of the array's own
    device: ""                  # part of the input's name, or its number; empty: the array's
    sample_rate: 0              # Hz; 0: the array's, or else the device's
    file: ""                    # an audio file to play in place of a device
    loop: false                 # play the file again and again
    wait_for: ""                # the node that the file waits for; the launch files set localization
    frame_id: microphone_array  # the array's frame in TF
    frame_duration: 0.064       # s of audio in one message
    mono_channel: -1            # the channel to publish on audio_mono for speech recognition; -1: none

/**/localization:
  ros__parameters:
    array: ""                   # empty: the array that the capture or simulator node announces
    # channels: [1, 2, 3, 4]
    method: steered             # any array; ahb needs a uniform ring, dma a cross of four
    min_confidence: 0.5         # lower misses fewer talkers, higher gives fewer ghosts
    hold_time: 30.0             # s for which a silent talker stays listed and keeps their id
    # ignored_sectors_deg: [160.0, -160.0]  # from, to (counter-clockwise): a fan behind the array
    fixed_frame: ""             # such as odom: talkers stay put in it while the array moves, and get positions
    separate: false             # publish each talker's own voice
    leading_voice_topic: leading_voice  # where a recogniser takes the leading speaker's voice
    max_delay: 0.5              # s that audio may wait for the CPU before it is dropped
    mute_timeout: 5.0           # s for which robot_speaking stays true once its publisher is gone

/**/simulator:
  ros__parameters:
    scene: meeting              # a shipped scene or a scene file
    array: ""                   # in place of the scene's own
    seed: -1                    # in place of the scene's own
    loop: false                 # otherwise the launch ends with the scene
    wait_for: ""
    frame_id: microphone_array
    frame_duration: 0.064
    mono_channel: -1

/**/replay:
  ros__parameters:
    bag: ""
    topic: ""                   # the audio's topic, where the bag has several
    rate: 1.0                   # times the real pace; 0.0: as fast as localization goes
    loop: false
    frame_id: microphone_array  # for audio that names no frame
    fixed_frame: ""             # as for localization; empty: the bag's odom
    play_tf: true               # publish the array's recorded pose on /tf

/**/voices:
  ros__parameters:
    id_prefix: v                # a second node that has the same one adds an x
