"""tf2_ros, as `turning.Transforms`."""

from rclpy.node import Node
from rclpy.time import Time
from tf2_ros import Buffer, TransformException, TransformListener

from ssl_bnp.errors import InputError
from ssl_bnp.nodes.turning import Orientation


class Tf:
    def __init__(self, node: Node) -> None:
        self._buffer = Buffer()
        self._listener = TransformListener(self._buffer, node)

    def lookup(self, fixed_frame: str, frame_id: str, stamp: int) -> Orientation:
        try:
            found = self._buffer.lookup_transform(fixed_frame, frame_id, Time(nanoseconds=max(stamp, 0)))
        except TransformException as error:
            raise InputError(str(error)) from error
        rotation, time = found.transform.rotation, Time.from_msg(found.header.stamp)
        return Orientation((rotation.x, rotation.y, rotation.z, rotation.w), time.nanoseconds)

    def clear(self) -> None:
        self._buffer.clear()
