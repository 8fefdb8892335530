"""Where the sun stands (Blanco-Muriel et al. 2001, "Computing the solar vector")."""

from datetime import UTC, datetime, timedelta
from math import cos, radians, sin

import numpy as np
from numpy.typing import NDArray

from sunlit.errors import FieldError
from sunlit.scene import checks

_EPOCH = datetime(2000, 1, 1, 12, tzinfo=UTC)
_EARTH_RADIUS = 6371.01 / 149_597_890  # Over the distance to the sun.


def toward_sun(when: datetime, latitude: float, longitude: float) -> NDArray[np.float64]:
    """The unit vector, as its parts to the east, to the north and up. Angles are in degrees."""
    if not isinstance(when, datetime) or when.utcoffset() is None:
        raise FieldError("when", "a datetime with a time zone", when)
    tilt = radians(checks.number(-90, 90)("latitude", latitude))
    longitude = checks.number(-360, 360)("longitude", longitude)
    days = (when - _EPOCH) / timedelta(days=1)
    x, y, north_pole = _among_stars(days)
    sidereal_hours = 6.6974243242 + 0.0657098283 * days + 24 * ((days + 0.5) % 1)
    turn = radians(15 * sidereal_hours + longitude)
    east = y * cos(turn) - x * sin(turn)
    meridian = x * cos(turn) + y * sin(turn)
    north = north_pole * cos(tilt) - meridian * sin(tilt)
    up = north_pole * sin(tilt) + meridian * cos(tilt)
    return checks.direction("sun", (east, north, up - _EARTH_RADIUS))


def _among_stars(days: float) -> tuple[float, float, float]:
    """In equatorial coordinates."""
    node = 2.1429 - 0.0010394594 * days
    anomaly = 6.24006 + 0.0172019699 * days
    longitude = 4.895063 + 0.017202791698 * days - 0.0001134 - 0.0000203 * sin(node)
    longitude += 0.03341607 * sin(anomaly) + 0.00034894 * sin(2 * anomaly)
    obliquity = 0.4090928 - 6.214e-9 * days + 0.0000396 * cos(node)
    return cos(longitude), sin(longitude) * cos(obliquity), sin(longitude) * sin(obliquity)
