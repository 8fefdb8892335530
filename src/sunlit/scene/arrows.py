"""A field of arrows as one mesh."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sunlit.errors import FieldError, SceneError
from sunlit.scene import checks, polygons
from sunlit.scene.attributes import checked_colors, flat_colors
from sunlit.scene.checks import MAX_COORDINATE
from sunlit.scene.polygons import Points
from sunlit.scene.shapes import Mesh
from sunlit.scene.spacing import point_spacing
from sunlit.scene.vectors import unmasked

MAX_ARROWS = 2_000_000

_PIVOTS = {"tail": 0.0, "middle": 0.5, "tip": 1.0}
_LONG = 90  # The percentile of lengths that an automatic scale and radius go by.
_RADIUS_IN_LENGTHS = 0.045
# In radii of the shaft.
_HEAD_RADIUS = 2.6
_HEAD_LENGTH = 7.5
_SHORTEST = 14  # A shorter arrow shrinks whole.

_length = checks.number(1 / MAX_COORDINATE, MAX_COORDINATE)


class _Pattern(NamedTuple):
    """An arrow along +Z. A vertex is at its `offset`, in radii, from the tail or from the tip."""

    offsets: Points
    is_from_tip: NDArray[np.bool_]
    normals: Points
    triangles: NDArray[np.intp]


def Arrows(
    origins: ArrayLike, vectors: ArrayLike, *, scale: float | str = 1.0,
    radius: float | None = None, pivot: str = "tail", colors: Any = None, **fields: Any,
) -> Mesh:  # fmt: skip
    """A mesh of arrows, with their "tail", "middle" or "tip" at `origins`, as `pivot` says.

    `origins` and `vectors` have a last axis of three, and are broadcast together. An arrow is
    `scale` times as long as its vector; with "auto", long ones nearly reach their neighbours. One
    that is zero or not finite is left out. `radius` is that of the shafts, but arrows too short for
    their heads shrink whole. `colors` has one for each arrow, and `fields` are those of `Mesh`.
    """
    starts, spans = _broadcast(origins, vectors)
    lengths = np.hypot.reduce(spans, axis=1)
    shown = np.flatnonzero(np.isfinite(starts).all(axis=1) & np.isfinite(lengths) & (lengths > 0))
    if isinstance(colors, np.ndarray) and colors.ndim > 2:
        colors = flat_colors(colors)
    if colors is not None:
        colors = checked_colors(len(starts))("colors", colors)
    long = float(np.percentile(lengths[shown], _LONG)) if len(shown) else 1.0
    if isinstance(scale, str):
        checks.one_of(["auto"])("scale", scale)
        scale = 0.85 * point_spacing(starts[shown]) / long
    factor = checks.number(0, exclusive=True)("scale", scale)
    girth = _RADIUS_IN_LENGTHS * factor * long if radius is None else _length("radius", radius)
    axes = _frames(spans[shown] / lengths[shown, None])
    spans = factor * spans[shown]
    tails = starts[shown] - _PIVOTS[checks.one_of(_PIVOTS)("pivot", pivot)] * spans
    radii = np.minimum(girth, factor * lengths[shown] / _SHORTEST)

    pattern = _pattern(_sides(len(shown)))
    positions = pattern.offsets @ (radii[:, None, None] * axes)
    positions += tails[:, None]
    positions[:, pattern.is_from_tip] += spans[:, None]
    normals = pattern.normals.astype(np.float32) @ axes.astype(np.float32)
    size = len(pattern.offsets)
    firsts = np.arange(0, size * len(shown), size, dtype=np.int32)
    triangles = pattern.triangles.astype(np.int32) + firsts[:, None, None]
    return Mesh(
        positions.reshape(-1, 3), triangles.reshape(-1, 3), normals.reshape(-1, 3),
        colors=None if colors is None else colors[shown.repeat(size)], **fields,
    )  # fmt: skip


def _broadcast(origins: Any, vectors: Any) -> tuple[Points, Points]:
    given = _triples("origins", origins), _triples("vectors", vectors)
    try:
        starts, spans = np.broadcast_arrays(*given)
    except ValueError:
        requirement = f"an array with the origins' shape {given[0].shape}"
        raise FieldError("vectors", requirement, f"shape {given[1].shape}") from None
    if (count := starts.size // 3) > MAX_ARROWS:
        raise SceneError(f"there are {count:,} arrows; the limit is {MAX_ARROWS:,}")
    return starts.reshape(-1, 3), spans.reshape(-1, 3)


def _triples(field: str, value: Any) -> Points:
    requirement = "an array of numbers with a last axis of 3"
    try:
        given = np.asarray(unmasked(value), np.float64)
    except (TypeError, ValueError):
        raise FieldError(field, requirement, type(value).__name__) from None
    if given.shape == (0,):
        return given.reshape(0, 3)
    if given.shape[-1:] != (3,):
        raise FieldError(field, requirement, f"shape {given.shape}")
    return given


def _sides(arrows: int) -> int:
    """The more there are, the smaller each is in a picture."""
    return 32 if arrows <= 200 else 16 if arrows <= 5_000 else 10 if arrows <= 30_000 else 6


def _frames(along: Points) -> Points:
    """Right-handed axes as rows, of which `along` is the last."""
    aside = np.eye(3)[np.abs(along).argmin(axis=1)]
    across = np.cross(aside, along)
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    return np.stack([across, np.cross(along, across), along], axis=1)


def _pattern(sides: int) -> _Pattern:
    """Rings for the tail's cap, the shaft's two ends, the head's underside, its rim and its tip."""
    angles = 2 * np.pi * np.arange(sides) / sides
    outward = np.column_stack([np.cos(angles), np.sin(angles), np.zeros(sides)])
    between = outward + np.roll(outward, -1, axis=0)
    between /= np.linalg.norm(between, axis=1, keepdims=True)
    ahead = np.tile([0.0, 0.0, 1.0], (sides, 1))
    neck = -_HEAD_LENGTH * ahead
    rim = neck + _HEAD_RADIUS * outward
    offsets = [outward, outward, neck + outward, rim, rim, 0 * outward]
    slant = np.hypot(_HEAD_LENGTH, _HEAD_RADIUS)
    cone = [(_HEAD_LENGTH * each + _HEAD_RADIUS * ahead) / slant for each in (outward, between)]
    normals = [-ahead, outward, outward, -ahead, *cone]

    own = np.arange(sides)
    following = np.roll(own, -1)
    cap = polygons.fans(np.array([sides], np.int32))[:, ::-1]
    triangles: list[NDArray[Any]] = [
        cap,
        sides + np.column_stack([own, following, sides + following]),
        sides + np.column_stack([own, sides + following, sides + own]),
        3 * sides + cap,
        4 * sides + np.column_stack([own, following, sides + own]),
    ]
    is_from_tip = np.arange(6 * sides) >= 2 * sides
    return _Pattern(np.vstack(offsets), is_from_tip, np.vstack(normals), np.vstack(triangles))
