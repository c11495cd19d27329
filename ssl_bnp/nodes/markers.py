"""Speakers as RViz markers."""

import colorsys
import math
from itertools import pairwise

from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from ssl_bnp.msg import Speaker, SpeakerArray

_WEDGE_SEGMENTS = 8
_GOLDEN = 0.618  # steps in hue that never bring neighbours close


def _marker(header: Header, speaker: Speaker, name: str, kind: int, size: float, color: ColorRGBA) -> Marker:
    scale = Vector3(x=size, y=size, z=size)
    # The lifetime clears the view when the node ends.
    return Marker(header=header, ns=name, id=speaker.id, type=kind, scale=scale, color=color, lifetime=Duration(sec=1))


def _color(speaker: Speaker, opacity: float, saturation: float = 0.8) -> ColorRGBA:
    red, green, blue = colorsys.hsv_to_rgb(speaker.id * _GOLDEN % 1, saturation, 1.0)
    return ColorRGBA(r=red, g=green, b=blue, a=opacity if speaker.speaking else opacity / 4)


def _toward(speaker: Speaker, distance: float) -> Point:
    direction = speaker.direction
    return Point(x=distance * direction.x, y=distance * direction.y, z=distance * direction.z)


def _estimate(header: Header, speaker: Speaker) -> list[Marker]:
    arrow = _marker(header, speaker, "direction", Marker.ARROW, 0.08, _color(speaker, 1.0))
    arrow.points, arrow.scale.x = [Point(), _toward(speaker, 1.0)], 0.03
    wedge = _marker(header, speaker, "uncertainty", Marker.TRIANGLE_LIST, 1.0, _color(speaker, 0.4))
    spread = min(2 * speaker.azimuth_std, math.pi)
    angles = [speaker.azimuth + spread * (2 * n / _WEDGE_SEGMENTS - 1) for n in range(_WEDGE_SEGMENTS + 1)]
    rim = [Point(x=math.cos(angle), y=math.sin(angle)) for angle in angles]
    wedge.points = [point for edge in pairwise(rim) for point in (Point(), *edge)]
    label = _marker(header, speaker, "id", Marker.TEXT_VIEW_FACING, 0.15, _color(speaker, 1.0))
    label.text, label.pose.position = str(speaker.id), _toward(speaker, 1.12)
    return [arrow, wedge, label]


def _truth(header: Header, speaker: Speaker) -> list[Marker]:
    ball = _marker(header, speaker, "truth", Marker.SPHERE, 0.15, _color(speaker, 1.0, saturation=0.0))
    ball.pose.position = _toward(speaker, 1.35)
    return [ball]


def markers_message(speakers: SpeakerArray, *, truth: bool = False) -> MarkerArray:
    """An arrow, a wedge of two standard deviations each way and an id for each; for the `truth`, a ball."""
    draw = _truth if truth else _estimate
    drawn = [marker for speaker in speakers.speakers for marker in draw(speakers.header, speaker)]
    return MarkerArray(markers=[Marker(header=speakers.header, action=Marker.DELETEALL), *drawn])
