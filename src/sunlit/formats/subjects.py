"""Scenes from whatever users want to see: shapes, files, and other libraries' objects."""

import os
import reprlib
from collections.abc import Iterator, Sequence, ValuesView
from dataclasses import replace
from typing import Any, TypeAlias, TypedDict, Unpack, cast

from sunlit.errors import FieldError
from sunlit.formats import load_still
from sunlit.formats.pyvista_adapter import from_pyvista, is_pyvista
from sunlit.formats.trimesh_adapter import from_trimesh, is_trimesh
from sunlit.scene.lights import Light
from sunlit.scene.media import Volume
from sunlit.scene.scene import Scene
from sunlit.scene.shapes import Shape

Subject: TypeAlias = Any
"""What `as_scene` takes. Other libraries' types cannot be named without importing them."""

_MAX_NESTING = 32
_EXPECTED = "a Scene, a shape, a file's name, a trimesh or PyVista object, or a list of those"


class Staging(TypedDict, total=False):
    """Fields of a `Scene` that must be known before it is loaded."""

    up: str
    ground: bool
    environment: Any
    lights: Sequence[Light]


def as_scene(subject: Subject, /, **fields: Any) -> Scene:
    """A scene from a shape, a file's name, a trimesh or PyVista object, or a list of any of those.

    A list may also hold lights, volumes and scenes. The first scene or file in it gives the camera
    and the settings. `fields` are those of `Scene`, and take precedence.
    """
    return recast(Scene(), subject, **fields)


def recast(last: Scene, subject: Subject, /, **fields: Unpack[Staging]) -> Scene:
    """As `as_scene`, but what has no scene of its own takes the place of `last`'s objects."""
    parts = [*_parts(subject, 0)]
    scenes = [each for each in parts if isinstance(each, Scene)]
    if scenes and len(parts) == 1:
        return replace(scenes[0], **fields) if fields else scenes[0]
    things = [thing for each in parts for thing in _contents(each)]
    objects = [each for each in things if not isinstance(each, Light)]
    base = scenes[0] if scenes else last
    lights = [each for each in things if isinstance(each, Light)] or base.lights
    changes: dict[str, Any] = {"objects": objects, "lights": lights, **fields}
    return replace(base, **changes)


def take_staging(settings: dict[str, Any]) -> Staging:
    """Remove its fields from the `settings`."""
    names = settings.keys() & Staging.__annotations__
    return cast(Staging, {name: settings.pop(name) for name in names})


def _parts(subject: Subject, depth: int) -> Iterator[Any]:
    if isinstance(subject, Scene | Shape | Volume | Light):
        yield subject
    elif isinstance(subject, str | os.PathLike):
        yield load_still(subject)
    elif is_pyvista(subject):
        yield from _parts(from_pyvista(subject), depth)
    elif is_trimesh(subject):
        yield from _parts(from_trimesh(subject), depth)
    elif isinstance(subject, list | tuple | Iterator | ValuesView) and depth < _MAX_NESTING:
        for each in subject:
            yield from _parts(each, depth + 1)
    else:
        raise FieldError("scene", _EXPECTED, reprlib.repr(subject))


def _contents(part: Any) -> Sequence[Any]:
    return [*part.objects, *part.lights] if isinstance(part, Scene) else [part]
