"""Affine transforms as 4x4 matrices that act on column vectors: `a @ b` applies `b` first."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sunlit.errors import FieldError, SceneError
from sunlit.scene import checks
from sunlit.scene.checks import Triple

Matrix: TypeAlias = NDArray[np.float64]

_PARALLEL_SINE = 1e-6
_ROUNDING = 1e-14
_ALIKE = 1e-12

_matrix = checks.array(np.float64, 4, 4, limit=checks.MAX_COORDINATE)
_IDENTITY = np.eye(4)

UPRIGHT: dict[str, Matrix] = {
    "y": _IDENTITY,
    "z": np.array([[1.0, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]]),
}
"""For each axis that may be up, the turn that takes +Y to it. With Z up, the front is -Y."""


def identity() -> Matrix:
    """The transform that changes nothing."""
    return _IDENTITY.copy()


def translate(offset: Triple) -> Matrix:
    """Move by `offset`."""
    matrix = identity()
    matrix[:3, 3] = checks.point("offset", offset)
    return matrix


def scale(factors: float | Triple) -> Matrix:
    """Scale about the origin, by one factor or by one for each axis."""
    per_axis = np.repeat(factors, 3) if np.ndim(factors) == 0 else factors
    return np.diag([*checks.point("factors", per_axis), 1.0])


def rotate(axis: Triple, degrees: float) -> Matrix:
    """Turn counter-clockwise, as seen from the tip of `axis`."""
    x, y, z = checks.direction("axis", axis)
    angle = math.radians(checks.number(exclusive=True)("degrees", degrees))
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    matrix = identity()
    matrix[:3, :3] += math.sin(angle) * cross + (1 - math.cos(angle)) * cross @ cross
    return matrix


def look_at(origin: Triple, target: Triple, up: Triple | str = (0, 1, 0)) -> Matrix:
    """Stand at `origin` with +Z toward `target` and +Y as near to `up` as it can be.

    `up` may be "y" or "z". Looking straight along it, the top of the picture is -Z, or +Y if the
    view is along Z.
    """
    if isinstance(up, str):
        up = UPRIGHT[up_axis("up", up)][:3, 1]
    eye = checks.point("origin", origin)
    view = checks.point("target", target) - eye
    if not view.any():
        raise SceneError(f"the eye and the target are the same point, {tuple(eye.tolist())}")
    forward = view / math.hypot(*view)
    left = np.cross(checks.direction("up", up), forward)
    if math.hypot(*left) < _PARALLEL_SINE:
        left = np.cross((0, 1, 0) if abs(forward[2]) > 0.9 else (0, 0, -1), forward)
    left /= math.hypot(*left)
    matrix = identity()
    matrix[:3] = np.column_stack([left, np.cross(forward, left), forward, eye])
    return matrix


def up_axis(field: str, value: Any) -> str:
    """Check that `value` is "y" or "z", in either case."""
    return str(checks.one_of(UPRIGHT)(field, value.lower() if isinstance(value, str) else value))


def affine(field: str, value: Any) -> Matrix:
    """Check that `value` is a 4x4 matrix without perspective."""
    matrix: Matrix = _matrix(field, value)
    x, y, z, w = last_row = matrix[3].tolist()
    if max(abs(x), abs(y), abs(z), abs(w - 1)) > 1e-6:
        raise FieldError(field, "a matrix whose last row is 0 0 0 1", last_row)
    return matrix


def are_alike(first: Matrix, second: Matrix) -> bool:
    """Whether they differ by far less than 32-bit floats could tell."""
    differences = np.abs(first - second)[:3]
    is_linear_alike = differences[:, :3].max() <= _ALIKE * np.abs(first[:3, :3]).max()
    return bool(is_linear_alike and differences[:, 3].max() <= _ALIKE * np.abs(first[:3]).max())


def cofactors(linear: NDArray[np.float64]) -> NDArray[np.float64]:
    """For (n, 3, 3) matrices, those that take a face's area vector to that of its image."""
    return np.cross(linear[:, [1, 2, 0]], linear[:, [2, 0, 1]])


def mirrors(linear: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Which (n, 3, 3) matrices mirror. One that flattens does not, however it is rounded."""
    lengths, areas = np.linalg.norm([linear, cofactors(linear)], axis=(2, 3))
    return np.asarray(np.linalg.det(linear) < -_ROUNDING * lengths * areas)


def collapses(linear: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Which (n, 3, 3) matrices leave no area, as they take everything to a line or a point."""
    lengths, areas = np.linalg.norm([linear, cofactors(linear)], axis=(2, 3))
    return np.asarray(areas <= _ROUNDING * lengths**2)
