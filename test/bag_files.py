"""Bags as other packages' nodes and `ros2 bag record` leave them."""

import numpy as np
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from ssl_bnp.io.messages import typestore
from ssl_bnp.io.pcm import INFO_TYPE, NAOQI_TYPE, SECOND

START = 1_700_000_000 * SECOND
SIZE, PERIOD = 512, 32_000_000  # samples and nanoseconds in a frame


def message(msgtype, *fields):
    return typestore().types[msgtype](*fields)


def header(stamp, frame="mics"):
    return message("std_msgs/msg/Header", message("builtin_interfaces/msg/Time", *divmod(stamp, SECOND)), frame)


def info(channels, coding="wave"):
    return message(INFO_TYPE, channels, 16000, "S16LE", 128, coding)


def audio_records(audio, msgtype, topic="/audio"):
    """(topic, time, message) for 16 kHz `audio` of 16-bit integers, each recorded at the frame's end."""
    records, channels = [], audio.shape[1]
    for n, block in enumerate(audio.reshape(-1, SIZE, channels)):
        stamp, octets = START + n * PERIOD, block.astype("<i2").ravel().view(np.uint8)
        fields = {
            "ssl_bnp/msg/AudioFrame": (
                header(stamp),
                1,
                n * SIZE,
                16000,
                channels,
                block.ravel() / np.float32(2**15),
            ),
            NAOQI_TYPE: (header(stamp + PERIOD), 16000, np.arange(channels, dtype=np.uint8), octets.view("<i2")),
            "audio_common_msgs/msg/AudioData": (octets,),
            "audio_common_msgs/msg/AudioDataStamped": (
                header(stamp),
                message("audio_common_msgs/msg/AudioData", octets),
            ),
        }.get(msgtype, (header(stamp + PERIOD), "signed_16", channels, 16000, SIZE, octets))
        records.append((topic, stamp + PERIOD, message(msgtype, *fields)))
    return records


def tf_record(parent, child, seconds, position, quaternion=(0, 0, 0, 1), topic="/tf", delay=0.0):
    """(topic, time, message) of one transform, recorded `delay` seconds after its stamp."""
    stamp = START + round(seconds * SECOND)
    parts = message("geometry_msgs/msg/Vector3", *position), message("geometry_msgs/msg/Quaternion", *quaternion)
    transform = message("geometry_msgs/msg/Transform", *parts)
    stamped = message("geometry_msgs/msg/TransformStamped", header(stamp, parent), child, transform)
    return topic, stamp + round(delay * SECOND), message("tf2_msgs/msg/TFMessage", [stamped])


def write_bag(path, records, storage="sqlite3", compression="none", damage=lambda time, data: data):
    writer = Writer(path, version=9, storage_plugin=StoragePlugin[storage.upper()])
    writer.set_compression(CompressionMode[compression.upper()], CompressionFormat.ZSTD)
    connections = {}
    with writer:
        for topic, time, content in sorted(records, key=lambda record: record[1]):
            msgtype = content.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, msgtype, typestore=typestore())
            writer.write(connections[topic], time, damage(time, typestore().serialize_cdr(content, msgtype)))
    return path
