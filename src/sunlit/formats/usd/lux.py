"""Reading the lights of UsdLux. `lights.py` puts them in their places."""

import math
from typing import Any

import numpy as np
from pxr import UsdGeom, UsdLux

from sunlit.files.sources import blaming, quote
from sunlit.formats.texture_arithmetic import REC709, multiply
from sunlit.formats.usd.frames import Emitter
from sunlit.formats.usd.materials import Conventions
from sunlit.formats.usd.networks import Networks
from sunlit.formats.usd.prims import Prim
from sunlit.formats.usd.timing import Moment
from sunlit.scene.lights import AreaLight
from sunlit.scene.textures import ImageTexture
from sunlit.scene.transforms import UPRIGHT, Matrix, identity, rotate

LIGHTS = frozenset(
    {"SphereLight", "RectLight", "DiskLight", "CylinderLight", "DistantLight"}
    | {"DomeLight", "DomeLight_1"}
)

_WHITE = 6500  # Kelvin.
_THINNEST = 1e-4  # A tube's radius, by its length. A line still needs an area to shine from.

_LINK_SETS = "lightLink", "shadowLink"
_LINKS = "light:filters", *(f"collection:{each}:excludes" for each in _LINK_SETS)
# Inputs that are ignored, with the values at which that makes no difference.
_UNPHYSICAL = {"diffuse": (1, 1), "specular": (1, 1), "shadow:enable": (1, 1)}
_UNPHYSICAL |= {"shadow:color": (0, 0), "shadow:distance": (-1, 0), "shadow:falloff": (-1, 0)}
_UNSHAPED = {"shaping:focus": (0, 0), "shaping:cone:angle": (180, 360)}

# Blender writes a quarter of a sun's strength, and half of its width.
_BLENDERS_SUN = 4
_BLENDERS_ANGLE = 2


def read_emitter(now: Moment, prim: Prim, networks: Networks, conventions: Conventions) -> Emitter:
    def number(name: str, default: float = 0) -> float:
        return prim.number(now, _input(prim, name), default)

    kind = str(prim.usd.GetTypeName()).partition("Light")[0]
    radiance = _radiance(now, prim, conventions)
    fields: dict[str, Any] = {}
    if number("normalize"):
        fields["normalized_in"] = 1.0 if conventions.is_from_blender else conventions.metres
    if kind == "Distant":
        fields["angle"] = min(max(number("angle"), 0), 180)
        if conventions.is_from_blender:
            radiance *= _BLENDERS_SUN
            fields["angle"] = min(_BLENDERS_ANGLE * fields["angle"], 180)
    elif kind == "Rect":
        fields["size"] = abs(number("width")) / 2, abs(number("height")) / 2, 1
    elif kind == "Cylinder":
        length = abs(number("length"))
        radius = max(abs(number("radius")), _THINNEST * length)
        fields["size"] = length / 2, radius, radius
    elif kind != "Dome":
        radius = abs(number("radius"))
        fields["size"] = radius, radius, radius
        fields["is_point"] = bool(prim.get(now, "treatAsPoint")) or not radius
    if kind in ("Sphere", "Rect", "Disk"):
        outer = min(max(number("shaping:cone:angle", 180), 0), 180)
        softness = min(max(number("shaping:cone:softness"), 0), 1)
        fields["cone"] = _inner_angle(outer, softness, conventions), outer
        fields["focus"] = max(number("shaping:focus"), 0)
        fields["focus_tint"] = tuple(prim.get(now, _input(prim, "shaping:focusTint"), (0, 0, 0)))
    if image := networks.images(prim.get(now, _input(prim, "texture:file")), prim).get(None):
        layout = prim.get(now, _input(prim, "texture:format"), "latlong")
        if layout not in ("automatic", "latlong"):
            prim.warn(
                f"a dome's image is read as latitude and longitude, and not as {quote(layout)}"
            )
        wrap = "clamp" if kind == "Rect" else "repeat"
        fields["image"] = ImageTexture(image, wrap=wrap, origin=str(prim))
    _warn_of_the_rest(now, prim)
    return Emitter(kind, tuple(radiance.tolist()), **fields)


def is_ever_on(light: Prim, start: float) -> bool:
    now = Moment(start)
    return light.number(now, _input(light, "intensity"), 1) > 0 or bool(now.watched)


def turn_of_dome(dome: Prim, conventions: Conventions) -> Matrix:
    """What acts on its image before its transform does."""
    if dome.usd.GetTypeName() == "DomeLight_1":
        axis = dome.usd.GetAttribute("poleAxis").Get()
        axis = UsdGeom.GetStageUpAxis(dome.usd.GetStage()) if axis == "scene" else axis
        return UPRIGHT["z" if axis == "Z" else "y"]
    # Blender 5.0 leaves out the turn into its own axes for a world that has no Mapping node.
    own = UsdGeom.Xformable(dome.usd).GetLocalTransformation()
    if conventions.is_from_blender and np.array_equal(own, identity()):
        return rotate((0, 0, 1), 90) @ UPRIGHT["z"]
    return identity()


def glow_of(
    now: Moment, mesh: Prim, own: AreaLight | None, conventions: Conventions
) -> AreaLight | None:
    """Of a mesh that is a light. `own` is the glow of its material."""
    radiance = _radiance(now, mesh, conventions)
    if mesh.get(now, "inputs:normalize"):
        mesh.warn("the light of a mesh is not normalized")
    with blaming(mesh):
        if own and mesh.get(now, "light:materialSyncMode") == "materialGlowTintsLight":
            return AreaLight(multiply(own.radiance, tuple(radiance / conventions.gain)))
        return AreaLight(radiance)


def _input(prim: Prim, name: str) -> str:
    """Before 2021, the names had no prefix."""
    return name if prim.has(name) and not prim.has(f"inputs:{name}") else f"inputs:{name}"


def _radiance(now: Moment, prim: Prim, conventions: Conventions) -> Any:
    color = np.array(prim.get(now, _input(prim, "color"), (1, 1, 1)), float)
    if prim.get(now, _input(prim, "enableColorTemperature")):
        color *= _tint(prim.number(now, _input(prim, "colorTemperature")))
    stops = prim.number(now, _input(prim, "exposure"))
    intensity = prim.number(now, _input(prim, "intensity"), 1) * np.exp2(stops)
    return np.maximum(color * intensity * conventions.gain, 0)


def _tint(kelvin: float) -> Any:
    """With a luminance of 1. The default is meant as white, which a black body is not quite."""
    tint = np.divide(*map(UsdLux.BlackbodyTemperatureAsRgb, (kelvin, _WHITE)))
    return tint / (tint @ REC709) * sum(REC709)


def _inner_angle(outer: float, softness: float, conventions: Conventions) -> float:
    """Softness is a share of the angle. Blender renders it as one of the cosine."""
    if not conventions.is_from_blender:
        return outer * (1 - softness)
    cosine = math.cos(math.radians(outer))
    return min(math.degrees(math.acos(cosine + softness * (1 - cosine))), outer)


def _warn_of_the_rest(now: Moment, prim: Prim) -> None:
    now = Moment(now.time)  # What is ignored does not make the light vary.
    if getattr(prim.get(now, _input(prim, "shaping:ies:file")), "path", ""):
        prim.warn("the IES profiles of lights are ignored")
    links = filter(None, map(prim.usd.GetRelationship, _LINKS))
    reaches_all = all(prim.get(now, f"collection:{each}:includeRoot", True) for each in _LINK_SETS)
    if not reaches_all or any(each.GetTargets() for each in links):
        prim.warn("the filters and the links of lights are ignored")
    ignored = _UNPHYSICAL | (_UNSHAPED if prim.usd.GetTypeName() == "CylinderLight" else {})
    for name, (low, high) in ignored.items():
        attribute = _input(prim, name)
        if prim.has(attribute) and not low <= np.max(prim.get(now, attribute, low)) <= high:
            prim.warn(f"a light's {name} is ignored")
