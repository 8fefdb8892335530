"""Automatic framing, light and ground go by what is seen."""

from dataclasses import replace

import numpy as np
import OpenImageIO
import pytest

from sunlit import (
    AreaLight,
    Box,
    Channel,
    Diffuse,
    ImageTexture,
    Medium,
    Mesh,
    Multiply,
    PointLight,
    Ramp,
    Scene,
    SpotLight,
    SunLight,
    TextureBudget,
    Volume,
    rotate,
    scale,
    translate,
)
from sunlit.formats.models import model_scene
from sunlit.rendering import prepared
from sunlit.rendering.checkpoints.looks import changes_to
from sunlit.rendering.prepared import PreparedScene
from sunlit.scene.framing import DEFAULT_CAMERA, Outline
from sunlit.scene.rigs import rig
from sunlit.scene.staging import stage
from support.scenes import FACE_DOWN, joined, lamp
from support.staging import (
    DOME,
    FAR,
    HIDDEN,
    ONE_SIDED,
    assert_staged_alike,
    each_of,
    ground_level,
    placed,
    places,
)
from tools.shapes import cube, quad, sphere


@places
@each_of("hidden", HIDDEN)
def test_hidden_things_change_nothing(hidden, place):
    model = placed([cube()], place)
    assert_staged_alike([*placed([hidden], place @ FAR), *model], model)


def test_vertices_of_no_real_face_change_nothing():
    model = sphere(8)
    count = len(model.positions)
    positions = [*model.positions, (30, -9, 0), (0, 50, 0), (0, 0, 9)]
    triangles = [*model.triangles, (0, count, count), (count + 1,) * 3]
    assert_staged_alike([Mesh(positions, triangles)], [model])


@pytest.mark.parametrize("turn", [FACE_DOWN, rotate((0, 1, 0), 180), rotate((0, 1, 0), -90)])
def test_a_sheet_that_is_turned_away_is_left_out_or_seen_from_its_front(turn):
    sheet = quad(material=ONE_SIDED, to_world=turn @ translate((0, 0, -3)) @ scale(30))
    framed = Outline([cube(), sheet]).frame(DEFAULT_CAMERA)
    np.testing.assert_array_equal(framed.to_world, Outline([cube()]).frame(DEFAULT_CAMERA).to_world)
    outline = Outline([sheet])
    toward = outline.frame(DEFAULT_CAMERA).to_world[:3, 3] - outline.centre
    assert toward @ turn[:3, 2] > 0.3 * np.linalg.norm(toward)


def orbit_of(objects, count, elevation=18):
    return [each.to_world for each in Outline(objects).orbit(DEFAULT_CAMERA, count, elevation)]


SHEETS = {
    "from behind": quad(material=ONE_SIDED, to_world=rotate((0, 1, 0), 180) @ scale(9)),
    "from the left": quad(material=ONE_SIDED, to_world=rotate((0, 1, 0), -90) @ scale(9)),
    "edge on": quad(to_world=rotate((0, 1, 0), 115) @ scale(9)),
}


@each_of("sheet", SHEETS)
@pytest.mark.parametrize("others", [[], [DOME]], ids=["alone", "in a dome"])
def test_an_orbit_shows_all_of_a_sheet_that_it_sees_above_the_ground(sheet, others):
    objects = [cube(), sheet, *others]
    assert Outline(objects).radius == pytest.approx(3**0.5)
    assert ground_level(objects) == pytest.approx(-9, abs=1e-3)
    corners = joined(sheet).positions
    seen = np.array([(corners - each[:3, 3]) @ each[:3, :3] for each in orbit_of(objects, 4)])
    filled = np.abs(seen[..., :2] / seen[..., 2:]) / DEFAULT_CAMERA.half_size()
    assert filled.max() == pytest.approx(1 / 1.12)  # The margin.


def test_an_orbit_leaves_out_a_sheet_that_it_never_sees():
    ceiling = quad(material=ONE_SIDED, to_world=translate((0, 3, 0)) @ FACE_DOWN @ scale(30))
    assert_staged_alike([cube(), ceiling], [cube()])
    from_below = orbit_of([joined(cube(), ceiling)], 3, -20)
    np.testing.assert_allclose(orbit_of([cube(), ceiling], 3, -20), from_below, atol=1e-4)
    np.testing.assert_allclose(orbit_of([cube(), SHEETS["from behind"]], 1), orbit_of([cube()], 1))


BRIGHT = AreaLight(5)
NO_LIGHTS = {
    "no intensity": ([], [PointLight((0, 3, 0), 0), SunLight((0, -1, 0), 0)]),
    "a shut spot": ([], [SpotLight((0, 3, 0), (0, -1, 0), outer_angle=0)]),
    "no radiance": ([quad(light=AreaLight(0))], []),
    "a black image": ([quad(light=AreaLight(Multiply(9, ImageTexture(np.zeros((2, 2))))))], []),
    **{
        name: ([replace(each, light=BRIGHT)], [])
        for name, each in HIDDEN.items()
        if isinstance(each, Mesh) and "lamp" not in name
    },
}


@pytest.mark.parametrize(("lamps", "lights"), NO_LIGHTS.values(), ids=NO_LIGHTS)
def test_lights_that_give_nothing_leave_the_studio_on(lamps, lights):
    assert stage(Scene([cube(), *lamps], lights=lights)).environment is rig("studio")
    dial = quad(light=AreaLight(0.5))
    assert stage(model_scene([dial, *lamps], lights=lights)).environment is rig("studio")
    for real in lamp((0, 3, 0)), lamp((0, 3, 0), visible=False):
        assert stage(model_scene([dial, *lamps, real], lights=lights)).environment is None


def image_file(name, *channels):
    OpenImageIO.ImageBuf(np.full((2, 2, len(channels)), channels, np.uint8)).write(name)
    return ImageTexture(name)


def prepare(*objects):
    return PreparedScene(Scene(objects), TextureBudget())


@pytest.mark.parametrize(("alpha", "right"), [(0, 1), (100, 1), (200, 41)])
def test_an_image_file_can_hide_an_object(alpha, right):
    mask = Ramp(Channel(image_file("a.png", 0, 0, 0, alpha), "a"), stops=((0.5, 0), (0.5, 1)))
    assert (
        prepare(cube(), quad(material=Diffuse(opacity=mask), to_world=FAR)).outline.upper[0]
        == right
    )


@pytest.mark.parametrize(
    ("red", "environment"), [(0, rig("studio")), (1, None)], ids=["black", "dim"]
)
def test_a_lamp_with_a_black_image_file_leaves_the_studio_on(red, environment):
    screen = quad(light=AreaLight(image_file("a.png", red, 0, 0)))
    assert prepare(cube(), screen).staged.environment is environment


def test_images_that_cannot_change_the_staging_are_read_only_to_be_packed(monkeypatch):
    monkeypatch.setattr(prepared, "read_pixels", pytest.fail)
    image = image_file("a.png", 9, 9, 9, 255)
    screen = quad(material=Diffuse(image, opacity=Channel(image, "a")), light=AreaLight(image))
    assert prepare(screen, cube(to_world=scale(3)), lamp((0, 2, 0))).outline.upper[0] == 3


def test_checkpoints_of_the_first_look_are_refused_only_where_staging_changed():
    def changes(*objects, **fields):
        scene = Scene([cube(), *objects], **fields)
        return [each.what for each in changes_to(PreparedScene(scene, TextureBudget()))]

    assert changes(ground=True) == changes(HIDDEN["hidden lamp"].moved(FAR), ground=True) == []
    assert "ground" in changes(HIDDEN["clear"].moved(FAR), ground=True)[0]
    assert "ground" in changes(cube(to_world=FAR @ scale(1e-4)), ground=True)[0]
    assert "no light" in changes(lights=[PointLight((0, 3, 0), 0)])[0]


def test_a_volume_is_framed_as_its_box():
    place = translate((5, 0, 0)) @ scale(3)
    smoke = Volume(np.ones((1, 1, 1)), Medium(1), place)
    assert_staged_alike(Scene(smoke).objects, [Box((0.5, 0.5, 0.5), to_world=place)])
