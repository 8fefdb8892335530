"""What the child process tells its parent of a stage at one time.

A frame is pickled with numbers in place of whatever the last frame held too.
"""

import io
import pickle
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sunlit.scene.camera import Camera
from sunlit.scene.shapes import Curves, Mesh, PointCloud
from sunlit.scene.textures import ImageTexture

Matrices: TypeAlias = NDArray[np.float64]
Drawn: TypeAlias = Mesh | Curves | PointCloud


@dataclass(frozen=True, eq=False)
class Emitter:
    """A light of UsdLux, before its transform. `size` is its half extent along each axis.

    `radiance` is still to be divided by any area, in units of `normalized_in` metres.
    """

    kind: str
    radiance: tuple[float, ...]
    size: tuple[float, float, float] = (1, 1, 1)
    normalized_in: float | None = None
    is_point: bool = False
    angle: float = 0.0
    cone: tuple[float, float] = (180, 180)
    focus: float = 0.0
    focus_tint: tuple[float, ...] = (0, 0, 0)
    image: ImageTexture | None = None


@dataclass(frozen=True, eq=False)
class Group:
    """One thing in any number of places, with a name for each. A hidden one is scaled by zero."""

    thing: Drawn | Emitter
    places: Matrices
    names: Sequence[str]
    moves: bool = False

    @property
    def is_drawn(self) -> bool:
        return not isinstance(self.thing, Emitter)


class Timeline(NamedTuple):
    duration: float
    fps: float
    has_lights: bool


class Frame(NamedTuple):
    groups: Sequence[Group] = ()
    camera: Camera | None = None


def packed(frame: Frame, last: Frame) -> bytes:
    if not last.groups:
        return pickle.dumps(frame, pickle.HIGHEST_PROTOCOL)
    numbers = {id(each): number for number, each in enumerate(_parts_of(last))}

    class Pickler(pickle.Pickler):
        def persistent_id(self, part: Any) -> int | None:
            return numbers.get(id(part))

    file = io.BytesIO()
    Pickler(file, pickle.HIGHEST_PROTOCOL).dump(frame)
    return file.getvalue()


def unpacked(data: bytes, last: Frame) -> Frame:
    parts = [*_parts_of(last)]

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, number: int) -> Any:
            return parts[number]

    frame: Frame = Unpickler(io.BytesIO(data)).load()
    return frame


def _parts_of(frame: Frame) -> Iterator[object]:
    """In the same order in both processes."""
    if frame.camera:
        yield frame.camera
    for group in frame.groups:
        yield from (group, group.thing, group.names)
        fields = vars(group.thing)
        yield from (fields.get(name) or group for name in ("material", "light", "image"))
        yield from (each for each in fields.values() if isinstance(each, np.ndarray))
