"""Materials, textures and lights that are declared outside the package."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

import sunlit
from sunlit import (
    Camera,
    Diffuse,
    Environment,
    ImageTexture,
    Material,
    PointLight,
    Scene,
    SceneError,
    look_at,
    translate,
)
from sunlit.compiler.source import CompileError
from sunlit.kernels.lights.punctual import sample_point
from sunlit.kernels.lights.samples import LightSample, Receiver
from sunlit.kernels.materials import lobes
from sunlit.kernels.materials.classic import lambert_lobes
from sunlit.kernels.materials.lobes import NO_LOBES, Lobes
from sunlit.kernels.maths.vectors import Vec3, Vec4
from sunlit.kernels.recipes import recipe
from sunlit.pack.world import pack_scene
from sunlit.scene.inputs import color_input, direction_input, number_input, position_input
from sunlit.scene.lights import Light, strength_input
from support.outsiders import Dipole, Sequins, Stripes
from support.scenes import floor, picture


def from_above(x=0):
    return Camera(
        look_at((x, 1, 0), (x, 0, 0)), width=2, height=2, ortho_width=2, filter=sunlit.BoxFilter()
    )


def under_a_white_sky(material):
    ground = floor(material, 1).moved(translate((100, 0, 0)))
    return Scene([ground], from_above(100), environment=Environment(1))


CLOTH = Stripes((0.8, 0.2, 0.1), (0.1, 0.3, 0.6))
COVER = ImageTexture(np.float32([[0.5], [0.25]]), nearest=True)
SEQUINS = under_a_white_sky(Sequins(CLOTH, COVER))


def test_a_new_material_with_textured_inputs(device):
    result = sunlit.render(SEQUINS, device=device, spp=1024, passes="albedo")
    cloth = np.array([CLOTH.second, CLOTH.first])
    expected = [cover + (1 - cover) * cloth for cover in (0.5, 0.25)]
    np.testing.assert_allclose(result.rgb, expected, atol=0.005)
    np.testing.assert_allclose(result.passes["albedo"], expected, atol=1e-5)


def test_a_new_material_resumes_from_a_checkpoint(device):
    picture(SEQUINS, device, spp=16, checkpoint="frame.ckpt")
    resumed = sunlit.render(SEQUINS, device=device, spp=48, checkpoint="frame.ckpt")
    assert resumed.stats.paths == 4 * 32
    np.testing.assert_allclose(resumed.rgb, picture(SEQUINS, device, spp=48), rtol=1e-5)
    with pytest.raises(SceneError, match="another render"):
        picture(under_a_white_sky(Sequins(CLOTH, 0.3)), device, checkpoint="frame.ckpt")


def test_a_new_light_beside_an_old_one(device):
    lights = [Dipole((0, 2, 0), (0, 1, 0), (3, 0, 0)), PointLight((0, 2, 0), (0, 3, 0))]
    view = replace(from_above(2), ortho_width=1e-3)
    rgb = picture(Scene([floor(Diffuse(1))], view, lights), device, spp=1024).mean(axis=(0, 1))
    plain = 3 * np.sqrt(0.5) / 8 / np.pi
    np.testing.assert_allclose(rgb, [plain / 2, plain, 0], rtol=0.01)


@pytest.mark.parametrize(
    ("material", "flags"),
    [
        (Diffuse(), set()),
        (Sequins(), {lobes.DELTA}),
        (Sequins(cover=0), set()),
        (sunlit.Principled(), {lobes.GLOSSY}),
        (sunlit.Kiss(anisotropy=0.5), {lobes.GLOSSY, lobes.DISNEY, lobes.ANISOTROPIC}),
        (sunlit.RoughMetal(), {lobes.BOUNDARIES}),
    ],
)
def test_a_scene_compiles_only_the_lobes_that_it_can_have(material, flags):
    assert pack_scene(under_a_white_sky(material)).flags & {*lobes.FLAGS.values()} == flags


@dataclass(frozen=True)
class Unfinished(Material):
    color: object = color_input(0.5)


def test_a_material_without_a_recipe_is_an_error():
    with pytest.raises(SceneError, match="Unfinished has no recipe"):
        sunlit.Renderer(under_a_white_sky(Unfinished()))


@dataclass(frozen=True)
class Chalk(Diffuse):
    albedo: object = color_input(0.9)


@dataclass(frozen=True)
class Dusty(Diffuse):
    dust: object = number_input(0.5)


class Costume(Sequins):
    pass


def test_a_subclass_that_adds_no_input_is_a_preset():
    np.testing.assert_allclose(picture(under_a_white_sky(Chalk()), "cpu"), 0.9, atol=0.01)
    sunlit.render(under_a_white_sky(Costume(0.2)), spp=1, checkpoint="a.ckpt")
    sunlit.render(under_a_white_sky(Sequins(0.2)), spp=2, checkpoint="a.ckpt")
    with pytest.raises(SceneError, match="differ"):
        sunlit.render(under_a_white_sky(Costume(0.3)), spp=3, checkpoint="a.ckpt")
    with pytest.raises(SceneError, match="Dusty has no recipe"):
        sunlit.Renderer(under_a_white_sky(Dusty()))


@dataclass(frozen=True)
class Compass(Material):
    axis: object = direction_input()


@recipe(Compass)
def compass(axis: Vec3) -> Lobes:
    return lambert_lobes(abs(axis))


@dataclass(frozen=True)
class Fathom(sunlit.Texture):
    depth: object = number_input(0.5)


@recipe(Fathom)
def fathom(depth: float) -> Vec4:
    return Vec4(depth, depth, depth, 1.0)


@pytest.mark.parametrize(
    ("material", "color"), [(Compass((0, 3, 4)), (0, 0.6, 0.8)), (Diffuse(Fathom(0.3)), 0.3)]
)
def test_an_input_may_have_any_form_and_name(material, color):
    found = picture(under_a_white_sky(material), "cpu").mean(axis=(0, 1))
    np.testing.assert_allclose(found, color, atol=0.01)


@dataclass(frozen=True, eq=False)
class Sconce(Light):
    position: object = position_input()
    up: object = strength_input(0.0)
    down: object = color_input(1.0)


@recipe(Sconce)
def sconce(receiver: Receiver, position: Vec3, up: Vec3, down: Vec3) -> LightSample:
    return sample_point(receiver, position, up if receiver.position.y > position.y else down)


def test_a_light_shines_by_any_of_its_colours():
    def under(light):
        return picture(Scene([floor()], from_above(), [light]), "cpu")

    np.testing.assert_allclose(under(Sconce((0, 2, 0))), under(PointLight((0, 2, 0))), rtol=1e-5)
    with pytest.raises(SceneError, match="down of a Sconce cannot be a texture"):
        Sconce((0, 2, 0), down=CLOTH)


GAIN = 0.5


def test_a_closure_is_not_taken_for_the_global_of_its_name():
    GAIN = 0.25  # noqa: N806

    class Enclosed(Material):
        pass

    @recipe(Enclosed)
    def enclosed() -> Lobes:
        return lambert_lobes(Vec3(GAIN, GAIN, GAIN))

    with pytest.raises(CompileError, match="no closures"):
        sunlit.Renderer(under_a_white_sky(Enclosed()))


def forgetful() -> Lobes:
    return NO_LOBES


def mistyped(color: float) -> Lobes:
    return NO_LOBES


def greedy(color: Vec3, gloss: float) -> Lobes:
    return NO_LOBES


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (forgetful, "must take color: Vec3"),
        (mistyped, "must take color: Vec3"),
        (greedy, "takes gloss"),
    ],
)
def test_a_recipe_takes_just_the_declared_inputs(function, message):
    with pytest.raises(TypeError, match=message):
        recipe(Unfinished)(function)


@pytest.mark.parametrize("integrator", ["path_mis", "path_mats", "path_ems"])
def test_a_coat_dims_the_light_that_a_glow_gives(integrator):
    def brightness(coat):
        ball = sunlit.Sphere((0, 3, 0), 1.5, Diffuse(0), sunlit.AreaLight(coat=coat))
        scene = Scene(
            [floor(), ball], replace(from_above(), ortho_width=1e-3), integrator=integrator
        )
        return picture(scene, spp=8192).mean()

    # A sphere shows each cosine in proportion to itself, and Schlick's weight then averages 1/21.
    assert brightness(0.5) / brightness(1e-9) == pytest.approx(
        1 - 0.5 * (0.04 + 0.96 / 21), abs=0.003
    )
