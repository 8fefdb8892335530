"""Which axis of the world is up. A scene's coordinates are never changed for it."""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from sunlit.scene.lights import Environment
from sunlit.scene.sky import Sky
from sunlit.scene.transforms import UPRIGHT

_Surroundings = TypeVar("_Surroundings")


def stood_upright(environment: _Surroundings, up: str) -> _Surroundings:
    """One whose top is still +Y, as by default, gets the scene's `up` for its top."""
    if up == "y":
        return environment
    turn = UPRIGHT[up]
    if isinstance(environment, Environment) and np.allclose(environment.axes()[:, 1], (0, 1, 0)):
        return replace(environment, to_world=turn @ environment.to_world)
    if isinstance(environment, Sky) and np.allclose(environment.up, (0, 1, 0)):
        sun = environment.sun_direction
        if np.allclose(sun, environment.chosen_sun):
            sun = turn[:3, :3] @ sun
        return replace(environment, up=turn[:3, 1], sun_direction=sun)
    return environment
