"""Results as the commands print them, in degrees."""

import argparse
import json
import math
from collections.abc import Iterable

from ssl_bnp.cli.totals import Total, Totals
from ssl_bnp.results import Result, Turn


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print a line of JSON for each result")


def azimuth_degrees(azimuth: float, digits: int = 0) -> float:
    """In [-180, 180), also after rounding."""
    return round((round(math.degrees(azimuth), digits) + 180) % 360 - 180, digits) + 0.0


def _known(value: float, digits: int) -> float | None:
    """JSON has no NaN."""
    return round(float(value), digits) + 0.0 if math.isfinite(value) else None


def json_line(result: Result) -> str:
    speakers = [
        {
            "id": speaker.id,
            "azimuth_deg": azimuth_degrees(speaker.azimuth, 1),
            "azimuth_std_deg": _known(math.degrees(speaker.azimuth_std), 1),
            "elevation_deg": _known(math.degrees(speaker.elevation), 1),
            "confidence": round(float(speaker.confidence), 3),
            "speaking": bool(speaker.speaking),
            "distance_m": _known(speaker.distance, 2),
            "distance_std_m": _known(speaker.distance_std, 2),
        }
        for speaker in result.speakers
    ]
    line = {"time": round(result.time, 3), "count": int(result.count), "speakers": speakers}
    faults = {name: getattr(result, name) for name in ("dropped_channels", "inverted_channels", "fault")}
    return json.dumps(line | {name: value for name, value in faults.items() if value})


def clock(seconds: float) -> str:
    """As 1:02.5, or 1:00:02.5 from an hour on."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    start = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else minutes
    return f"{start}:{tenths / 10:04.1f}"


def _direction(talker: int, speech: Turn | Total) -> str:
    elevation = "-" if math.isnan(speech.elevation) else round(math.degrees(speech.elevation))
    return f"{talker:6}  {azimuth_degrees(speech.azimuth):7.0f}  {elevation:>9}"


def turn_header(distances: bool) -> str:
    return "     from         to  talker  azimuth  elevation  confidence" + "  distance" * distances


def turn_line(turn: Turn, distances: bool) -> str:
    line = f"{clock(turn.start):>9}  {clock(turn.end):>9}  {_direction(turn.id, turn)}  {turn.confidence:10.2f}"
    distance = "-" if math.isnan(turn.speaker.distance) else f"{turn.speaker.distance:.1f} m"
    return f"{line}  {distance:>8}" if distances else line


def start_line(turn: Turn) -> str:
    azimuth = azimuth_degrees(turn.azimuth)
    return f"{clock(turn.start):>9}  talker {turn.id} speaks from {azimuth:.0f} degrees"


def summary(totals: Totals) -> str:
    """Each talker's mean direction and speaking time."""
    count = len(totals.talkers)
    if not count:
        return f"Nobody {'could be located' if totals.had_fault else 'spoke'} in {clock(totals.time)}."
    lines = [f"\n{count} talker{'s' * (count != 1)} in {clock(totals.time)}"]
    lines.append("talker  azimuth  elevation  speaking time")
    for talker, total in sorted(totals.talkers.items()):
        lines.append(f"{_direction(talker, total)}  {total.seconds:11.1f} s{'  (moved)' * total.moved}")
    return "\n".join(lines)


def channel_list(channels: Iterable[int]) -> str:
    numbers = [str(channel) for channel in sorted(channels)]
    return f"channel{'s' * (len(numbers) != 1)} {', '.join(numbers)}"
