"""The public names, which the package offers as its own."""

from sunlit.devices.base import DeviceError
from sunlit.errors import SceneError, SceneWarning
from sunlit.formats import load
from sunlit.formats.trimesh_adapter import from_trimesh
from sunlit.pack.images import TextureBudget
from sunlit.rendering.progressive import Progress
from sunlit.rendering.renderer import Renderer, render
from sunlit.rendering.result import Result, Stats
from sunlit.scene.camera import BoxFilter, Camera, GaussianFilter, MitchellFilter, TentFilter
from sunlit.scene.lights import AreaLight, Environment, PointLight, SpotLight, SunLight
from sunlit.scene.materials import (
    Blend,
    CoatedMetal,
    Diffuse,
    Disney,
    Glass,
    Kiss,
    Material,
    Metal,
    Mirror,
    Phong,
    Plastic,
    Principled,
    RoughGlass,
    RoughMetal,
    RoughPlastic,
    ShadowCatcher,
    ThinGlass,
    Translucent,
    Unlit,
)
from sunlit.scene.scene import Scene
from sunlit.scene.shapes import Mesh, PointCloud, Polyhedron, Sphere
from sunlit.scene.textures import (
    Channel,
    Checker,
    ImageTexture,
    Mix,
    Multiply,
    Projected,
    Ramp,
    Texture,
    UvTransform,
    VertexColor,
)
from sunlit.scene.transforms import look_at, rotate, scale, translate

__all__ = [
    "AreaLight",
    "Blend",
    "BoxFilter",
    "Camera",
    "Channel",
    "Checker",
    "CoatedMetal",
    "DeviceError",
    "Diffuse",
    "Disney",
    "Environment",
    "GaussianFilter",
    "Glass",
    "ImageTexture",
    "Kiss",
    "Material",
    "Mesh",
    "Metal",
    "Mirror",
    "MitchellFilter",
    "Mix",
    "Multiply",
    "Phong",
    "Plastic",
    "PointCloud",
    "PointLight",
    "Polyhedron",
    "Principled",
    "Progress",
    "Projected",
    "Ramp",
    "Renderer",
    "Result",
    "RoughGlass",
    "RoughMetal",
    "RoughPlastic",
    "Scene",
    "SceneError",
    "SceneWarning",
    "ShadowCatcher",
    "Sphere",
    "SpotLight",
    "Stats",
    "SunLight",
    "TentFilter",
    "Texture",
    "TextureBudget",
    "ThinGlass",
    "Translucent",
    "Unlit",
    "UvTransform",
    "VertexColor",
    "from_trimesh",
    "load",
    "look_at",
    "render",
    "rotate",
    "scale",
    "translate",
]
