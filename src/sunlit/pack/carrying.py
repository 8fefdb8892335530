"""Moving a large mesh without packing it again.

Its stored vertices go through one more matrix, in 32-bit floats. All that was found about its
faces still holds, and a tracer may keep its tree.
"""

import enum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler.language import Buffer
from sunlit.compiler.native import compile_once
from sunlit.kernels.maths.frames import Frame
from sunlit.kernels.maths.vectors import Vec3
from sunlit.kernels.precompute.carrying import TangentTurn, VertexMove, move_vertices, turn_tangents
from sunlit.pack.stored import Form
from sunlit.scene.checks import MAX_COORDINATE
from sunlit.scene.transforms import Matrix

LEAST_CARRIED = 8192
"""Triangles. A smaller mesh is packed again, just as a fresh load would."""

# Past these, the rounding at home would be too large for the new place.
_MOST_STRETCH = 8
_MOST_DRIFT = 4  # Times the largest coordinate.
_MOST_SCALE = 1e3
_SAMPLES = 256


class Mobility(enum.IntEnum):
    """Whether a mesh may be carried."""

    NEVER = 0
    IF_CLOSED = 1  # It may make a solid with others, if their borders agree to the bit.
    ALWAYS = 2

    def allows(self, form: Form) -> bool:
        return self is Mobility.ALWAYS or (self is Mobility.IF_CLOSED and form.is_closed)


def pose_for(form: Form, matrix: Matrix, vertices: NDArray[Any]) -> Matrix | None:
    """What would carry a form, whose `vertices` are those at home, to where `matrix` puts it."""
    if np.linalg.matrix_rank(form.home[:3, :3]) < 3:
        return None
    pose: Matrix = matrix @ np.linalg.inv(form.home)
    most, _, least = np.linalg.svd(pose[:3, :3], compute_uv=False)
    is_mild = least > 1 / _MOST_SCALE and most < min(_MOST_SCALE, _MOST_STRETCH * least)
    if not (is_mild and np.linalg.det(pose[:3, :3]) > 0):
        return None
    some = vertices["position"][:: 1 + len(vertices) // _SAMPLES]
    magnitude = np.abs(some @ pose[:3, :3].T + pose[:3, 3]).max()
    is_near = drift_of(pose) < _MOST_DRIFT * magnitude and magnitude < MAX_COORDINATE / _MOST_SCALE
    return pose if is_near else None


def drift_of(pose: Matrix) -> float:
    """As in `Geometry.drifts`, where zero stands for a mesh that was not carried."""
    return max(float(np.abs(pose[:3, 3]).max()), 1e-30)


def keeps_angles(matrix: Matrix) -> bool:
    most, _, least = np.linalg.svd(matrix[:3, :3], compute_uv=False)
    return bool(most < (1 + 1e-6) * least)


def frame_of(linear: NDArray[Any]) -> Frame:
    return Frame(*(Vec3(*column) for column in linear.T.tolist()))


def carry_vertices(pose: Matrix, source: NDArray[Any], target: NDArray[Any]) -> None:
    linear = pose[:3, :3]
    axes = frame_of(linear), frame_of(np.linalg.inv(linear).T)
    compile_once(move_vertices)(
        VertexMove(Buffer(source), Buffer(target), Vec3(*pose[:3, 3]), *axes)
    )


def carry_tangents(step: Matrix, source: NDArray[Any], target: NDArray[Any]) -> None:
    compile_once(turn_tangents)(TangentTurn(Buffer(source), Buffer(target), frame_of(step[:3, :3])))


def carried_boxes(boxes: NDArray[np.float64], step: NDArray[Any]) -> NDArray[np.float64]:
    """Those around (n, 2, 3) boxes that have gone through a matrix."""
    centres = boxes.mean(axis=1) @ step[:3, :3].T + step[:3, 3]
    halves = (boxes[:, 1] - boxes[:, 0]) @ np.abs(step[:3, :3]).T / 2
    return np.stack([centres - halves, centres + halves], axis=1)
