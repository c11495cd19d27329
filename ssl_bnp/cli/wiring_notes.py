"""What `locate`, `listen` and `evaluate` say about a miswired array."""

from collections.abc import Callable

from ssl_bnp.cli import reports
from ssl_bnp.results import Result


class WiringNotes:
    """Hands `note` a line for each mended channel, and one for the first fault."""

    def __init__(self, note: Callable[[str], None]) -> None:
        self.fault = ""  # that line
        self._note = note
        self._inverted: set[int] = set()

    def add(self, result: Result) -> None:
        if new := set(result.inverted_channels) - self._inverted:
            self._inverted |= new
            self._note(f"at {reports.clock(result.time)}, mended the inverted polarity of {reports.channel_list(new)}")
        if result.fault and not self.fault:
            self.fault = f"at {reports.clock(result.time)}, stopped reporting talkers: {result.fault}"
            self._note(self.fault)

    @property
    def status(self) -> int:
        """The command's. A fault counts even if it passed, since talkers may have been missed or misplaced."""
        return int(bool(self.fault))
