"""How far apart the points of a cloud lie."""

import numpy as np

from sunlit.scene.checks import MAX_COORDINATE
from sunlit.scene.polygons import Points

_PROBES = 64
_SAMPLE = 100_000
_NEIGHBOUR = 4  # On a surface, the fourth is about one spacing away, be it a grid or random.
_RADIUS_IN_SPACINGS = 0.7  # Spheres of this size nearly close a square grid.
_MAX_SHARE_OF_SIZE = 0.02


def point_radius(points: Points) -> float:
    """A radius at which points that sample a surface just cover it."""
    radius = min(_RADIUS_IN_SPACINGS * point_spacing(points), _MAX_SHARE_OF_SIZE * diagonal(points))
    return max(radius, 1 / MAX_COORDINATE)


def point_spacing(points: Points) -> float:
    """The usual distance between neighbours, or the size of a cloud that has too few."""
    chosen = np.random.default_rng(0).choice(len(points), min(len(points), _SAMPLE), replace=False)
    sample = np.ascontiguousarray(points[chosen].T)
    gaps = []
    for probe in sample.T[:_PROBES]:
        squares = np.square(sample - probe[:, None]).sum(axis=0)
        if len(others := squares[squares > 0]) >= _NEIGHBOUR:
            gaps.append(np.partition(others, _NEIGHBOUR - 1)[_NEIGHBOUR - 1])
    return float(np.sqrt(np.median(gaps) * len(chosen) / len(points))) if gaps else diagonal(points)


def diagonal(points: Points) -> float:
    """Of the box around them, or 1 if that has none."""
    return (float(np.linalg.norm(np.ptp(points, axis=0))) if len(points) else 0) or 1.0
