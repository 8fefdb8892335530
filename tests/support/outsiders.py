"""A material, a texture and a light from outside the package: each a dataclass and a recipe."""

from dataclasses import dataclass, replace

from sunlit import Material, Texture
from sunlit.compiler.language import floor
from sunlit.kernels.geometry.attributes import TexturePoint
from sunlit.kernels.lights.punctual import sample_point
from sunlit.kernels.lights.samples import LightSample, Receiver
from sunlit.kernels.materials.classic import lambert_lobes
from sunlit.kernels.materials.lobes import DeltaLobe, Lobes
from sunlit.kernels.maths.vectors import ZERO, Vec3, Vec4, dot, normalize, splat
from sunlit.kernels.recipes import recipe
from sunlit.kernels.textures.operations import scene_position
from sunlit.kernels.textures.records import Textures
from sunlit.scene.inputs import color_input, direction_input, number_input, position_input
from sunlit.scene.lights import Light, strength_input


@dataclass(frozen=True)
class Sequins(Material):
    """Matte cloth, a share of which is covered with little mirrors."""

    cloth: object = color_input(0.5)
    cover: object = number_input(0.25)


@recipe(Sequins)
def sequins(cloth: Vec3, cover: float) -> Lobes:
    matte = lambert_lobes(cloth * (1.0 - cover))
    mirrors = DeltaLobe(cover, splat(cover), ZERO, 1.0)
    return replace(matte, delta=mirrors, albedo=matte.albedo + cover)


@dataclass(frozen=True, eq=False)
class Stripes(Texture):
    """Bands across X, of which `first` starts at 0."""

    first: object = color_input(0.0)
    second: object = color_input(1.0)
    width: object = number_input(1.0, 1e-6, 1e6)


@recipe(Stripes)
def stripes(textures: Textures, at: TexturePoint, first: Vec4, second: Vec4, width: float) -> Vec4:
    band = int(floor(scene_position(textures, at).x / width))
    return first if band & 1 == 0 else second


@dataclass(frozen=True, eq=False)
class Dipole(Light):
    """Shines both ways along `axis`."""

    position: object = position_input()
    axis: object = direction_input()
    intensity: object = strength_input(1.0)


@recipe(Dipole)
def dipole(receiver: Receiver, position: Vec3, axis: Vec3, intensity: Vec3) -> LightSample:
    cosine = dot(normalize(receiver.position - position), axis)
    return sample_point(receiver, position, intensity * cosine**2)
