"""`<sensor>`, with its film and its sampler."""

import math
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from sunlit.formats.mitsuba.animation import track_of
from sunlit.formats.mitsuba.films import DEFAULT_FILM, FILMS, Film
from sunlit.formats.mitsuba.media import MEDIA
from sunlit.formats.mitsuba.nodes import NUMBER, Builders, Node
from sunlit.formats.mitsuba.settings import DEFAULT_SAMPLING, SAMPLERS, Settings
from sunlit.formats.tracks import fields_of
from sunlit.formats.xml.values import Kind
from sunlit.scene.camera import Camera
from sunlit.scene.checks import MAX_COORDINATE
from sunlit.scene.media import Filling

_FRAME_DIAGONAL = math.hypot(36, 24)  # Millimetres.
_MILLIMETRES = Kind(
    "a length, such as 50mm", lambda text: NUMBER.parse(text.strip().removesuffix("mm"))
)
_REACH = Kind("a number", lambda text: min(float(text), MAX_COORDINATE))
_UNSCALED = 1e-2


class Sensor(NamedTuple):
    camera: Camera
    film: Film
    sampling: Settings
    medium: Filling | None


def _sensor(node: Node) -> Sensor:
    node.ignore("shutter_open", "shutter_close")  # See `shutter_of`.
    film = node.child("film", FILMS) or DEFAULT_FILM
    sampling = node.child("sampler", SAMPLERS) or DEFAULT_SAMPLING
    camera = node.create(
        partial(replace, film.camera),
        **fields_of(track_of(node)),
        near=node.get_or("near_clip", NUMBER, 1e-2),
        far=node.get_or("far_clip", _REACH, 1e4),
    )
    focus = node.get_or("focus_distance", NUMBER, camera.far)
    lens = _orthographic(camera) if node.kind == "orthographic" else _perspective(node, camera)
    if node.kind == "thinlens" and (node.has("aperture_radius") or not node.is_legacy):
        lens |= {
            "aperture_radius": node.require("aperture_radius", NUMBER),
            "focus_distance": focus,
        }
    camera = node.create(partial(replace, camera), **lens)
    if film.crop != (0, 0, camera.width, camera.height):
        camera = node.create(lambda: camera.cropped(*film.crop))
    return Sensor(camera, film, sampling, node.child("medium", MEDIA))


def _perspective(node: Node, camera: Camera) -> dict[str, Any]:
    axes = camera.to_world[:3, :3]
    if not np.allclose(axes.T @ axes, np.eye(3), atol=_UNSCALED):
        raise node.error("may not be scaled")
    shift = [0 - node.number(f"principal_point_offset_{axis}", 0) for axis in "xy"]
    return {"shift": shift, **field_of_view(node, camera.width, camera.height)}


def field_of_view(node: Node, width: int, height: int) -> dict[str, Any]:
    """As the fields of a `Camera`."""
    axis = node.word("fov_axis", ("x", "y", "diagonal", "smaller", "larger"), "x")
    if node.has("fov") and node.has("focal_length"):
        raise node.error('takes "fov" or "focal_length", not both')
    if (fov := node.get("fov", NUMBER)) is None:
        length = node.get_or("focal_length", _MILLIMETRES, "50mm")
        if length.value <= 0:
            raise length.error("above 0")
        fov = length.meaning(math.degrees(2 * math.atan(_FRAME_DIAGONAL / (2 * length.value))))
        axis = "diagonal"
    if axis in ("smaller", "larger"):
        axis = "x" if (width > height) == (axis == "larger") else "y"
    if axis == "diagonal" and 0 < fov.value < 180:
        half_width = math.tan(math.radians(fov.value) / 2) * width / math.hypot(width, height)
        fov = fov.meaning(math.degrees(2 * math.atan(half_width)))
    return {"fov": fov, "fov_axis": "y" if axis == "y" else "x"}


def _orthographic(camera: Camera) -> dict[str, Any]:
    """The picture is two units wide before it is scaled."""
    x, y, z = np.linalg.norm(camera.to_world[:3, :3], axis=0).tolist()
    return {
        "to_world": camera.to_world / (x, y, z, 1),
        "motion": None if camera.motion is None else camera.motion / (x, y, z, 1),
        "ortho_width": 2 * x,
        "pixel_aspect": y / x,
        "near": camera.near * z,
        "far": camera.near * z + camera.far - camera.near,
    }


SENSORS: Builders[Sensor] = dict.fromkeys(("perspective", "thinlens", "orthographic"), _sensor)
