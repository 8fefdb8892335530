"""A look as Python. Names and values enter it through `repr` alone, so they stay data."""

import dataclasses
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from sunlit.scene.camera import Camera
from sunlit.scene.rigs import RIGS
from sunlit.scene.transforms import identity
from sunlit.viewer.edits import Changes, by_field
from sunlit.viewer.look import ENVIRONMENT, SURROUNDINGS, Look
from sunlit.viewer.rig import Rig

_LINE = 88
_SETTINGS = "spp", "seed", "max_depth", "integrator", "transparent", "view"
_ENVIRONMENTS = {
    **{name: repr(name) for name in RIGS},
    "sky": "sunlit.Sky()", "even": "sunlit.Environment()", "none": "None",
}  # fmt: skip


def as_python(look: Look, opening: list[str]) -> str:
    """Statements that turn `scene` into `look.scene()`. `opening` may have some that make it."""
    display = look.display()
    options = ", denoise=True" * display.denoise
    exposure = f", exposure={display.exposure!r}" * bool(display.exposure)
    paragraphs = [
        ["from dataclasses import replace"],
        ["import sunlit"],
        opening,
        [*_edits(look)],
        [*_settings(look)],
        [f"# sunlit.render(scene{options}).save('picture.png'{exposure})"],
    ]
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines) + "\n"


def call(head: str, *arguments: str) -> str:
    line = f"{head}({', '.join(arguments)})"
    if len(line) <= _LINE and "\n" not in line:
        return line
    rows = "".join(f"\n{each}," for each in arguments).replace("\n", "\n    ")
    return f"{head}({rows}\n)"


def literal(value: Any) -> str:
    if isinstance(value, np.ndarray) and value.ndim > 1:
        rows = "".join(f"\n{literal(row)}," for row in value).replace("\n", "\n    ")
        return f"[{rows}\n]"
    if isinstance(value, np.ndarray | np.generic):
        return repr(value.tolist())
    if dataclasses.is_dataclass(value):
        return f"sunlit.{value!r}"
    return "float('inf')" if value == math.inf else repr(value)


def _edits(look: Look) -> Iterator[str]:
    catalogue = look.basis.catalogue
    for target, changes in catalogue.applicable(look.edits):
        key, kind = catalogue.address(target)
        address = f"{key!r}, kind={kind!r}"
        thing = f"scene.find({address})" + ".light" * (target.role == "glow")
        if "kind" in by_field(changes):  # A shader's input may have the name that `edit` takes.
            yield f"old = {thing}"
            yield call("scene = scene.swap", repr(key), _changed("old", changes))
            continue
        if any(len(path) > 1 for path in changes):
            yield f"old = {thing}"
        yield call("scene = scene.edit", address, *_arguments("old", changes))
    if look.changes(SURROUNDINGS):
        environment = _ENVIRONMENTS[look.current(SURROUNDINGS).kind]
        yield f"scene = replace(scene, environment={environment})"
    if changes := look.changes(ENVIRONMENT):
        if isinstance(look.surroundings(), str):
            yield "scene = sunlit.stage(replace(scene, environment='studio'))"
        address = "'environment', kind='environment'"
        yield call("scene = scene.edit", address, *_arguments("scene.environment", changes))


def _arguments(thing: str, changes: Changes) -> Iterator[str]:
    """The names of fields are those of a dataclass, and so are identifiers."""
    for name, within in by_field(changes).items():
        yield f"{name}={_changed(f'{thing}.{name}', within)}"


def _changed(thing: str, changes: Changes) -> str:
    """An expression for what `edits.changed` gives."""
    if () in changes:
        return literal(changes[()])
    parts = by_field(changes)
    if all(isinstance(step, str) for step in parts):
        return call("replace", thing, *_arguments(thing, changes))
    items = []
    start = 0
    for place in sorted(parts):
        items += [f"*{thing}[{start}:{place}]"] * (place > start)
        items.append(_changed(f"{thing}[{place}]", parts[place]))
        start = place + 1
    return call("", *items, f"*{thing}[{start}:]")


def _settings(look: Look) -> Iterator[str]:
    camera = look.camera()
    defaults = Camera()
    fields = {
        each.name: literal(getattr(camera, each.name))
        for each in dataclasses.fields(camera)
        if not np.array_equal(getattr(camera, each.name), getattr(defaults, each.name))
    }
    if look.rig:
        fields = {"to_world": ""} | fields | {"to_world": _pose(look.rig)}
    yield call("camera = sunlit.Camera", *(f"{name}={text}" for name, text in fields.items()))
    settings = look.settings()
    own = look.basis.catalogue.scene
    names = [name for name in _SETTINGS if getattr(settings, name) != getattr(own, name)]
    changes = (f"{name}={literal(getattr(settings, name))}" for name in names)
    yield call("scene = replace", "scene", "camera=camera", *changes)


def _pose(rig: Rig) -> str:
    aim = call("sunlit.look_at", *map(repr, rig.aim()))
    return aim if np.array_equal(rig.mount, identity()) else f"{aim} @ {literal(rig.mount)}"
