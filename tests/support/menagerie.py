"""A few small scenes that between them turn on every flag of the kernels.

A new flag needs something here that turns it on, in view of the camera. Each scene has a theme,
since a compile takes far longer for one kernel that has everything.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pytest

import sunlit as s
from sunlit import Diffuse, ImageTexture, Principled, Scene, Sphere, rotate, scale, translate
from sunlit.pack import images
from sunlit.shading import Color, diffuse, lobe, noise
from support.scenes import FACE_UP, camera, floor, lamp
from support.schooling import hurry
from tools.shapes import cube, quad, sphere

SIZE = 32, 24
_TEXELS = np.random.default_rng(0).random((6, 5, 3), np.float32)
_IMAGE = ImageTexture(_TEXELS)
_NORMALS = ImageTexture(0.3 * _TEXELS + np.float32([0.35, 0.35, 0.7]), colorspace="linear")
_PLAIN_KINDS = (
    *(s.CoatedMetal, s.Kiss, s.Metal, s.Plastic, s.RoughMetal, s.Translucent, s.Uber),
)  # fmt: skip


class Exhibit(NamedTuple):
    scene: Callable[[], Scene]
    cpus: tuple[str, ...] = ("cpu",)
    learns: bool = False
    passes: tuple[str, ...] = ()
    has_vast_textures: bool = False


def _from_above(**fields):
    return camera((0, 6, 4), fov=50, size=SIZE, **fields)


def _spots(count):
    """Centres on a square grid above the floor, and the room around each."""
    side = int(np.ceil(np.sqrt(count)))
    steps = (np.arange(side) + 0.5) / side * 4.4 - 2.2
    room = 1.8 / side
    return [((x, 1.1 * room, z), room) for z in steps for x in steps][:count]


def _balls(*materials):
    pairs = zip(materials, _spots(len(materials)), strict=True)
    return [Sphere(centre, room, material) for material, (centre, room) in pairs]


def _arranged(*shapes):
    """Each is made to fit the cube from -1 to 1."""
    pairs = zip(shapes, _spots(len(shapes)), strict=True)
    return [shape.moved(translate(centre) @ scale(room)) for shape, (centre, room) in pairs]


def _dull(outgoing, incoming, color):
    return 0.1 * color * incoming.z


def _grazing(outgoing, incoming, color):
    return 0.1 * color * (1 - outgoing.z)


@s.material
def felt(at: s.Point, color: Color = 0.7):
    matte = diffuse(0.3 + 0.1 * noise(at.position))
    return matte + lobe(_dull, color=color) + lobe(_grazing, color=color)


def plain():
    """The least that is worth a render."""
    objects = [
        floor(),
        sphere(4, material=s.Kiss(), to_world=translate((0, 1, 0))),
        lamp((0, 5, 0), 40),
    ]
    return Scene(objects, _from_above(), environment=None)


def lobes():
    """Every kind of material that the other scenes lack."""
    cloth = {"sheen_color": 0.5, "diffuse_transmission": 0.3}
    coat = {"clearcoat": 1, "clearcoat_roughness": 0.4, "clearcoat_normal_map": _NORMALS}
    balls = _balls(
        Principled(roughness=0.5, anisotropy=0.5, anisotropy_rotation=0.2, **cloth, **coat),
        Principled(roughness=0.5, transmission=0.5, iridescence=1),
        s.Disney(metallic=0.3, transmission=0.5, sheen=0.5, flatness=0.5, roughness=0.6),
        s.RoughGlass(0.6, distribution="ggx"),
        s.RoughPlastic(0.5, 0.6),
        s.Substrate(roughness=0.6),
        s.Phong(specular=0.5, exponent=5),
        s.Unlit((0.2, 0.5, 0.1)),
        felt(),
        *(kind() for kind in _PLAIN_KINDS),
    )
    objects = [floor(), *balls, lamp((0, 7, 0), 10, 2)]
    return Scene(objects, _from_above(), environment=None, integrator="path_mis")


def textures():
    """Every kind of texture."""
    waves = s.Ramp(s.Waves(), stops=((0, (1, 0, 0)), (0.5, (0, 1, 0)), (1, (0, 0, 1))))
    patterns = (
        s.Absolute(s.Add(s.Dots(), -0.3)),
        s.Power(s.Multiply(_IMAGE, s.Gradient()), 0.5),
        s.UvTransform(replace(_IMAGE, wrap="clamp", nearest=True), 3, 20),
        s.Projected(_IMAGE, (1, 0, 0, 0), (0, 0, 1, 0)),
        s.Mapped(_IMAGE, s.Coordinates("spherical")),
        s.Adjusted(s.Triplanar(_IMAGE), hue=0.2),
        s.Mix(s.Bricks(), s.Voronoi(), s.FractalNoise(octaves=2)),
        s.Mapped(_IMAGE, s.Coordinates("equal_area")),
        waves,
    )
    objects = [floor(), *_balls(*map(Diffuse, patterns))]
    return Scene(objects, _from_above(), environment=s.Environment(_IMAGE))


def pages():
    """A texture that does not fit its budget."""
    image = ImageTexture(np.random.default_rng(2).integers(0, 256, (500, 400, 3), np.uint8))
    objects = [floor(Diffuse(image)), Sphere((0, 1, 0), material=Diffuse(image))]
    return Scene(objects, _from_above(), environment=s.Environment(1))


def lamps():
    """Every kind of light, and every way to put a texture on a surface."""
    solid = s.Checker(0.1, 0.9, 0.4, s.Coordinates("object"))
    ball = sphere(4)
    shapes = _arranged(
        replace(ball, material=Diffuse(s.Mix(solid, _IMAGE, s.Noise(octaves=2)))),
        replace(ball, material=Diffuse(height_map=_IMAGE, height_scale=0.1, bump_shadows="soft")),
        replace(ball, material=s.Blend(Diffuse(_IMAGE), Diffuse(normal_map=_NORMALS), 0.4)),
        replace(ball, colors=s.colormap(ball.positions[:, 0]), material=Diffuse(s.VertexColor())),
        quad(material=Diffuse(0.8, back=Diffuse(0.2)), to_world=rotate((0, 1, 0), 150)),
        quad(light=s.AreaLight(_IMAGE, coat=1), to_world=FACE_UP),
        quad(light=s.AreaLight(2, beam=s.Channel(s.Coordinates(), "b"))),
        quad(light=s.AreaLight(2, tangible=False)),
        Sphere(light=s.AreaLight(1)),
    )
    lights = [
        s.PointLight((2, 3, 1), 4, pattern=s.Checker(0, 1, 0.3)),
        s.PointLight((-1, 2, 2), 3, radius=0.3),
        s.SpotLight((-2, 3, 0), (1, -2, 0), 9, 10, 40, falloff="smooth"),
        s.SunLight((1, -2, -1), 1, angle=10),
    ]
    window = [(-3, 8, -3), (3, 8, -3), (3, 8, 3), (-3, 8, 3)]
    sky = s.Environment(_IMAGE, portals=[window])
    return Scene([floor(), *shapes], _from_above(), lights, environment=sky)


def shapes():
    """Every kind of geometry, and every way to hide it, on a ground that catches shadows."""
    ball = sphere(4)
    turns = np.linspace(0, 9, 12)
    helix = np.column_stack([np.cos(turns), turns / 4.5 - 1, np.sin(turns)]) * 0.7
    planes = np.column_stack([np.vstack([np.eye(3), -np.eye(3)]), np.full(6, -0.3)])
    planes[:, 3] -= planes[:, :3] @ (2.6, 0.4, 0)
    things = _arranged(
        replace(ball, motion=translate((0.4, 0, 0))),
        replace(ball, material=Diffuse(0.8, opacity=0.5)),
        replace(ball, material=Diffuse(visible=False)),
        replace(ball, material=Diffuse(camera_only=True)),
        Sphere(material=Diffuse(casts_shadow=False), motion=translate((0, 0.3, 0))),
        cube(material=Diffuse(one_sided=True), inward=True),
        cube(gap=0.01),
        s.Curves(helix, 0.25, material=s.Hair(melanin=0.3)),
        s.Curves(helix, 0.2, motion=translate((0, 0, 0.3))),
    )
    rug = quad(to_world=translate((-2.7, 0.1, 0)) @ FACE_UP @ scale(0.6))
    stack = rug, replace(rug, material=Diffuse(0.2, opacity=0.5), light=s.AreaLight(1))
    objects = [floor(s.ShadowCatcher()), *things, *stack, s.Polyhedron(planes)]
    eye = _from_above(aperture_radius=0.05, focus_distance=7)
    eye = replace(eye, motion=translate((0.1, 0, 0)) @ eye.to_world)
    return Scene(objects, eye, [s.SunLight((1, -2, -1))], environment=s.Environment(0.3))


def glass():
    """Caustics, panes and the view from inside a solid, with so few faces that they are a list."""
    eye = _from_above()
    things = _arranged(
        Sphere(material=s.Glass()),
        Sphere(material=s.Mirror()),
        quad(material=s.ThinGlass(), to_world=FACE_UP),
        quad(material=Principled(transmission=1, thin_walled=True, roughness=0.1)),
    )
    bubble = Sphere(eye.to_world[:3, 3], 0.5, s.Glass(1.1))
    lights = [s.PointLight((1, 4, -1), 30)]
    return Scene([floor(s.ShadowCatcher()), *things, bubble], eye, lights, environment=None)


def media():
    """Haze, smoke and flesh."""
    density = np.random.default_rng(1).random((9, 8, 7), np.float32) ** 2
    smoke = s.Medium(0.5, 3, 0.3, emission=0.2)
    place = translate((-2, 0.1, -2)) @ scale(1.8)
    wax = Principled(0.5, subsurface=1, subsurface_radius=0.8)
    juice = s.Medium((0.2, 0.5, 1), 1)
    objects = [
        floor(),
        s.Volume(density, smoke, place),
        Sphere((1.1, 1, -1.1), 0.9, wax),
        Sphere((-1.1, 1, 1.1), 0.9, s.RoughGlass(0.6), interior=juice, exterior=s.Medium(0.01)),
    ]
    lights = [s.PointLight((1, 3, 1), 20), s.PointLight((1.1, 1, -1.1), 2)]
    haze = s.Medium(scattering=0.03)
    return Scene(objects, _from_above(), lights, environment=None, medium=haze, regularization=0.1)


EXHIBITS = {
    "plain": Exhibit(plain),
    "lobes": Exhibit(lobes),
    "textures": Exhibit(textures),
    "pages": Exhibit(pages, has_vast_textures=True),
    "lamps": Exhibit(lamps),
    "shapes": Exhibit(shapes, cpus=("cpu", "cpu:bvh")),
    "glass": Exhibit(glass, learns=True, passes=("normal",)),
    "media": Exhibit(media),
}


def render(name, device, **settings):
    exhibit = EXHIBITS[name]
    with pytest.MonkeyPatch.context() as monkeypatch:
        hurry(monkeypatch)
        if exhibit.has_vast_textures:
            monkeypatch.setattr(images, "_VAST", 0)
            settings["textures"] = s.TextureBudget(0.6)
        spp = 40 if exhibit.learns else 8
        return s.render(exhibit.scene(), device=device, spp=spp, passes=exhibit.passes, **settings)
