"""Results as the commands print them, in degrees."""

import argparse
import json
import math
from collections.abc import Iterable

from ssl_bnp.cli.turns import Speech, Turns
from ssl_bnp.results import Result

TURN_HEADER = "     from         to  talker  azimuth  elevation  confidence"


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print a line of JSON for each result")


def azimuth_degrees(azimuth: float, digits: int = 0) -> float:
    """In [-180, 180), also after rounding."""
    return round((round(math.degrees(azimuth), digits) + 180) % 360 - 180, digits) + 0.0


def _degrees(angle: float) -> float | None:
    return round(math.degrees(angle), 1) + 0.0 if math.isfinite(angle) else None


def json_line(result: Result) -> str:
    speakers = [
        {
            "id": speaker.id,
            "azimuth_deg": azimuth_degrees(speaker.azimuth, 1),
            "azimuth_std_deg": _degrees(speaker.azimuth_std),
            "elevation_deg": _degrees(speaker.elevation),
            "confidence": round(float(speaker.confidence), 3),
            "speaking": bool(speaker.speaking),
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


def _direction(speech: Speech) -> str:
    elevation = "-" if math.isnan(speech.elevation) else round(math.degrees(speech.elevation))
    return f"{speech.talker:6}  {azimuth_degrees(speech.azimuth):7.0f}  {elevation:>9}"


def turn_line(turn: Speech) -> str:
    return f"{clock(turn.start):>9}  {clock(turn.end):>9}  {_direction(turn)}  {turn.confidence:10.2f}"


def start_line(turn: Speech) -> str:
    azimuth = azimuth_degrees(turn.azimuth)
    return f"{clock(turn.start):>9}  talker {turn.talker} speaks from {azimuth:.0f} degrees"


def summary(turns: Turns) -> str:
    """Each talker's mean direction and speaking time."""
    count = len(turns.totals)
    if not count:
        return f"Nobody {'could be located' if turns.had_fault else 'spoke'} in {clock(turns.time)}."
    lines = [f"\n{count} talker{'s' * (count != 1)} in {clock(turns.time)}"]
    lines.append("talker  azimuth  elevation  speaking time")
    for _, total in sorted(turns.totals.items()):
        lines.append(f"{_direction(total)}  {total.seconds:11.1f} s{'  (moved)' * total.moved}")
    return "\n".join(lines)


def channel_list(channels: Iterable[int]) -> str:
    numbers = [str(channel) for channel in sorted(channels)]
    return f"channel{'s' * (len(numbers) != 1)} {', '.join(numbers)}"
