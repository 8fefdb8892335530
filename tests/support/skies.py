"""Looking at environments, in Sunlit and in Mitsuba."""

import warnings

import mitsuba
import numpy as np

from sunlit import Renderer, Scene
from support.scenes import camera, floor

mitsuba.set_variant("scalar_rgb")


def spread_directions(count):
    """A Fibonacci spiral over the sphere, with none in a plane of the axes if `count` is even."""
    y = 1 - (2 * np.arange(count) + 1) / count
    turn = (np.arange(count) + 1) * np.pi * (3 - 5**0.5)
    return np.column_stack([np.sqrt(1 - y**2) * np.cos(turn), y, np.sqrt(1 - y**2) * np.sin(turn)])


def seen_toward(environment, directions):
    """The radiance that a camera far from a floor sees."""
    eye = np.array([1e3, 1e3, 1e3])
    renderer = Renderer(Scene([floor()], environment=environment), device="cpu")
    views = (camera(eye, eye + each, ortho_width=1, size=(1, 1)) for each in directions)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "the picture is black")
        return np.array([renderer.render(camera=view, spp=1).rgb[0, 0] for view in views])


def mitsuba_radiance(emitter, directions, to_world=None):
    placed = {} if to_world is None else {"to_world": mitsuba.ScalarTransform4f(to_world)}
    light = mitsuba.load_dict(emitter | placed) if isinstance(emitter, dict) else emitter
    hit = mitsuba.SurfaceInteraction3f()
    found = []
    for each in directions:
        hit.wi = np.negative(each).tolist()
        found.append(np.array(light.eval(hit)))
    return np.array(found)
