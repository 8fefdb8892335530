"""Point clouds: which points to draw."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.files.sources import Location
from sunlit.scene.checks import MAX_COORDINATE
from sunlit.scene.polygons import Points
from sunlit.scene.shapes import PointCloud


def is_in_range(points: Points) -> NDArray[np.bool_]:
    return np.asarray((np.abs(points) <= MAX_COORDINATE).all(axis=1))


def cloud_of(points: Points, colors: Any = None, **fields: Any) -> PointCloud:
    """Without the points that a library holds as NaN."""
    is_known = np.isfinite(points).all(axis=1)
    if not is_known.all():
        points = points[is_known]
        colors = colors[is_known] if isinstance(colors, np.ndarray) else colors
        if np.shape(fields.get("radius", 0)) == is_known.shape:
            fields["radius"] = np.asarray(fields["radius"])[is_known]
    return PointCloud(points, colors=colors, **fields)


def usable_points(points: Points, where: Location) -> NDArray[np.bool_]:
    """Scanners write NaN, infinity or the largest float where they saw nothing."""
    is_usable = is_in_range(points)
    if not is_usable.any():
        raise where.error(f"no point has a position that is finite and within ±{MAX_COORDINATE:g}")
    if count := np.count_nonzero(~is_usable & np.isfinite(points).all(axis=1)):
        where.warn(f"points beyond ±{MAX_COORDINATE:g} are skipped ({count:,} in all)")
    return is_usable
