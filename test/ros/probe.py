"""Starts nodes, and talks to them over real topics and services."""

import ast
import math
import os
import time
from contextlib import ExitStack

import numpy as np
import soundfile
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.time import Time
from rooms import recording
from ssl_bnp.msg import AudioFrame, SpeakerArray
from std_msgs.msg import UInt64

from ssl_bnp.angles import wrap
from ssl_bnp.io.pcm import SECOND, Frame
from ssl_bnp.nodes.conversions import audio_message
from ssl_bnp.nodes.processes import node_process

ARRAY = "respeaker_usb"
START = 1_700_000_000 * SECOND
PATIENCE = 60  # s; only a failing test waits this long


def talk(azimuth, seconds=2.048, **options):
    return recording(ARRAY, [azimuth], seconds=seconds, **options)


def talk_file(path, azimuth, seconds=2.048):
    soundfile.write(path, talk(azimuth, seconds), 16000, subtype="FLOAT")
    return path


def frames(audio, *, rate=16000, start=START, stream_id=1, size=512):
    return [
        Frame(audio[first : first + size], rate, start + first * SECOND // rate, "mics", stream_id, first)
        for first in range(0, len(audio), size)
    ]


def stamp(message):
    return Time.from_msg(message.header.stamp).nanoseconds


def heard(results):
    """The azimuth, in degrees, of each speaking talker of each result."""
    return [math.degrees(s.azimuth) for result in results for s in result.speakers if s.speaking]


def is_at(results, azimuth):
    """Whether somebody is heard from `azimuth`, and nobody from elsewhere."""
    errors = np.degrees(wrap(np.radians(np.array(heard(results)) - azimuth)))
    return len(errors) >= 5 and np.abs(errors).max() < 15


class Probe(ExitStack):
    def __init__(self, node, folder):
        super().__init__()
        self.node, self.namespace = node, node.get_namespace()
        self._folder, self._logs, self._processes = folder, [], []
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(node)
        self.callback(self._executor.shutdown)
        self.callback(lambda: print(self.log))
        self._diagnostics = self.listen(DiagnosticArray, "/diagnostics")

    def __exit__(self, *exception):
        super().__exit__(*exception)
        assert "Traceback" not in self.log
        assert [process.returncode for process in self._processes] == [0] * len(self._processes)

    @property
    def log(self):
        return "".join(path.read_text() for path in self._logs)

    def start(self, name, *arguments, under="", env=None, may_fail=False, **parameters):
        """Unless it `may_fail`, the node must live until the test ends, and then end cleanly on Ctrl-C."""
        self._logs.append(self._folder / f"{len(self._logs)}_{name}.log")
        log = self.enter_context(self._logs[-1].open("w"))
        environment = os.environ | (env or {})
        process = self.enter_context(
            node_process(name, self.namespace + under, *arguments, env=environment, log=log, **parameters)
        )
        self._processes += [] if may_fail else [process]
        return process

    def wait(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not (outcome := condition()):
            assert time.monotonic() < deadline, "the condition did not come true"
            assert not any(process.poll() for process in self._processes), "a node has failed"
            self._executor.spin_once(timeout_sec=0.02)
        return outcome

    def wait_for_log(self, text):
        self.wait(lambda: text in self.log)

    def wait_for_exit(self, process):
        self.wait(lambda: process.poll() is not None)
        return process.returncode

    def listen(self, kind, topic, qos=2000):
        """The list to which the topic's messages are added during `wait`."""
        messages = []
        self.node.create_subscription(kind, topic, lambda message: messages.append(message), qos)
        return messages

    def wait_for_node(self, node, last_topic):
        """Discovery can take seconds. After it, what the test listens to is heard from its first message."""
        self.wait(lambda: self.node.count_publishers(f"{self.namespace}/{last_topic}"))
        self.status(node)

    def publisher(self, kind, topic, qos=100):
        """One that has a subscriber."""
        publisher = self.node.create_publisher(kind, topic, qos)
        self.wait(publisher.get_subscription_count)
        return publisher

    def call(self, kind, service, **fields):
        client = self.node.create_client(kind, service)
        self.wait(client.service_is_ready)
        # A service can get a request before it has discovered the way back, so ask until it answers.
        answers, asked = [], 0.0

        def answered():
            nonlocal asked
            if time.monotonic() - asked > 3:
                asked = time.monotonic()
                answers.append(client.call_async(kind.Request(**fields)))
            return next((answer.result() for answer in answers if answer.done()), None)

        return self.wait(answered)

    def set(self, node, name, value):
        parameters = [Parameter(name, value=value).to_parameter_msg()]
        return self.call(SetParameters, f"{node}/set_parameters", parameters=parameters).results[0]

    def get(self, node, name):
        return self.call(GetParameters, f"{node}/get_parameters", names=[name]).values[0]

    def status(self, node, condition=lambda status: True):
        """The node's next diagnostics that meet `condition`: its figures, `level` and `message`."""
        self._diagnostics.clear()

        def found():
            while self._diagnostics:
                status = self._diagnostics.pop(0).status[0]
                figures = {pair.key: ast.literal_eval(pair.value.replace("nan", "None")) for pair in status.values}
                figures |= {"level": ord(status.level), "message": status.message}
                if f"/{status.name}" == f"{self.namespace}/{node}" and condition(figures):
                    return figures
            return None

        return self.wait(found)


class Feed:
    """A localization node that gets its audio from the test, at the pace at which it takes it."""

    def __init__(self, ros, *arguments, kind=AudioFrame, topic="audio", qos=100, **parameters):
        self._ros, self._sent = ros, 0
        self.results = ros.listen(SpeakerArray, "speakers")
        self._done = ros.listen(UInt64, "frames_done")
        self.process = ros.start("localization", *arguments, **{"array": ARRAY, "max_delay": 0} | parameters)
        self.publisher = ros.publisher(kind, topic, qos)
        ros.wait(lambda: self._done)

    def send(self, messages):
        """Frames, messages or bytes. Returns the results that they gave."""
        before = len(self.results)
        for message in messages:
            self.publisher.publish(audio_message(message) if isinstance(message, Frame) else message)
            self._sent += 1
            self._wait_for(self._sent - 3)
        self._wait_for(self._sent)
        # The count goes on being published, and by its next turn the results are here too.
        count = len(self._done)
        self._ros.wait(lambda: len(self._done) > count + 1)
        return self.results[before:]

    def _wait_for(self, count):
        self._ros.wait(lambda: self._done[-1].data >= count)
