"""A light of UsdLux in its place, as one of Sunlit's. An intensity of 1 is a radiance of 1."""

import functools
import math
from dataclasses import replace
from typing import Any

import numpy as np

from sunlit.formats.placing import inside_out
from sunlit.formats.texture_arithmetic import mix, multiply, power
from sunlit.formats.usd.frames import Emitter
from sunlit.scene import transforms
from sunlit.scene.lights import AreaLight, Environment, Light, PointLight, SpotLight, SunLight
from sunlit.scene.lights import axes_of as nearest_turn
from sunlit.scene.materials import Diffuse
from sunlit.scene.patterns import Coordinates
from sunlit.scene.shapes import Mesh, Shape
from sunlit.scene.tessellation import filled_circle, revolved, squares
from sunlit.scene.textures import Absolute, Channel, Ramp, Texture
from sunlit.scene.transforms import Matrix

_SEGMENTS = 64
_FADE_STOPS = 9
_COSINE = Channel(Coordinates("position"), "b")
_UNSEEN = Diffuse(0, casts_shadow=False)


def placed_light(emitter: Emitter, place: Matrix, name: str) -> Light | Environment | Shape | None:
    is_hidden = not place[:3, :3].any()
    if emitter.kind in ("Rect", "Disk", "Cylinder"):
        return _glowing(emitter, place, name)
    if is_hidden:
        return None
    if emitter.kind == "Dome":
        turn = transforms.identity()
        turn[:3, :3] = nearest_turn(place, 0)
        if emitter.image is None:
            return Environment(emitter.radiance)
        return Environment(emitter.image, emitter.radiance, to_world=turn)
    if emitter.kind == "Distant":
        is_wide = emitter.angle > 0 and emitter.normalized_in is None
        spread = math.pi * math.sin(math.radians(emitter.angle) / 2) ** 2 if is_wide else 1
        irradiance = np.multiply(emitter.radiance, spread)
        return SunLight(-place[:3, 2], irradiance, emitter.angle, name=name)
    return _lamp(emitter, place, name)


def _glowing(emitter: Emitter, place: Matrix, name: str) -> Shape:
    """The camera does not see it, and it casts no shadow."""
    to_world = place @ transforms.scale(emitter.size)
    radiance = _radiance(emitter, _area(emitter.kind, to_world))
    glow = multiply(emitter.image or 1.0, tuple(radiance))
    light = AreaLight(glow, visible=False, beam=_beam(emitter))
    form = _form(emitter.kind)
    return replace(form, material=_UNSEEN, light=light, to_world=to_world, name=name)


def _beam(emitter: Emitter) -> Texture | None:
    """Of a flat light."""
    inner, outer = emitter.cone
    beam = _focused(emitter, _COSINE)
    if inner < 90:
        shares = np.linspace(0, 1, _FADE_STOPS if inner < outer else 2)
        cosines = np.cos(np.radians(outer + shares * (inner - outer)))
        fades = shares**2 * (3 - 2 * shares)
        stops = zip(np.maximum(cosines, 0).tolist(), fades.tolist(), strict=True)
        beam = multiply(beam, Ramp(_COSINE, stops=tuple(stops)))
    return beam if isinstance(beam, Texture) else None


def _lamp(emitter: Emitter, place: Matrix, name: str) -> Light:
    """A ball, of whose area a quarter faces a distant point."""
    area = _area(emitter.kind, place @ transforms.scale(emitter.size))
    intensity = _radiance(emitter, area) * area / 4
    if not area:
        intensity = np.multiply(emitter.radiance, (emitter.normalized_in or 1) ** 2 / 4)
    direction = -nearest_turn(place, 0)[:, 2]
    along = np.eye(4)
    along[:3, :3] = direction
    pattern = _focused(emitter, Absolute(Coordinates("position", along)))
    fields: dict[str, Any] = {
        "radius": 0 if emitter.is_point else math.sqrt(area / (4 * math.pi)),
        "pattern": pattern if isinstance(pattern, Texture) else None,
        "name": name,
    }
    inner, outer = emitter.cone
    if inner >= 180:
        return PointLight(place[:3, 3], intensity, **fields)
    return SpotLight(place[:3, 3], direction, intensity, inner, outer, falloff="smooth", **fields)


def _focused(emitter: Emitter, cosine: Texture) -> Any:
    if not emitter.focus:
        return 1.0
    return mix(emitter.focus_tint, 1.0, power(cosine, emitter.focus))


def _radiance(emitter: Emitter, area: float) -> Any:
    unit = emitter.normalized_in
    return np.multiply(emitter.radiance, unit**2 / area if unit and area else 1)


def _area(kind: str, to_world: Matrix) -> float:
    """Of a form that reaches from -1 to 1. A stretched ball or tube counts as a round one."""
    yz, zx, xy = np.linalg.norm(transforms.cofactors(to_world[None, :3, :3])[0], axis=0).tolist()
    areas = {
        "Rect": 4 * xy,
        "Disk": math.pi * xy,
        "Cylinder": 2 * math.pi * (xy + zx),
        "Sphere": 4 * math.pi * (yz + zx + xy) / 3,
    }
    return float(areas[kind])


@functools.cache
def _form(kind: str) -> Mesh:
    """Flat lights face -Z, and a tube lies along X."""
    if kind == "Rect":
        return squares((0, 0, 0), (-1, 0, 0), (0, 1, 0))
    if kind == "Disk":
        return inside_out(filled_circle())
    tube = revolved([(1, 0, -1), (1, 0, 1)], None, (0, 1), 360, _SEGMENTS)
    return Mesh(np.roll(tube.positions, 1, axis=1), tube.triangles)
