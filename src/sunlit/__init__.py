"""Sunlit, a physically based path tracer.

>>> import sunlit
>>> sunlit.render(sunlit.load("scene.xml"), spp=64).save("out.png")
"""

from sunlit.devices.base import DeviceError
from sunlit.formats import load
from sunlit.rendering.progressive import Progress
from sunlit.rendering.renderer import Renderer, render
from sunlit.rendering.result import Result, Stats
from sunlit.scene.camera import BoxFilter, Camera, GaussianFilter, MitchellFilter, TentFilter
from sunlit.scene.errors import SceneError, SceneWarning
from sunlit.scene.lights import AreaLight
from sunlit.scene.materials import Diffuse, Kiss
from sunlit.scene.scene import Scene
from sunlit.scene.shapes import Mesh
from sunlit.scene.transforms import look_at, rotate, scale, translate

__all__ = [
    "AreaLight",
    "BoxFilter",
    "Camera",
    "DeviceError",
    "Diffuse",
    "GaussianFilter",
    "Kiss",
    "Mesh",
    "MitchellFilter",
    "Progress",
    "Renderer",
    "Result",
    "Scene",
    "SceneError",
    "SceneWarning",
    "Stats",
    "TentFilter",
    "load",
    "look_at",
    "render",
    "rotate",
    "scale",
    "translate",
]
