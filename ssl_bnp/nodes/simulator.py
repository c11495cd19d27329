"""The simulator node: a simulated room in the capture node's place, with its truth."""

from contextlib import suppress

from geometry_msgs.msg import Quaternion, TransformStamped, Vector3
from scipy.spatial.transform import Rotation
from visualization_msgs.msg import MarkerArray

from ssl_bnp.io.frames import StampedResult
from ssl_bnp.msg import SpeakerArray
from ssl_bnp.nodes import topics
from ssl_bnp.nodes.conversions import speakers_message
from ssl_bnp.nodes.life_cycle import run
from ssl_bnp.nodes.markers import markers_message
from ssl_bnp.nodes.source import SourceNode
from ssl_bnp.simulation.scenes import load_scene


class SimulatorNode(SourceNode):
    def __init__(self) -> None:
        super().__init__("simulator", read_only=True)
        seed = self.values["seed"]
        self._scene = load_scene(
            self.values["scene"], array=self.values["array"] or None, seed=None if seed < 0 else seed
        )
        self.hardware_id = self.values["scene"]
        self._truth = self.create_publisher(SpeakerArray, topics.TRUTH, 100)
        self._markers = self.create_publisher(MarkerArray, "truth_markers", 10)
        with suppress(ModuleNotFoundError):  # without tf2_msgs nobody could read it
            self._publish_room()

    def _publish_room(self) -> None:
        """Puts the array's frame into TF, which RViz needs. As the parent, so that a robot's tree can still hold it."""
        from tf2_msgs.msg import TFMessage

        scene, frame_id = self._scene, self.values["frame_id"]
        room = TransformStamped(child_frame_id=f"{frame_id}_room")
        room.header.stamp, room.header.frame_id = self.get_clock().now().to_msg(), frame_id
        corner = scene.array.microphones[0] - scene.microphones[0] @ scene.rotation
        quaternion = Rotation.from_matrix(scene.rotation.T).as_quat()
        room.transform.translation = Vector3(**dict(zip("xyz", corner.tolist())))
        room.transform.rotation = Quaternion(**dict(zip("xyzw", quaternion.tolist())))
        self.create_publisher(TFMessage, "/tf_static", topics.LATCHED).publish(TFMessage(transforms=[room]))

    def work(self) -> None:
        # Imported here, so that a missing pyroomacoustics is one line.
        from ssl_bnp.simulation.simulator import Simulator

        simulator, rate = Simulator(self._scene), self._scene.sample_rate
        while not self.stopping.is_set():
            played = 0
            for frame in self.play(simulator.blocks(self.block_size(rate)), rate, self._scene.array):
                played += len(frame.samples)
                truth = StampedResult(frame.end_stamp, frame.frame_id, simulator.truth_at(played / rate))
                message = speakers_message(truth)
                self._truth.publish(message)
                if self._markers.get_subscription_count():
                    self._markers.publish(markers_message(message, truth=True))
            if not self.values["loop"]:
                self.flush()
                return


def main() -> int:
    return run(SimulatorNode)
