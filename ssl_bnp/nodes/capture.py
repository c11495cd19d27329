"""The capture node: a sound device or an audio file, published as frames."""

import time

from ssl_bnp.errors import InputError
from ssl_bnp.io.audio_files import AudioFile
from ssl_bnp.io.capture import Capture
from ssl_bnp.io.devices import choose_input, list_devices
from ssl_bnp.io.pcm import SECOND
from ssl_bnp.nodes.base import TICKS_A_SECOND
from ssl_bnp.nodes.life_cycle import run
from ssl_bnp.nodes.parameters import Values, chosen_array
from ssl_bnp.nodes.sample_clock import SampleClock
from ssl_bnp.nodes.source import SourceNode
from ssl_bnp.settings import SAMPLE_RATE

STALL = 1.0  # s without audio
RETRY = 0.5  # s
HANGS, GIVE_UP = 4, 20  # s for which a call into PortAudio has not returned
_OF_THE_STREAM = ("array", "channels", "device", "file", "frame_duration", "sample_rate")


class CaptureNode(SourceNode):
    def __init__(self) -> None:
        super().__init__("capture")
        self._lasting_names: dict[str, str] = {}  # a device's number changes when it is plugged in again
        self._overflows = 0
        # Ticks, since seconds also pass while the whole process stands still.
        self._ticks_waited = 0

    def configure(self, values: Values) -> None:
        chosen_array(values)
        if values["sample_rate"]:
            SAMPLE_RATE.check(values["sample_rate"])
        if values["file"] and values["file"] != self.values["file"]:
            with AudioFile(values["file"]):
                pass

    def work(self) -> None:
        while not self.stopping.is_set():
            values, self._ticks_waited = self.values, 0
            try:
                if not values["file"]:
                    self._capture(values)
                elif self._play_file(values) and not self.values["loop"]:
                    self.flush()
                    return
            except InputError as error:
                self.diagnostics.report(str(error), error=True)
                self.stopping.wait(RETRY)

    def tick(self) -> None:
        super().tick()
        self._ticks_waited = 0 if self.values["file"] else self._ticks_waited + 1
        if self._ticks_waited > GIVE_UP * TICKS_A_SECOND:
            self.diagnostics.report("PortAudio still hangs: ending, so that a new process can try", error=True)
            self.stopping.set()
        elif self._ticks_waited > HANGS * TICKS_A_SECOND:
            self.diagnostics.report("no audio: PortAudio hangs on the device", error=True)

    def figures(self) -> Values:
        return super().figures() | {"overflows": self._overflows}

    def _still_wanted(self, values: Values) -> bool:
        return not self.stopping.is_set() and all(values[name] == self.values[name] for name in _OF_THE_STREAM)

    def _play_file(self, values: Values) -> bool:
        """Whether it was played to its end."""
        with AudioFile(values["file"]) as file:
            self.hardware_id = file.name
            blocks = file.blocks(self.block_size(file.sample_rate))
            return all(self._still_wanted(values) for _ in self.play(blocks, file.sample_rate, chosen_array(values)))

    def _capture(self, values: Values) -> None:
        array, wanted = chosen_array(values), values["device"]
        chosen = choose_input(
            list_devices(rescan=True),
            self._lasting_names.get(wanted, wanted),
            array,
            channels=values["channels"] or None,
            sample_rate=values["sample_rate"],
        )
        if wanted.isdecimal():
            self._lasting_names = {wanted: chosen.device.lasting_name}
        self.hardware_id = chosen.device.name
        with Capture(chosen, self.block_size(chosen.sample_rate)) as capture:
            self._publish_blocks(capture, values)

    def _publish_blocks(self, capture: Capture, values: Values) -> None:
        source, rate = capture.source, capture.source.sample_rate
        block = capture.read(2 * STALL)  # some devices take a while over their first
        self.get_logger().info(f"capturing {source.device.name!r}: {source.channels} channels at {rate} Hz")
        self.start_stream(source.array)
        clock, lost = SampleClock(rate), 0
        while self._still_wanted(values):
            observed = round((block.time - time.monotonic()) * SECOND) + self.now()
            if block.overflowed:
                self._overflows += 1
                self.diagnostics.report("the device's buffer overflowed: the CPU is too busy")
                lost += clock.missing(block.first_sample + lost, observed)
            first_sample = block.first_sample + lost
            self.send(block.samples, rate, first_sample, clock.stamp(first_sample, observed))
            self._ticks_waited = 0
            block = capture.read(STALL)


def main() -> int:
    return run(CaptureNode)
