"""Point clouds: which points to draw."""

import numpy as np
from numpy.typing import NDArray

from sunlit.files.sources import Location
from sunlit.scene.checks import MAX_COORDINATE
from sunlit.scene.polygons import Points
from sunlit.scene.spacing import point_radius as point_radius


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
