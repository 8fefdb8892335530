"""Mitsuba 3's `sunsky` and `timed_sunsky`, and 0.6's `sunsky`, `sun` and `sky`."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

import numpy as np

from sunlit.formats.mitsuba.animation import shutter_of
from sunlit.formats.mitsuba.colors import constant_color
from sunlit.formats.mitsuba.nodes import Builders, Node
from sunlit.scene.almanac import toward_sun
from sunlit.scene.atmosphere import SUN_ANGLE
from sunlit.scene.daylight import daylight
from sunlit.scene.lights import Light, axes_of, orientation
from sunlit.scene.sky import Sky
from sunlit.scene.spectra import Floats

# East, north and up. Mitsuba 3's manual has north at +X, but its sun has it at -X.
_COMPASS = np.array([[0, -1, 0], [-1, 0, 0], [0, 0, 1.0]])
_LEGACY_COMPASS = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0.0]])

_PLACE = "latitude", "longitude", "timezone"
_TIME = "year", "month", "day", "hour", "minute", "second"
_BRIGHTEST = 1e6
_LEGACY_ALBEDO = 0.2


def _sunsky(node: Node) -> list[Sky]:
    if not node.is_legacy:
        return [_modern(node, _moment(node))]
    scale = _scale(node, "scale")
    sun = _legacy_sun(node, _scale(node, "sun_scale", scale))
    return [_legacy(node, **sun, **_legacy_sky(node, _scale(node, "sky_scale", scale)))]


def _timed_sunsky(node: Node) -> list[Sky]:
    """Time runs through the same hours of each day from the start to the end."""
    node.refuse("sun_direction")
    start = _date(node, "start_", 2025, 1, 1)
    end = _date(node, "end_", start.year + 1, start.month, start.day)
    if end < start:
        raise node.error("ends before it starts")
    morning = node.number("window_start_time", 7, 0, 24)
    evening = node.number("window_end_time", 19, morning, 24)
    days = _progress(node) * (max((end - start).days, 1) - 1e-7)
    hours = morning + days % 1 * (evening - morning)
    return [_modern(node, start + timedelta(days // 1, hours=hours))]


def _sun(node: Node) -> Sequence[Sky | Light]:
    sky = _legacy(node, sky_scale=0, **_legacy_sun(node, _scale(node, "scale")))
    return [sky] if sky.sun_angle else daylight(sky)[1]  # With no size, it is no environment.


def _sky(node: Node) -> list[Sky]:
    return [_legacy(node, sun_scale=0, **_legacy_sky(node, _scale(node, "scale")))]


def default_sky(scene: Node) -> Sky:
    """What 0.6 gives a scene that has no emitter."""
    scene.note("has no emitter, so as in Mitsuba 0.6 it gets a sun and a sky")
    strengths = {"sun_scale": 2, "sky_scale": 2, "ground_albedo": _LEGACY_ALBEDO}
    return _legacy(scene, "fade", sun_angle=15 * SUN_ANGLE, rotation=-120, **strengths)


def _modern(node: Node, local_time: datetime | None) -> Sky:
    node.flag("complex_sun")  # It darkens the sun's rim, and keeps its power.
    sky = node.create(
        Sky,
        ground_albedo=constant_color(node, "albedo", 0.3),
        sun_scale=_scale(node, "sun_scale"),
        sky_scale=_scale(node, "sky_scale"),
        sun_angle=node.number("sun_aperture", SUN_ANGLE, 1e-6, 180),
        below="black",
    )
    return _placed(node, sky, _COMPASS, local_time)


def _legacy(node: Node, below: str = "black", **fields: Any) -> Sky:
    node.ignore("resolution")
    stretch = node.number("stretch", 1, 1, 2)
    sky = node.create(Sky, sun_model="preetham", stretch=stretch, below=below, **fields)
    return _placed(node, sky, _LEGACY_COMPASS, _moment(node))


def _legacy_sun(node: Node, scale: float) -> dict[str, Any]:
    size = node.number("sun_radius_scale", 1, 0, 179 // SUN_ANGLE)
    return {"sun_scale": scale, "sun_angle": size * SUN_ANGLE}


def _legacy_sky(node: Node, scale: float) -> dict[str, Any]:
    return {
        "sky_scale": scale,
        "ground_albedo": constant_color(node, "albedo", _LEGACY_ALBEDO),
        "below": "fade" if node.flag("extend") else "black",
    }


def _placed(node: Node, sky: Sky, compass: Floats, local_time: datetime | None) -> Sky:
    """With no `local_time`, the file gives the sun's direction in the world."""
    to_world = node.create(orientation, field="to_world", value=node.transform())
    compass = compass @ axes_of(to_world, 0).T
    sun: Any = node.vector("sun_direction")
    if local_time is not None:
        when = local_time - timedelta(hours=node.number("timezone", 9, -24, 24))
        latitude = node.number("latitude", 35.6894, -90, 90)
        sun = toward_sun(when, latitude, node.number("longitude", 139.6917, -360, 360)) @ compass
    turbidity = node.number("turbidity", 3, 1, 10)
    return node.create(
        partial(replace, sky), sun_direction=sun, up=compass[2], turbidity=turbidity, intensity=1
    )


def _moment(node: Node) -> datetime | None:
    """What a clock shows there, unless the sun's direction is given."""
    if node.has("sun_direction"):
        if given := next(filter(node.has, _PLACE + _TIME), None):
            raise node.error(f'takes the sun\'s direction or "{given}", not both')
        return None
    clock = timedelta(
        hours=node.number("hour", 15, -1e4, 1e4),
        minutes=node.number("minute", 0, -1e6, 1e6),
        seconds=node.number("second", 0, -1e8, 1e8),
    )
    return _date(node, "", 2010, 7, 10) + clock


def _date(node: Node, prefix: str, year: int, month: int, day: int) -> datetime:
    """A day past the end of its month runs on into the next."""
    year = int(node.number(f"{prefix}year", year, 100, 9000))
    month = int(node.number(f"{prefix}month", month, 1, 12))
    days = int(node.number(f"{prefix}day", day, 0, 366)) - 1
    return datetime(year, month, 1, tzinfo=UTC) + timedelta(days)


def _progress(node: Node) -> float:
    """How far the emitter's own shutter time has run when the sensor's shutter opens."""
    instant, end = shutter_of(node.workshop)
    if end > instant:
        raise node.error("is supported at one instant only, and the sensor's shutter stays open")
    opens = node.number("shutter_open", 0)
    closes = node.number("shutter_close", 1)
    if not opens <= instant <= closes or opens == closes:
        raise node.error(f"needs a shutter time that spans the sensor's, which is {instant:g}")
    return (instant - opens) / (closes - opens)


def _scale(node: Node, name: str, default: float = 1) -> float:
    return node.number(name, default, 0, _BRIGHTEST)


SKIES: Builders[Sequence[Sky | Light]] = {
    "sunsky": _sunsky,
    "timed_sunsky": _timed_sunsky,
    "sun": _sun,
    "sky": _sky,
}
