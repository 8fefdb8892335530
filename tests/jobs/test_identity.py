"""What a checkpoint is a picture of, without rendering."""

import dataclasses
import json
import os
import pickle
import shutil
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import OpenImageIO
import pytest

import sunlit
from sunlit import api
from sunlit.compiler.language import kernel
from sunlit.kernels import recipes
from sunlit.kernels.materials.classic import lambert_lobes
from sunlit.kernels.materials.lobes import Lobes
from sunlit.kernels.maths.vectors import Vec3
from sunlit.kernels.recipes import recipe
from sunlit.pack import image_files
from sunlit.rendering.checkpoints.content import Digests, fields_of
from sunlit.rendering.checkpoints.identity import Identity, identify
from sunlit.rendering.checkpoints.version1 import Version1Digests
from sunlit.rendering.prepared import PreparedScene
from sunlit.scene.inputs import color_input
from sunlit.scene.overrides import override
from support.keepsakes import CAMERA, FIXTURES, row_of, scenes, triangle
from tools.shapes import cube, quad

STORED = json.loads((FIXTURES / "identities.json").read_text())


def prepare(scene):
    return PreparedScene(scene, sunlit.TextureBudget())


def identity(scene):
    prepared = scene if isinstance(scene, PreparedScene) else prepare(scene)
    settings = override(prepared.scene, lambda: prepared.outline, width=8)
    return identify(prepared.subject, *settings)


def digests(value):
    current = Digests({})
    return current.of(value), Version1Digests(current).of(value)


def showing(material, **fields):
    return sunlit.Scene([triangle(material=material)], CAMERA, **fields)


@pytest.mark.parametrize("name", STORED)
def test_stored_identities_of_both_versions_still_hold(name):
    found = identity(scenes()[name])
    assert {str(version): parts for version, parts in found.parts.items()} == STORED[name]
    tinted_glass = ["the specular inputs of Principled glass"] if name == "materials" else []
    assert [each.what for each in found.changes if each.look == 2] == tinted_glass
    assert sum(each.look == 3 for each in found.changes) == (4 if name == "materials" else 0)


def defaults():
    classes = [each for each in vars(api).values() if hasattr(each, "tag")] + [sunlit.Scene]
    return {
        f"{getattr(cls, 'tag', 'Scene')}.{each.stored_name}": Digests({}).of(each.default).hex()[:8]
        for cls in classes
        for each in fields_of(cls)
        if each.default is not dataclasses.MISSING
    }


def test_no_default_or_stored_name_has_changed():
    """A default is not hashed, so another one would give an old identity to a new picture."""
    stored = json.loads((FIXTURES / "defaults.json").read_text())
    del stored["Scene.integrator"]  # An identity states it even at its default.
    assert stored.items() <= defaults().items()


def test_renaming_reordering_and_adding_fields_changes_nothing():
    @dataclass(frozen=True, eq=False)
    class Ball:
        __module__ = "sunlit.scene.shapes"
        tag = "Sphere"
        stored_names = {"size": "radius", "middle": "center"}  # noqa: RUF012

        size: float = 1.0
        material: object = sunlit.Diffuse()
        middle: object = (0, 0, 0)
        priority: int = 0
        tint: object = 1.0
        axis: object = (0, 1, 0)
        motion: object = field(default_factory=lambda: np.eye(4))
        interior: object = sunlit.Glass()

    expected = digests(sunlit.Sphere((1, 2, 3), 4))
    ball = Ball(4.0, middle=np.array([1.0, 2, 3]))
    assert digests(ball) == expected
    spelled = {"tint": (1.0,) * 3, "axis": np.array([0.0, 1, 0]), "interior": sunlit.Glass()}
    assert digests(replace(ball, **spelled)) == expected
    news = {"priority": 1, "tint": (1, 1, 0.5), "motion": sunlit.scale(2), "interior": None}
    for name, value in news.items():
        assert not {*digests(replace(ball, **{name: value}))} & {*expected}


def test_grey_is_one_number_or_three():
    assert Digests({}).of(0.25) == Digests({}).of((0.25, 0.25, 0.25))


@pytest.mark.parametrize("kind", [sunlit.Principled, sunlit.Kiss, sunlit.Phong, sunlit.RoughMetal])
def test_every_input_counts_by_its_name(kind):
    variants = [
        kind(**{name: low + (high - low) / 7}) for name, (low, high, _) in kind.ranges().items()
    ]
    assert len({digests(each)[0] for each in [kind(), *variants]}) == 1 + len(variants)


def test_sharing_labels_and_travel_do_not_count():
    mesh = triangle(material=sunlit.Diffuse(sunlit.ImageTexture(FIXTURES / "tiles.png")))
    shared = sunlit.Scene([mesh, mesh.moved(sunlit.translate((0, 0, 1)))])
    copied = [replace(each, positions=each.positions.tolist(), name="x") for each in shared.objects]
    assert identity(sunlit.Scene(copied)) == identity(shared)
    portable = prepare(shared)
    portable.make_portable()
    assert identity(pickle.loads(pickle.dumps(portable))) == identity(shared)


def test_automatic_light_counts_as_what_it_gives():
    lit = showing(sunlit.Diffuse(), lights=[sunlit.SunLight((0, 0, -1))])
    assert identity(lit).difference(identity(replace(lit, environment=None))) is None
    assert "lights" in identity(lit).difference(identity(replace(lit, environment="studio")))


def paint(name, pixel, display=None):
    image = OpenImageIO.ImageBuf(np.full((2, 2, len(pixel)), pixel, np.float32))
    if display:
        image.set_full(0, display, 0, display, 0, 1)
    assert image.write(name)
    return sunlit.ImageTexture(name)


USES = {
    "texture": lambda: showing(sunlit.Diffuse(sunlit.ImageTexture("a.1001.exr"))),
    "tiles": lambda: showing(sunlit.Diffuse(sunlit.ImageTexture("a.<UDIM>.exr"))),
    "environment": lambda: showing(sunlit.Diffuse(), environment=sunlit.Environment("a.1001.exr")),
}


@pytest.mark.parametrize("use", USES)
def test_images_count_as_they_were_when_they_were_packed(use):
    paint("a.1001.exr", [0.1] * 3)
    before = identity(USES[use]())
    prepared = prepare(USES[use]())
    paint("a.1001.exr", [0.9] * 3)
    assert identity(USES[use]()) != before
    paint("a.1002.exr", [0.9] * 3)
    Path("a.1001.exr").unlink()
    assert identity(prepared) == before


@pytest.mark.skipif(os.name == "nt", reason="it needs symbolic links")
def test_a_link_to_an_image_counts_as_the_image():
    first = paint("a.exr", [0.1] * 3)
    Path("link.exr").symlink_to("a.exr")
    shutil.copy("a.exr", "copy.exr")
    linked, copied = (
        sunlit.Scene(row_of(map(sunlit.Diffuse, [first, sunlit.ImageTexture(name)])))
        for name in ("link.exr", "copy.exr")
    )
    assert identity(linked) == identity(copied)


def test_an_image_that_changes_as_it_is_packed_gives_no_identity(monkeypatch):
    def read_late(source, read=image_files.read_pixels):
        paint("a.1001.exr", [0.9, 0.5, 0.3])
        return read(source)

    paint("a.1001.exr", [0.1] * 3)
    os.utime("a.1001.exr", (0, 0))
    monkeypatch.setattr(image_files, "read_pixels", read_late)
    prepared = prepare(USES["texture"]())
    with pytest.raises(sunlit.SceneError, match=r"a\.1001\.exr changed while it was being read"):
        identity(prepared)


@kernel
def matte(tint: Vec3) -> Lobes:
    return lambert_lobes(tint)


@kernel
def darker(tint: Vec3) -> Lobes:
    return lambert_lobes(tint * 0.5)


def test_a_users_material_counts_by_its_recipe_and_all_its_inputs(monkeypatch):
    monkeypatch.setattr(recipes, "_recipes", dict(recipes._recipes))

    def define(name, default, function):
        inputs = [("tint", object, color_input(default))]
        kind = dataclasses.make_dataclass(name, inputs, bases=(sunlit.Material,), frozen=True)
        recipe(kind)(function)
        return kind

    first = digests(define("Felt", 0.5, matte)())
    assert digests(define("Cloth", 0.1, matte)(0.5)) == first
    assert digests(define("Felt", 0.6, matte)()) != first
    assert digests(define("Felt", 0.5, darker)()) != first
    assert digests(define("Felt", 0.5, matte)(opacity=0.5)) != first


def grounded(speck):
    return sunlit.Scene([triangle(), sunlit.Sphere(speck, 1e-3)], CAMERA, ground=True)


UNDER = sunlit.translate((0, 0, -1))


def standing(solid):
    floor = quad(material=sunlit.Diffuse(one_sided=True), to_world=UNDER @ sunlit.scale(9))
    return sunlit.Scene([solid, floor], environment=sunlit.Environment(1))


def doubled(material):
    return sunlit.Scene([triangle(), dataclasses.replace(triangle(), material=material)], CAMERA)


def cloud(scale):
    return sunlit.Scene([triangle(), sunlit.PointCloud([[0, 0, 1]], 0.1, to_world=scale)], CAMERA)


@pytest.mark.parametrize(
    ("scene", "change"),
    [
        (lambda: showing(sunlit.Principled(sheen_color=0.5)), "sheen"),
        (lambda: showing(sunlit.Principled(sheen_color=sunlit.Checker())), "sheen"),
        (lambda: showing(sunlit.Kiss(sheen=1)), None),
        (lambda: showing(sunlit.Principled(transmission=1, specular=0.5)), "specular"),
        (lambda: showing(sunlit.Diffuse(paint("a.exr", [0.2, 0.2, 0.2, 0.5]))), "premultiplied"),
        (lambda: showing(sunlit.Diffuse(paint("a.exr", [0.2, 0.2, 0.2, 1]))), None),
        (lambda: showing(sunlit.Diffuse(paint("a.exr", [0.2] * 3, display=4))), "display window"),
        (lambda: cloud(np.diag([0.0, 0, 0, 1])), "point clouds"),
        (lambda: cloud(sunlit.scale(3)), None),
        (lambda: grounded([0, 1, 1]), None),
        (lambda: grounded([1e4, 1, 0]), "the ground"),
        (lambda: doubled(sunlit.Diffuse()), None),
        (lambda: sunlit.Scene([quad(), quad(material=sunlit.Diffuse(0.9))]), "decals"),
        (lambda: doubled(sunlit.Diffuse(one_sided=True)), "decals"),
        (lambda: standing(cube(material=sunlit.Diffuse(0.9, one_sided=True))), None),
        (lambda: standing(cube(material=sunlit.Diffuse(0.9), inward=True)), "decals"),  # A room.
        (lambda: standing(cube(material=sunlit.Diffuse(0.9), to_world=UNDER @ UNDER)), "decals"),
        (
            lambda: sunlit.Scene([cube(), cube(material=sunlit.Diffuse(0.9), to_world=UNDER)]),
            "decals",
        ),
        (
            lambda: sunlit.Scene([cube(), quad(material=sunlit.ShadowCatcher(), to_world=UNDER)]),
            None,
        ),
        (lambda: doubled(sunlit.Diffuse(opacity=0.5)), "lie on other faces"),
    ],
)
def test_an_older_look_fits_only_where_the_picture_is_the_same(scene, change):
    now = identity(scene())
    old = Identity({1: now.parts[1]}, 1, [])
    assert now.difference(now) is None
    for cause in old.difference(now), now.difference(old):
        assert (cause is None) if change is None else (change in cause)
