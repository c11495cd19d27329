"""Speakers as RViz markers."""

import colorsys
import math
from collections.abc import Sequence
from itertools import pairwise

from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from ssl_bnp.msg import Speaker, SpeakerArray
from ssl_bnp.nodes.places import Place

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


def _wedge(speaker: Speaker, place: Place | None) -> list[Point]:
    """Triangles in the array's plane."""
    spread = min(2 * speaker.azimuth_std, math.pi)
    angles = [speaker.azimuth + spread * (2 * n / _WEDGE_SEGMENTS - 1) for n in range(_WEDGE_SEGMENTS + 1)]

    def arc(radius: float) -> list[tuple[Point, Point]]:
        return list(pairwise(Point(x=radius * math.cos(angle), y=radius * math.sin(angle)) for angle in angles))

    if place is None:
        return [point for edge in arc(1.0) for point in (Point(), *edge)]
    middle = place.range * math.hypot(speaker.direction.x, speaker.direction.y)
    depth = min(2 * place.speaker.distance_std / place.speaker.distance, 1.0) * middle
    edges = zip(arc(middle - depth), arc(middle + depth))
    return [point for (a, b), (c, d) in edges for point in (a, c, d, a, d, b)]


def _estimate(header: Header, speaker: Speaker, place: Place | None) -> list[Marker]:
    reach = place.range if place else 1.0
    arrow = _marker(header, speaker, "direction", Marker.ARROW, 0.08, _color(speaker, 1.0))
    arrow.points, arrow.scale.x = [Point(), _toward(speaker, reach)], 0.03
    wedge = _marker(header, speaker, "uncertainty", Marker.TRIANGLE_LIST, 1.0, _color(speaker, 0.4))
    wedge.points = _wedge(speaker, place)
    label = _marker(header, speaker, "id", Marker.TEXT_VIEW_FACING, 0.15, _color(speaker, 1.0))
    label.text, label.pose.position = str(speaker.id), _toward(speaker, reach + 0.12)
    return [arrow, wedge, label]


def _truth(header: Header, speaker: Speaker, place: Place | None) -> list[Marker]:
    ball = _marker(header, speaker, "truth", Marker.SPHERE, 0.15, _color(speaker, 1.0, saturation=0.0))
    ball.pose.position = _toward(speaker, place.range if place else 1.35)
    return [ball]


def markers_message(speakers: SpeakerArray, places: Sequence[Place] = (), *, truth: bool = False) -> MarkerArray:
    """An arrow, a wedge of two standard deviations each way and an id for each; for the `truth`, a ball.

    They are drawn at the talker's place, if that is among `places`.
    """
    draw, known = _truth if truth else _estimate, {place.speaker.id: place for place in places}
    drawn = [marker for each in speakers.speakers for marker in draw(speakers.header, each, known.get(each.id))]
    return MarkerArray(markers=[Marker(header=speakers.header, action=Marker.DELETEALL), *drawn])
