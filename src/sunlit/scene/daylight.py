"""A `Sky` as the lights that the kernels know: an image, and a sun that is sampled by itself."""

import math
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.errors import SceneWarning
from sunlit.scene import transforms
from sunlit.scene.atmosphere import SUN_MODELS, sky_radiance
from sunlit.scene.lights import Environment, SunLight
from sunlit.scene.memo import Memo
from sunlit.scene.sky import Sky
from sunlit.scene.spectra import Floats
from sunlit.scene.textures import ImageTexture
from sunlit.scene.transforms import Matrix

# The horizon is the only edge, so rows are finer than columns.
_ROWS = 2048
_COLUMNS = 512
_STRONG_SUN = 2.5  # Times the sky's irradiance on the ground.


def daylight(sky: Sky, memo: Memo | None = None) -> tuple[Environment, list[SunLight]]:
    elevation = math.asin(np.clip(np.dot(sky.sun_direction, sky.up), -1, 1))
    if elevation < -1e-9:
        cause = f"its sun is {-math.degrees(elevation):.3g} degrees below the horizon"
        warnings.warn(f"the sky is black, since {cause}", SceneWarning, 2)
        return Environment(0.0), []
    elevation = max(elevation, 0)
    to_world = _frame(sky)
    sunshine = sky.sun_scale * SUN_MODELS[sky.sun_model](sky.turbidity, elevation)
    air = sky.turbidity, sky.ground_albedo, sky.sky_scale, sky.below, sky.stretch
    sun_on_ground = sunshine * math.sin(elevation)
    image, skylight = (memo or Memo()).call(_image, air, elevation, sun_on_ground, sky=sky)
    # Bounced rays find a smooth sky well enough, so a strong sun is given all the shadow rays.
    sampled = bool(sunshine.sum() < _STRONG_SUN * skylight.sum())
    dome = Environment(
        image, sky.intensity, to_world=to_world, visible=sky.visible, sampled=sampled
    )
    polar = sky.stretch * (math.pi / 2 - elevation)
    travel = to_world[:3, :3] @ (0, -math.cos(polar), math.sin(polar))
    # The rim of a wide disc shines at a slant.
    irradiance = sky.intensity * sunshine * math.cos(math.radians(sky.sun_angle) / 4) ** 2
    sun = SunLight(travel, irradiance, sky.sun_angle, sky.visible)
    return dome, [sun] if irradiance.any() else []


def _frame(sky: Sky) -> Matrix:
    """+Y is up, and -Z, where an environment's columns start, lies under the sun."""
    along_up = transforms.look_at((0, 0, 0), sky.up, sky.sun_direction)
    return along_up @ transforms.rotate((1, 0, 0), 90) @ transforms.rotate((0, 1, 0), sky.rotation)


def _image(
    _air: object, elevation: float, sun_on_ground: Floats, *, sky: Sky
) -> tuple[ImageTexture, Floats]:
    pixels, skylight = _picture(sky, elevation, sun_on_ground)
    return ImageTexture(pixels), skylight


def _picture(
    sky: Sky, elevation: float, sun_on_ground: Floats
) -> tuple[NDArray[np.float32], Floats]:
    """The pixels, whose halves mirror each other, and the sky's irradiance on the ground."""
    down = (np.arange(_ROWS, dtype=np.float32) + 0.5) / _ROWS
    polar = np.pi * down[down < sky.stretch / 2] / sky.stretch
    half = np.zeros((_ROWS, _COLUMNS // 2, 3), np.float32)
    above, below = np.split(half, [len(polar)])
    above[:] = _rings(sky, elevation, polar)
    skylight = np.pi * np.average(above.mean(axis=1), axis=0, weights=np.sin(2 * polar))
    if sky.below == "ground":
        below[:] = np.asarray(sky.ground_albedo) * (skylight + sun_on_ground) / np.pi
    elif sky.below == "fade":
        below[:] = above[-1]
        left = np.minimum(2 - 2 * down, 1)[:, None, None]
        half *= left**2 * (3 - 2 * left)
    return np.concatenate([half, half[:, ::-1]], axis=1), skylight


def _rings(sky: Sky, elevation: float, polar: NDArray[Any]) -> NDArray[Any]:
    """At these angles from the zenith, from the sun's side round to the far one."""
    azimuth = 2 * np.pi * (np.arange(_COLUMNS // 2, dtype=np.float32) + 0.5) / _COLUMNS
    height = np.cos(polar)[:, None].clip(0)
    forward = np.outer(np.sin(polar), np.cos(azimuth))
    cosine = (height * math.sin(elevation) + forward * math.cos(elevation)).clip(-1, 1)
    radiance = sky_radiance(sky.turbidity, sky.ground_albedo, elevation, height, cosine)
    return np.asarray(sky.sky_scale * radiance)
