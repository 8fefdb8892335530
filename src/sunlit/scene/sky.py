"""A physical sun and sky, as the user describes them."""

from dataclasses import KW_ONLY, dataclass, field, replace
from datetime import datetime
from typing import Any, Self

import numpy as np

from sunlit.errors import FieldError
from sunlit.scene import checks
from sunlit.scene.almanac import toward_sun
from sunlit.scene.atmosphere import SUN_ANGLE, SUN_MODELS
from sunlit.scene.checks import Color, Triple
from sunlit.scene.inputs import Declared, setting

_SUN = -0.6, 0.6, 0.5
_factor = checks.number(0, 1e6)


@dataclass(frozen=True, eq=False)
class Sky(Declared):
    """A clear day, as a scene's environment. `sun_direction` points toward the sun.

    `turbidity` runs from 1, for pure air, to 10, for haze. A ground of `ground_albedo` lights the
    air from below. What shows `below` the horizon is that "ground", "black", or a "fade" of the
    horizon's own colour. `stretch` pulls the sky down to that many times 90° from the zenith.

    `intensity` scales all the light; at 1, a pixel value of 1 is 73,000 cd/m². The sun's disc is
    `sun_angle` degrees across, which does not change its power. Its `sun_model` is "hosek" or
    "preetham". `rotation` turns the sun about `up`. It and `visible` are as for an `Environment`.
    """

    tag = "Sky"
    unhashed = ("chosen_sun",)

    sun_direction: Triple = setting(checks.direction, _SUN)
    turbidity: float = setting(checks.number(1, 10), 3.0)
    ground_albedo: Color = setting(checks.color(1), 0.3)
    _: KW_ONLY
    intensity: float = setting(_factor, 3.0)
    sun_scale: float = setting(_factor, 1.0)
    sky_scale: float = setting(_factor, 1.0)
    sun_angle: float = setting(checks.number(0, 180), SUN_ANGLE)
    sun_model: str = setting(checks.one_of(SUN_MODELS), "hosek")
    below: str = setting(checks.one_of(("ground", "black", "fade")), "ground")
    stretch: float = setting(checks.number(1, 2), 1.0)
    up: Triple = setting(checks.direction, (0, 1, 0))
    rotation: float = setting(checks.number(exclusive=True), 0.0)
    visible: bool = setting(checks.boolean, True)
    # A sun that Sunlit placed turns with the sky in a scene with Z up. A user's own stays put.
    chosen_sun: Triple = field(default=tuple(checks.direction("sun", _SUN).tolist()), repr=False)

    @classmethod
    def at(
        cls, when: datetime, latitude: float, longitude: float, *, north: Triple | None = None,
        **fields: Any,
    ) -> Self:  # fmt: skip
        """The sky at a time, which has its zone, and a place, in degrees north and east.

        `north` is -Z by default, or +Y where Z is up.
        """
        sky = cls(**fields)
        if north is None:
            north = (0, 1, 0) if abs(sky.up[2]) > 0.9 else (0, 0, -1)
        east = np.cross(checks.direction("north", north), sky.up)
        if np.linalg.norm(east) < 1e-6:
            raise FieldError("north", "a direction across `up`", north)
        east /= np.linalg.norm(east)
        compass = np.array([east, np.cross(sky.up, east), sky.up])
        sun = toward_sun(when, latitude, longitude) @ compass
        return replace(sky, sun_direction=sun, chosen_sun=tuple(sun.tolist()))
