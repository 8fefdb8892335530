"""What the page lists and offers for a look. Only a value that has a control here can be set."""

import importlib.util
import reprlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sunlit.errors import SceneError
from sunlit.rendering.result import MAX_EXPOSURE
from sunlit.scene.checks import MAX_COORDINATE
from sunlit.scene.lights import Light
from sunlit.scene.rigs import RIGS
from sunlit.scene.scene import MAX_SPP
from sunlit.scene.shapes import CLEAR, NO_SURFACE
from sunlit.viewer.catalogue import Catalogue, shines
from sunlit.viewer.controls import Control, Nest, controls_of, leaves, number
from sunlit.viewer.edits import Target
from sunlit.viewer.look import CAMERA, DISPLAY, ENVIRONMENT, MAX_SIDE, SETTINGS, SURROUNDINGS, Look
from sunlit.viewer.rig import AXES

_MOST_LIGHTS = 24  # Any other can be selected.
_LONGEST_NAME = 200
_ENVIRONMENTS = {
    "own": "The scene's own", **{name: name.title() for name in RIGS}, "sky": "Sun and sky",
    "even": "Even colour", "none": "None",
}  # fmt: skip
_VIEWS = {
    "srgb": "sRGB",
    "agx": "AgX",
    "neutral": "PBR Neutral",
    "aces": "ACES",
    "linear": "Linear",
}
_SHOWN = {
    "picture": "Picture", "albedo": "Albedo", "normal": "Normal", "depth": "Depth",
    "position": "Position", "id.object": "Object ID", "id.material": "Material ID",
}  # fmt: skip
_HAS_DENOISER = importlib.util.find_spec("pyoidn") is not None


@dataclass(frozen=True)
class Group:
    """With no title, it goes on from the one before."""

    target: Target
    title: str
    note: str
    controls: list[Control | Nest]


def items(catalogue: Catalogue) -> list[tuple[str, str, bool]]:
    """For each object and light: its name, a note, and whether it shines."""
    return [
        (_title(catalogue, index), _note(thing), shines(thing))
        for index, thing in enumerate(catalogue.things)
    ]


def panels(look: Look) -> dict[str, list[Group]]:
    return {
        "selection": _selection(look),
        "lights": _lights(look),
        "camera": _camera(look),
        "output": _output(look),
    }


def find_control(
    shown: dict[str, list[Group]], message: Mapping[str, Any]
) -> tuple[Target, Control]:
    """The control that a message names."""
    target = message.get("target")
    path = message.get("path")
    for group in (each for groups in shown.values() for each in groups):
        for control in leaves(group.controls) if [*group.target] == target else ():
            if [*control.path] == path:
                return group.target, control
    raise SceneError(f"there is no control for {reprlib.repr(path)} of {reprlib.repr(target)}")


def _selection(look: Look) -> list[Group]:
    if look.selected is None:
        return []
    catalogue = look.basis.catalogue
    thing = catalogue.things[look.selected]
    title = _title(catalogue, look.selected)
    if isinstance(thing, Light):
        return [_group(look, catalogue.targets(look.selected)[0], title, type(thing).__name__)]
    *glows, surface = catalogue.targets(look.selected)
    material = thing.material
    kind = type(material).__name__
    users = catalogue.users[id(material)]
    note = f"{kind}, on {users:,} objects" if users > 1 else kind
    triangles = len(getattr(thing, "triangles", ()))
    size = f"{triangles:,} triangle{'s' * (triangles > 1)}" if triangles else type(thing).__name__
    groups = [Group(surface, title, size, [])]
    groups += (_group(look, each, "Light", "AreaLight") for each in glows)
    if _has_no_surface(thing):
        return [*groups, Group(surface, "No surface", "", [])]
    return [*groups, _group(look, surface, material.name[:_LONGEST_NAME] or "Material", note)]


def _lights(look: Look) -> list[Group]:
    catalogue = look.basis.catalogue
    environment = look.original(ENVIRONMENT)
    kind = Control(("kind",), "Source", "choice", choices=_ENVIRONMENTS)
    groups = [_fixed(look, SURROUNDINGS, "Environment", "", kind)]
    if environment is not None:
        groups.append(_group(look, ENVIRONMENT, "", ""))
    for index in catalogue.lights[:_MOST_LIGHTS]:
        target = catalogue.targets(index)[0]
        note = type(catalogue.find(target)).__name__
        groups.append(_group(look, target, _title(catalogue, index), note))
    if (others := len(catalogue.lights) - _MOST_LIGHTS) > 0:
        groups.append(Group(SURROUNDINGS, f"And {others:,} more", "Select one to edit it", []))
    return groups


def _camera(look: Look) -> list[Group]:
    own = look.original(CAMERA)
    distance = own.focus_distance or look.reach
    half_width = own.half_size()[0] * (1 if own.ortho_width else distance)
    angle = number(("fov",), "Field of view", 0.01, 179, own.fov, least=5, most=120)
    if own.ortho_width:
        angle = number(("ortho_width",), "Width of view", 1e-9, MAX_COORDINATE, own.ortho_width)
    lens = [
        angle,
        number(("aperture_radius",), "Aperture", 0, MAX_COORDINATE, half_width / 20),
        number(("focus_distance",), "Focus distance", 1e-9, MAX_COORDINATE, distance),
    ]
    up = Control(("up",), "Up axis", "choice", look.up(), choices={each: each for each in AXES})
    kind = "Orthographic" if own.ortho_width else "Perspective"
    return [_fixed(look, CAMERA, "Lens", kind, *lens), Group(CAMERA, "Orbit", "", [up])]


def _output(look: Look) -> list[Group]:
    camera = look.original(CAMERA)
    display = [
        Control(("shown",), "Show", "choice", choices=_SHOWN),
        number(("exposure",), "Exposure", -MAX_EXPOSURE, MAX_EXPOSURE, 0, least=-10, most=10),
        *[Control(("denoise",), "Denoise", "boolean")] * _HAS_DENOISER,
    ]
    hint = "" if _HAS_DENOISER else "To denoise, pip install pyoidn"
    view = Control(("view",), "View transform", "choice", choices=_VIEWS)
    whole: dict[str, Any] = {"is_whole": True, "least": 1}
    samples = number(("spp",), "Samples", 1, MAX_SPP, 0, most=4096, curve=3, **whole)
    sides = [
        number((name,), name.title(), 1, max(MAX_SIDE, side), side, **whole)
        for name, side in (("width", camera.width), ("height", camera.height))
    ]
    return [
        _fixed(look, DISPLAY, "Display", hint, *display),
        _fixed(look, SETTINGS, "", "", view),
        _fixed(look, SETTINGS, "Render", "", samples),
        _fixed(look, CAMERA, "", "", *sides),
    ]


def _group(look: Look, target: Target, title: str, note: str) -> Group:
    return Group(target, title, note, controls_of(look.original(target), look.changes(target)))


def _fixed(look: Look, target: Target, title: str, note: str, *controls: Control) -> Group:
    shown = [each.showing(look.original(target), look.changes(target)) for each in controls]
    return Group(target, title, note, [*shown])


def _title(catalogue: Catalogue, index: int) -> str:
    return catalogue.title(index)[:_LONGEST_NAME]


def _note(thing: Any) -> str:
    if isinstance(thing, Light):
        return type(thing).__name__
    if shines(thing):
        return "AreaLight"
    if _has_no_surface(thing):
        return "No surface"
    note: str = thing.material.name or type(thing.material).__name__
    return note[:_LONGEST_NAME]


def _has_no_surface(thing: Any) -> bool:
    """All such shapes share a stand-in for a material, which is not theirs to edit."""
    return thing.material is NO_SURFACE or thing.material is CLEAR
