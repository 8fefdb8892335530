"""The current transform, which pbrt keeps for two moments so that things can move."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from sunlit.errors import SceneError
from sunlit.files.sources import Location, blaming
from sunlit.formats.pbrt.scanner import Scanner
from sunlit.formats.tracks import Track, within_shutter
from sunlit.scene import transforms
from sunlit.scene.transforms import Matrix

MOMENTS = "All", "StartTime", "EndTime"

_IDENTITY = transforms.identity()


class Placement(NamedTuple):
    """`active` is the one of the `MOMENTS` that further transforms apply to."""

    start: Matrix
    end: Matrix
    active: str = "All"

    @classmethod
    def identity(cls) -> Self:
        return cls(_IDENTITY, _IDENTITY)

    def inverse(self, where: Location) -> "Placement":
        start = inverse(self.start, where)
        return Placement(start, start if self.end is self.start else inverse(self.end, where))

    def then(self, keyword: str, matrix: Matrix) -> "Placement":
        """After one of the `READERS`' statements."""
        start, end, active = self
        is_absolute = keyword in ("Identity", "Transform")
        if active != "EndTime":
            start = matrix if is_absolute else start.dot(matrix)
        if active == "All" and end is self.start:
            end = start
        elif active != "StartTime":
            end = matrix if is_absolute else end.dot(matrix)
        return Placement(start, end, active)


class Shutter(NamedTuple):
    """When it is open, and the two moments of a `Placement`."""

    open: float
    close: float
    start: float
    end: float

    def track(self, placement: Placement, where: Location) -> Track:
        start, end, _ = placement
        if start is end or self.close <= self.start:
            return start
        if self.open >= self.end:
            return end
        with blaming(where):
            return within_shutter((self.start, self.end), (start, end), self.open, self.close)


def inverse(matrix: Matrix, where: Location) -> Matrix:
    try:
        if np.isfinite(matrix).all() and np.linalg.matrix_rank(matrix[:3, :3]) == 3:
            return np.asarray(np.linalg.inv(matrix), np.float64)
    except np.linalg.LinAlgError:
        pass
    raise where.error("the transform here has no inverse")


def _translate(scanner: Scanner, _: Location) -> Matrix:
    matrix = _IDENTITY.copy()
    matrix[:3, 3] = scanner.numbers(3)
    return matrix


def _scale(scanner: Scanner, _: Location) -> Matrix:
    return np.asarray(_IDENTITY * [*scanner.numbers(3), 1])


def _rotate(scanner: Scanner, where: Location) -> Matrix:
    degrees, *axis = scanner.numbers(4)
    try:
        return transforms.rotate(axis, degrees) if degrees else _IDENTITY
    except SceneError as error:
        raise where.error(f"Rotate: {error}") from None


def _look_at(scanner: Scanner, where: Location) -> Matrix:
    eye, target, up = np.reshape(scanner.numbers(9), (3, 3))
    try:
        to_world = transforms.look_at(eye, target, up)
    except SceneError as error:
        raise where.error(f"LookAt: {error}") from None
    if not np.cross(up, target - eye).any():
        where.warn("LookAt looks along its up vector, so the picture's top is a guess")
    return inverse(to_world, where)


def _matrix(scanner: Scanner, where: Location) -> Matrix:
    """The file lists it column by column."""
    numbers = scanner.numbers(16)
    if max(map(abs, numbers[3:12:4])) > 1e-6 or not numbers[15]:
        raise where.error(
            "a transform with perspective is not supported; the translation goes last"
        )
    numbers[3:12:4] = 0, 0, 0
    return np.asarray(np.array(numbers).reshape(4, 4).T / numbers[15])


READERS: dict[str, Callable[[Scanner, Location], Matrix]] = {
    "Identity": lambda *_: _IDENTITY,
    "Translate": _translate,
    "Scale": _scale,
    "Rotate": _rotate,
    "LookAt": _look_at,
    "Transform": _matrix,
    "ConcatTransform": _matrix,
}
