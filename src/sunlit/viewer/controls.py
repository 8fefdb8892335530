"""Controls for the fields of materials, textures and lights, from their declared inputs."""

import dataclasses
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from sunlit.kernels.maths.vectors import Vec2
from sunlit.scene import checks
from sunlit.scene.checks import MAX_COORDINATE, MAX_RADIANCE
from sunlit.scene.formulas import Formula
from sunlit.scene.inputs import Declared, Form, Input, Texture
from sunlit.scene.lights import AreaLight, Environment, Light
from sunlit.scene.materials import Blend, Material, Principled
from sunlit.scene.sky import Sky
from sunlit.scene.textures import Checker, EncodedImage, ImageTexture, Ramp, UvTransform
from sunlit.shaders.procedural import Adjusted
from sunlit.viewer.edits import Changes, FieldPath, value_at

_MOST_FIELDS = 400  # Of one thing. A graph that shares its nodes is exponential as a tree.
_DEEPEST = 4
_LONGEST_SLIDER = 720
_HEADROOM = 4
_FEWEST_STEPS = 20
_LABELS = {"ior": "IOR", "int_ior": "Inner IOR", "ext_ior": "Outer IOR", "k": "k", "uvs": "UVs"}

_LENGTH = Input(Form.NUMBER, 0, MAX_COORDINATE)
_SIGNED = Input(Form.NUMBER, -1e3, 1e3)
_SHARE = Input(Form.NUMBER, 0, 1)
_TURN = Input(Form.NUMBER, -360, 360)
_FACTOR = Input(Form.NUMBER, 0, 1e6)
_TINT = Input(Form.COLOR, 0, 1, False)
_GLOW = Input(Form.COLOR, 0, MAX_RADIANCE, False)
_SWITCH = Input(Form.BOOLEAN)

# Fields that declare no form, since no recipe takes them, or no range that suits a slider.
_SETTINGS: dict[type, dict[str, Input]] = {
    Material: {"opacity": _SHARE, "normal_strength": _SIGNED, "height_scale": _SIGNED},
    Principled: {"attenuation_color": _TINT, "attenuation_distance": _LENGTH,
                 "anisotropy_rotation": _TURN},
    Blend: {"weight": _SHARE},
    Adjusted: {"hue": _TURN},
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
    kind: Literal["number", "pair", "vector", "color", "glow", "boolean", "choice"]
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
        return replace(self, value=shown, is_edited=self.path in changes)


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

    def within(part: Any, above: FieldPath, depth: int) -> Iterator[Control | Nest]:
        nonlocal budget
        for steps, label, declared in _inputs(part):
            path = (*above, *steps)
            value = value_at(part, steps)
            budget -= 1
            if isinstance(value, Texture | Material):
                goes_on = depth < _DEEPEST and budget > 0
                inner = [*within(value, path, depth + 1)] if goes_on else []
                yield Nest(path, label, _note(value), inner)
            elif declared and value is not None:
                control = _control(path, label, declared, value).showing(thing, changes)
                yield replace(control, kind="pair") if _is_pair(part, steps[0]) else control

    return [*within(thing, (), 1)]


def number(
    path: FieldPath, label: str, low: float, high: float, value: float, **fields: Any
) -> Control:
    """With a slider over the whole range or, if that is vast, over some times the value."""
    span: dict[str, Any] = {"least": low, "most": high}
    if high - low > _LONGEST_SLIDER or 0 < low < high / _LONGEST_SLIDER:
        is_whole = fields.get("is_whole")
        size = _HEADROOM * abs(value) if 0 < abs(value) < math.inf else 1
        size = max(size, _FEWEST_STEPS) if is_whole else size
        least = max(low, -size if value <= 0 else 0)
        span = {"least": least, "most": min(high, size if size > least else least + size)}
        span["curve"] = 1 if least < 0 or is_whole else 2
    limits: dict[str, Any] = {"low": max(low, -MAX_RADIANCE), "high": min(high, MAX_RADIANCE)}
    return Control(path, label, "number", **limits | span | fields)


def _control(path: FieldPath, label: str, declared: Input, value: Any) -> Control:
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
        return replace(strength, kind="glow")
    is_color = declared.form is Form.COLOR and not declared.is_data
    return Control(path, label, "color" if is_color else "vector", low=low, high=high)


def _inputs(thing: Any) -> Iterator[tuple[FieldPath, str, Input | None]]:
    """Those that have an effect, with their labels. Only those with a form can be set."""
    if isinstance(thing, Formula):
        places = (place for place, each in enumerate(thing.terms) if isinstance(each, Texture))
        for count, place in enumerate(places, 1):
            yield ("terms", place), f"Operand {count}", None
    elif isinstance(thing, Ramp) and thing.stops:
        yield ("source",), "Source", thing.inputs()["source"]
        for place, (position, _) in enumerate(thing.stops):
            yield ("stops", place, 1), f"At {position:g}", thing.inputs()["low"]
    else:
        forms = _forms(thing)
        for name in _names(thing):
            if name not in _NEEDS or getattr(thing, _NEEDS[name]):
                yield (name,), _label(name), forms.get(name)


def _is_pair(thing: Any, name: str | int) -> bool:
    """A shader's `Vec2` is stored with a third number, which it never reads."""
    return thing.__dataclass_fields__[name].type is Vec2


def _forms(thing: Any) -> dict[str, Input]:
    forms = dict(thing.inputs()) if isinstance(thing, Declared) else {}
    for kind, settings in _SETTINGS.items():
        forms |= settings if isinstance(thing, kind) else {}
    return forms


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
