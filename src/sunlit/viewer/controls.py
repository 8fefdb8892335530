"""Controls for the fields of materials, textures and lights, from their declared inputs."""

import dataclasses
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np

from sunlit.scene import checks
from sunlit.scene.checks import MAX_COORDINATE, MAX_RADIANCE
from sunlit.scene.inputs import Declared, Form, Input, Texture
from sunlit.scene.lights import AreaLight, Environment, Light
from sunlit.scene.materials import Blend, Material, Principled
from sunlit.scene.sky import Sky
from sunlit.scene.textures import Checker, EncodedImage, ImageTexture, UvTransform
from sunlit.viewer.edits import Changes, FieldPath, value_at

_MOST_FIELDS = 400  # Of one thing. A graph that shares its nodes is exponential as a tree.
_DEEPEST = 4
_LONGEST_SLIDER = 720
_HEADROOM = 4
_LABELS = {"ior": "IOR", "int_ior": "Inner IOR", "ext_ior": "Outer IOR", "k": "k", "uvs": "UVs"}

_LENGTH = Input(Form.NUMBER, 0, MAX_COORDINATE)
_SIGNED = Input(Form.NUMBER, -1e3, 1e3)
_SHARE = Input(Form.NUMBER, 0, 1)
_TURN = Input(Form.NUMBER, -360, 360)
_FACTOR = Input(Form.NUMBER, 0, 1e6)
_TINT = Input(Form.COLOR, 0, 1, False)
_GLOW = Input(Form.COLOR, 0, MAX_RADIANCE, False)
_SWITCH = Input(Form.BOOLEAN)

# Fields that no recipe takes, and that so have no declared form.
_SETTINGS: dict[type, dict[str, Input]] = {
    Material: {"opacity": _SHARE, "normal_strength": _SIGNED, "height_scale": _SIGNED},
    Principled: {"attenuation_color": _TINT, "attenuation_distance": _LENGTH,
                 "anisotropy_rotation": _TURN},
    Blend: {"weight": _SHARE},
    Checker: {"size": _LENGTH},
    UvTransform: {"rotation": _TURN},
    AreaLight: {"radiance": _GLOW, "visible": _SWITCH, "two_sided": _SWITCH},
    Light: {"radius": _LENGTH, "angle": Input(Form.NUMBER, 0, 180)},
    Environment: {"radiance": _GLOW, "intensity": _FACTOR, "rotation": _TURN, "visible": _SWITCH},
    Sky: {"sun_direction": Input(Form.DIRECTION), "turbidity": Input(Form.NUMBER, 1, 10),
          "ground_albedo": _TINT, "intensity": _FACTOR, "sun_scale": _FACTOR, "sky_scale": _FACTOR,
          "rotation": _TURN, "visible": _SWITCH},
}  # fmt: skip
_NEEDS = {"normal_strength": "normal_map", "height_scale": "height_map"}


@dataclass(frozen=True)
class Control:
    """One value that the page may set, to one from `low` to `high`, or of the `choices`.

    A slider runs from `least` to `most`, as its position to the power of `curve`. A "glow" is a
    colour whose slider sets its strength.
    """

    path: FieldPath
    label: str
    kind: Literal["number", "vector", "color", "glow", "boolean", "choice"]
    value: Any = None
    is_edited: bool = False
    low: float = -MAX_COORDINATE
    high: float = MAX_COORDINATE
    least: float = 0
    most: float = 1
    curve: float = 1
    is_whole: bool = False
    choices: Mapping[str, str] = field(default_factory=dict)

    def checked(self, value: Any) -> Any:
        """A value from the page, which can be any JSON."""
        if self.kind == "boolean":
            return checks.boolean(self.label, value)
        if self.kind == "choice":
            return checks.one_of(self.choices)(self.label, value)
        if self.is_whole:
            return checks.integer(int(self.low), int(self.high))(self.label, value)
        number = checks.number(self.low, self.high)
        if self.kind == "number":
            return number(self.label, value)
        checks.array(np.float64, 3)(self.label, value)
        return tuple(number(self.label, each) for each in value)

    def showing(self, original: Any, changes: Changes) -> "Control":
        """With its value in a thing that has these changes."""
        value = changes.get(self.path, value_at(original, self.path))
        if self.kind in ("color", "glow") and not isinstance(value, tuple):
            value = (value,) * 3
        shown = None if value == math.inf else value
        return dataclasses.replace(self, value=shown, is_edited=self.path in changes)


@dataclass(frozen=True)
class Nest:
    """A texture or a material in a field of another."""

    path: FieldPath
    label: str
    note: str
    controls: "list[Control | Nest]"


def leaves(controls: list[Control | Nest]) -> Iterator[Control]:
    for each in controls:
        yield from leaves(each.controls) if isinstance(each, Nest) else [each]


def controls_of(thing: Any, changes: Changes) -> list[Control | Nest]:
    """Sliders are scaled by the thing's own values, so that they hold still while it is edited."""
    budget = _MOST_FIELDS

    def within(part: Any, above: FieldPath) -> Iterator[Control | Nest]:
        nonlocal budget
        forms = _forms(part)
        for name in _names(part):
            value = getattr(part, name)
            path = (*above, name)
            budget -= 1
            if isinstance(value, Texture | Material):
                goes_on = len(path) < _DEEPEST and budget > 0
                yield Nest(
                    path, _label(name), _note(value), [*within(value, path)] if goes_on else []
                )
            elif name in forms and value is not None and getattr(part, _NEEDS.get(name, ""), True):
                yield _control(path, forms[name], value_at(thing, path)).showing(thing, changes)

    return [*within(thing, ())]


def number(
    path: FieldPath, label: str, low: float, high: float, value: float, **fields: Any
) -> Control:
    """With a slider over the whole range or, if that is vast, over some times the value."""
    span: dict[str, Any] = {"least": low, "most": high}
    if high - low > _LONGEST_SLIDER:
        size = _HEADROOM * abs(value) if 0 < abs(value) < math.inf else 1
        least = max(low, -size if value < 0 else 0)
        span = {"least": least, "most": min(high, least + size if least > 0 else size)}
        span["curve"] = 1 if value < 0 or fields.get("is_whole") else 2
    limits: dict[str, Any] = {"low": max(low, -MAX_RADIANCE), "high": min(high, MAX_RADIANCE)}
    return Control(path, label, "number", **limits | span | fields)


def _control(path: FieldPath, declared: Input, value: Any) -> Control:
    label = _label(path[-1])
    low = max(declared.low, -MAX_RADIANCE)
    high = min(declared.high, MAX_RADIANCE)
    if declared.form is Form.BOOLEAN:
        return Control(path, label, "boolean")
    if declared.form is Form.CHOICE:
        return Control(path, label, "choice", choices={each: each for each in declared.choices})
    if declared.form is Form.NUMBER and not isinstance(value, tuple):
        return number(path, label, low, high, value, is_whole=isinstance(value, int))
    if declared.form is Form.NUMBER or (low, high) == (0, MAX_RADIANCE):
        strength = number(path, label, low, high, max(value))
        return dataclasses.replace(strength, kind="glow")
    is_color = declared.form is Form.COLOR and not declared.is_data
    return Control(path, label, "color" if is_color else "vector", low=low, high=high)


def _forms(thing: Any) -> dict[str, Input]:
    forms: dict[str, Input] = {}
    for kind, settings in _SETTINGS.items():
        forms |= settings if isinstance(thing, kind) else {}
    return forms | dict(thing.inputs()) if isinstance(thing, Declared) else forms


def _names(thing: Any) -> list[str]:
    """Its own fields come before those that all materials share."""
    shared = Material.__dataclass_fields__ if isinstance(thing, Material) else {}
    names = [each.name for each in dataclasses.fields(thing) if each.init]
    return sorted(names, key=lambda name: name in shared)


def _label(name: str) -> str:
    return _LABELS.get(name) or re.sub(r"\bior\b", "IOR", name.replace("_", " ").capitalize())


def _note(part: Texture | Material) -> str:
    if not isinstance(part, ImageTexture):
        return type(part).__name__
    return part.source.name if isinstance(part.source, Path | EncodedImage) else "Image"
