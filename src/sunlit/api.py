"""The public names, which the package offers as its own."""

from sunlit.checking.report import Report, check
from sunlit.devices.base import DeviceError
from sunlit.errors import SceneError, SceneWarning, ShaderError
from sunlit.formats import load, load_animation
from sunlit.formats.grids import load_volume
from sunlit.formats.poses import load_cameras
from sunlit.formats.pyvista_adapter import from_pyvista
from sunlit.formats.subjects import as_scene
from sunlit.formats.trimesh_adapter import from_trimesh
from sunlit.formats.wireframes import Wireframe
from sunlit.jobs.animation.interface import camera_path, render_animation, render_frames, turntable
from sunlit.jobs.animation.runner import Footage
from sunlit.pack.displacement import displaced
from sunlit.pack.images import TextureBudget
from sunlit.rendering.exposure import Progress
from sunlit.rendering.renderer import Renderer, render
from sunlit.rendering.result import Result, Stats
from sunlit.scene.animation import Animation
from sunlit.scene.arrows import Arrows
from sunlit.scene.camera import (
    BoxFilter,
    Camera,
    GaussianFilter,
    LanczosFilter,
    MitchellFilter,
    TentFilter,
)
from sunlit.scene.colormaps import colormap
from sunlit.scene.hair import Hair
from sunlit.scene.lights import AreaLight, Environment, PointLight, SpotLight, SunLight
from sunlit.scene.lines import Lines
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
    Substrate,
    ThinGlass,
    Translucent,
    Uber,
    Unlit,
)
from sunlit.scene.media import Medium, Volume
from sunlit.scene.patterns import Coordinates, Dots, Mapped, Noise
from sunlit.scene.primitives import Box, Cylinder, Disk, Rectangle
from sunlit.scene.scene import Scene
from sunlit.scene.shapes import Curves, Mesh, PointCloud, Polyhedron, Sphere
from sunlit.scene.sky import Sky
from sunlit.scene.spectra import blackbody
from sunlit.scene.staging import stage
from sunlit.scene.surfaces import Surface
from sunlit.scene.textures import (
    Absolute,
    Add,
    Channel,
    Checker,
    ImageTexture,
    Mix,
    Multiply,
    Power,
    Projected,
    Ramp,
    Texture,
    UvTransform,
    VertexColor,
)
from sunlit.scene.transforms import look_at, rotate, scale, translate
from sunlit.shaders import material, texture
from sunlit.shaders.procedural import (
    Adjusted,
    Bricks,
    FractalNoise,
    Gradient,
    Triplanar,
    Voronoi,
    Waves,
)
from sunlit.shading import Point, Vec2, Vec3, Vec4
from sunlit.viewer.handle import Viewer, view

__all__ = [
    "Absolute",
    "Add",
    "Adjusted",
    "Animation",
    "AreaLight",
    "Arrows",
    "Blend",
    "Box",
    "BoxFilter",
    "Bricks",
    "Camera",
    "Channel",
    "Checker",
    "CoatedMetal",
    "Coordinates",
    "Curves",
    "Cylinder",
    "DeviceError",
    "Diffuse",
    "Disk",
    "Disney",
    "Dots",
    "Environment",
    "Footage",
    "FractalNoise",
    "GaussianFilter",
    "Glass",
    "Gradient",
    "Hair",
    "ImageTexture",
    "Kiss",
    "LanczosFilter",
    "Lines",
    "Mapped",
    "Material",
    "Medium",
    "Mesh",
    "Metal",
    "Mirror",
    "MitchellFilter",
    "Mix",
    "Multiply",
    "Noise",
    "Phong",
    "Plastic",
    "Point",
    "PointCloud",
    "PointLight",
    "Polyhedron",
    "Power",
    "Principled",
    "Progress",
    "Projected",
    "Ramp",
    "Rectangle",
    "Renderer",
    "Report",
    "Result",
    "RoughGlass",
    "RoughMetal",
    "RoughPlastic",
    "Scene",
    "SceneError",
    "SceneWarning",
    "ShaderError",
    "ShadowCatcher",
    "Sky",
    "Sphere",
    "SpotLight",
    "Stats",
    "Substrate",
    "SunLight",
    "Surface",
    "TentFilter",
    "Texture",
    "TextureBudget",
    "ThinGlass",
    "Translucent",
    "Triplanar",
    "Uber",
    "Unlit",
    "UvTransform",
    "Vec2",
    "Vec3",
    "Vec4",
    "VertexColor",
    "Viewer",
    "Volume",
    "Voronoi",
    "Waves",
    "Wireframe",
    "as_scene",
    "blackbody",
    "camera_path",
    "check",
    "colormap",
    "displaced",
    "from_pyvista",
    "from_trimesh",
    "load",
    "load_animation",
    "load_cameras",
    "load_volume",
    "look_at",
    "material",
    "render",
    "render_animation",
    "render_frames",
    "rotate",
    "scale",
    "stage",
    "texture",
    "translate",
    "turntable",
    "view",
]
