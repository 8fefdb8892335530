"""Point clouds: which points to draw, and at what size."""

import numpy as np
from numpy.typing import NDArray

from sunlit.files.sources import Location
from sunlit.formats.polygons import Points
from sunlit.scene.checks import MAX_COORDINATE

_PROBES = 64
_SAMPLE = 100_000
_NEIGHBOUR = 4  # On a surface, the fourth is about one spacing away, be it a grid or random.
_RADIUS_IN_SPACINGS = 0.7  # Spheres of this size nearly close a square grid.
_MAX_SHARE_OF_SIZE = 0.02


def is_in_range(points: Points) -> NDArray[np.bool_]:
    return np.asarray((np.abs(points) <= MAX_COORDINATE).all(axis=1))


def usable_points(points: Points, where: Location) -> NDArray[np.bool_]:
    """Scanners write NaN, infinity or the largest float where they saw nothing."""
    is_usable = is_in_range(points)
    if not is_usable.any():
        raise where.error(f"no point has a position that is finite and within ±{MAX_COORDINATE:g}")
    if count := np.count_nonzero(~is_usable & np.isfinite(points).all(axis=1)):
        where.warn(f"points beyond ±{MAX_COORDINATE:g} are skipped ({count:,} in all)")
    return is_usable


def point_radius(points: Points) -> float:
    """A radius at which points that sample a surface just cover it."""
    size = float(np.linalg.norm(np.ptp(points, axis=0))) or 1.0
    chosen = np.random.default_rng(0).choice(len(points), min(len(points), _SAMPLE), replace=False)
    sample = np.ascontiguousarray(points[chosen].T)
    gaps = []
    for probe in sample.T[:_PROBES]:
        squares = np.square(sample - probe[:, None]).sum(axis=0)
        if len(others := squares[squares > 0]) >= _NEIGHBOUR:
            gaps.append(np.partition(others, _NEIGHBOUR - 1)[_NEIGHBOUR - 1])
    spacing = float(np.sqrt(np.median(gaps) * len(chosen) / len(points))) if gaps else size
    radius = min(_RADIUS_IN_SPACINGS * spacing, _MAX_SHARE_OF_SIZE * size)
    return max(radius, 1 / MAX_COORDINATE)
