"""Edits, the camera's rig and their Python, with no server and no render."""

import dataclasses
import json
from dataclasses import replace

import numpy as np
import pytest

import sunlit
from sunlit import (
    AreaLight,
    Blend,
    Camera,
    Checker,
    Diffuse,
    Plastic,
    Scene,
    Sphere,
    look_at,
    rotate,
    scale,
    translate,
)
from sunlit.kernels.recipes import kinds_of
from sunlit.scene.framing import Outline
from sunlit.viewer.controls import Nest, controls_of, leaves
from sunlit.viewer.edits import Target
from sunlit.viewer.look import CAMERA, ENVIRONMENT, SURROUNDINGS, Basis, Display, Look
from sunlit.viewer.panels import panels
from sunlit.viewer.python import as_python
from sunlit.viewer.rig import likely_up, pivot_distance, point_at, resized
from support.viewing import HOSTILE

FRONT = Camera(look_at((1, 2, 6), (0, 0, 0)), width=64, height=48)
CAMERAS = {
    "plain": FRONT,
    "z up": replace(FRONT, to_world=look_at((1, -6, 2), (0, 0, 0), (0, 0, 1))),
    "upside down": replace(FRONT, to_world=look_at((1, -2, 6), (0, 0, 0), (0, -1, 0))),
    "mirrored": replace(FRONT, to_world=FRONT.to_world @ scale((-1, 1, 1))),
    "scaled": replace(FRONT, to_world=FRONT.to_world @ scale(3), shift=(0.1, 0.2)),
    "rolled": replace(FRONT, to_world=FRONT.to_world @ rotate((0, 0, 1), 8)),
    "orthographic": replace(FRONT, ortho_width=4, near=1, far=9),
    "moving": replace(FRONT, motion=translate((0.1, 0, 0)) @ FRONT.to_world),
}


@sunlit.texture
def bands(at: sunlit.Point, count: int = 3, kind: bool = False, shift: sunlit.Vec2 = (0, 0)):
    return (at.position.x + shift.x) * count % 1 if kind else 0.5


def look_of(scene, reach=6.4):
    return Look(Basis.of(scene), Display(), reach=reach)


def spot_of(camera, point):
    local = np.linalg.inv(camera.pose()) @ [*point, 1]
    across = local[:2] / (1 if camera.ortho_width else local[2])
    return 0.5 + across / (2 * np.array(camera.half_size())) + camera.shift


def described(thing):
    """Directions are normalised anew in each copy, which may change their last bit."""
    if isinstance(thing, np.ndarray):
        return thing.round(12).tolist()
    if isinstance(thing, tuple):
        return [*map(described, thing)]
    if dataclasses.is_dataclass(thing):
        return type(thing), [described(getattr(thing, f.name)) for f in dataclasses.fields(thing)]
    return thing


def assert_its_python_gives_it(look):
    names = {"scene": look.basis.catalogue.scene}
    exec(as_python(look, []), names)
    assert described(names["scene"]) == described(look.scene())


def another_value(control):
    if control.kind == "boolean":
        return not control.value
    if control.kind == "choice":
        return next(each for each in control.choices if each != control.value)
    middle = 0.63 * control.least + 0.37 * control.most
    if control.kind == "number":
        return round(middle) if control.is_whole else middle
    return [0.3, 0.4, 0.5]


@pytest.mark.parametrize("name", CAMERAS)
def test_the_scene_follows_the_hand(name):
    camera = CAMERAS[name]
    look = look_of(Scene(Sphere(), camera))
    assert_its_python_gives_it(look)
    camera = camera.at()
    axis = 0.5 + np.array(camera.shift)
    pivot = point_at(camera, axis, look.reach)
    near = point_at(camera, axis, look.reach - 1)
    beside = point_at(camera, axis + 0.1, look.reach)

    for move in (10, 0), (0, 10):
        turned = look.moved(*move, 0, 0, 0).camera()
        assert spot_of(turned, pivot) == pytest.approx(axis, abs=1e-4)
        step = spot_of(turned, near) - axis
        assert step @ move > 9.5 * np.linalg.norm(step) > 0
    panned = look.moved(0, 0, 0.2, -0.1, 0).camera()
    assert spot_of(panned, pivot) - axis == pytest.approx([0.2, -0.1], abs=1e-4)
    zoomed = look.moved(0, 0, 0, 0, np.log(2)).camera()
    assert spot_of(zoomed, beside) - axis == pytest.approx([0.2, 0.2], abs=1e-4)
    centred = look.centred(camera, axis + 0.1, look.reach).camera()
    assert spot_of(centred, beside) == pytest.approx(axis, abs=1e-4)

    moved = look.moved(40, 500, 0.1, 0.1, 0.3).moved(0, -30, 0, 0, 0)
    assert_its_python_gives_it(moved)
    assert described(moved.reset().camera()) == described(look.camera())


@pytest.mark.parametrize(
    ("eye", "up", "name"),
    [
        ((0, 2, 6), (0, 1, 0), "+Y"),
        ((0, 6, 3), (0, 1, 0), "+Y"),
        ((0, -2, 6), (0, 1, 0), "+Y"),
        ((0, -6, 2), (0, 0, 1), "+Z"),
        ((4, 4, 5), (0, 0, 1), "+Z"),
        ((2, 4, 5), (1, 0, 0), "+X"),
    ],
)
def test_the_up_axis_is_found(eye, up, name):
    assert likely_up(Camera(look_at(eye, (0, 0, 0), up))) == name


def test_a_camera_that_looks_straight_down_can_be_levelled_and_tilted():
    look = look_of(Scene(Sphere(), Camera(look_at((0, 5, 0), (0, 0, 0)))), 5)
    tilted = look.edited(CAMERA, ("up",), "+Y").moved(0, -30, 0, 0, 0).camera()
    assert tilted.to_world[:3, 3] == pytest.approx([0, 5 * np.cos(np.pi / 6), 2.5], abs=1e-4)


def test_the_pivot_is_an_objects_middle_or_what_is_near_in_a_room():
    depths = np.array([0, 0, 2, 2, 9, 9, 9], np.float32)
    assert pivot_distance(FRONT, Outline([Sphere()]), depths) == pytest.approx(41**0.5, abs=0.05)
    assert pivot_distance(FRONT, Outline([sunlit.Box(size=20)]), depths) == 2


@pytest.mark.parametrize("axis", "xy")
def test_a_sketch_has_the_pictures_own_view(axis):
    camera = replace(FRONT, width=1283, height=701, fov_axis=axis)
    assert resized(camera, 3000).half_size() == pytest.approx(camera.half_size())


@pytest.mark.parametrize(
    "environment", ["auto", "studio", sunlit.Sky(), sunlit.Environment(2, (1, 2, 3))]
)
def test_every_control_can_be_set_and_its_python_gives_the_same_scene(environment):
    kinds = [
        each for each in kinds_of(sunlit.Material) if each.__module__.startswith("sunlit.scene.")
    ]
    shared = Plastic(Checker(bands(), 0.1), name=HOSTILE)
    materials = [shared, shared, Blend(shared, Diffuse(name="twin")), Diffuse(name="twin")]
    stripes = sunlit.Ramp(bands(), stops=[(0, 0.1), (0.5, Checker()), (1, (1, 0, 0))])
    materials += [Diffuse(0.2 + sunlit.Triplanar(Checker()) * stripes)]
    materials += [kind() for kind in kinds] * (environment == "auto")
    objects = [Sphere(material=each, name="same") for each in materials]
    lights = []
    if environment != "auto":
        objects += [Sphere(light=AreaLight(3), name=name) for name in ("camera", "", "a (line 3)")]
        lights = [sunlit.SpotLight((0, 1, 0), (0, -1, 0), name="key"), sunlit.SunLight((0, -1, 0))]
    look = look_of(Scene(objects, FRONT, lights, environment))
    done = {(SURROUNDINGS, ("kind",)), (CAMERA, ("up",))}
    for index in range(len(objects) + len(lights)):
        groups = [
            each for groups in panels(replace(look, selected=index)).values() for each in groups
        ]
        json.dumps(groups, default=vars, allow_nan=False)
        for group in groups:
            for control in leaves(group.controls):
                if (group.target, control.path) not in done and control.path != ("inner_angle",):
                    value = control.checked(another_value(control))
                    look = look.edited(group.target, control.path, value)
                    done.add((group.target, control.path))
    scene = look.scene()
    assert scene.objects[0].material is scene.objects[1].material
    assert scene.objects[0].material.albedo.first.kind
    assert scene.environment.rotation != 0
    assert_its_python_gives_it(look)
    for kind in "sky", "even", "studio":
        other = look.edited(SURROUNDINGS, ("kind",), kind).edited(ENVIRONMENT, ("rotation",), 9.0)
        assert_its_python_gives_it(other)


def test_controls_follow_the_declared_inputs():
    found = {each.path: each for each in controls_of(Plastic(bands(), ior=1.4), {})}
    assert (found["ior",].low, found["ior",].high) == Plastic.ranges()["ior"][:2]
    assert isinstance(found["albedo",], Nest)
    count, kind, shift = found["albedo",].controls
    assert (count.is_whole, kind.kind, shift.kind) == (True, "boolean", "pair")


def test_formulas_ramps_and_projections_unfold_to_what_was_given_them():
    ramp = sunlit.Ramp(sunlit.Triplanar(Checker(), 2), stops=[(0, 0.1), (0.75, (1, 0, 0))])
    [formula, _] = controls_of(Diffuse(0.2 + Checker() * ramp), {})
    assert [each.note for each in formula.controls] == ["Checker", "Ramp"]
    source, *stops = formula.controls[1].controls
    assert [(each.label, each.value) for each in stops] == [
        ("At 0", (0.1, 0.1, 0.1)),
        ("At 0.75", (1, 0, 0)),
    ]
    assert [each.label for each in source.controls] == ["Source", "Size", "Blend", "Coordinates"]


@pytest.mark.parametrize(
    ("texture", "name", "span"),
    [
        (sunlit.Adjusted(0), "hue", (-360, 360)),
        (sunlit.Adjusted(0), "gamma", (0.01, 4)),
        (sunlit.Adjusted(0), "brightness", (-1, 1)),
        (sunlit.Voronoi(), "seed", (0, 20)),
    ],
)
def test_a_slider_covers_the_useful_values(texture, name, span):
    [control] = (each for each in controls_of(texture, {}) if each.path == (name,))
    assert (control.least, control.most) == span


def test_a_shape_with_no_surface_offers_no_material():
    look = look_of(Scene(Sphere(interior=sunlit.Medium(scattering=1)), FRONT))
    assert not any(each.controls for each in panels(replace(look, selected=0))["selection"])


def test_a_graph_that_shares_its_nodes_has_few_controls():
    texture = Checker()
    for _ in range(40):
        texture = sunlit.Mix(texture, texture, texture)
    assert len(json.dumps(controls_of(Diffuse(texture), {}), default=vars)) < 50_000


def test_edits_outlast_a_reload_unless_it_changes_the_same_value():
    paint = Plastic(name="paint")
    lamp = Sphere(light=AreaLight(3), name="sphere (line 4)")
    scene = Scene([Sphere(material=paint, name="ball"), lamp], FRONT)
    look = replace(look_of(scene), selected=1).moved(10, 0, 0, 0, 0)
    look = look.edited(Target("material", "paint"), ("roughness",), 0.4)
    look = look.edited(Target("material", "paint"), ("ior",), 2.0)
    look = look.edited(Target("glow", "sphere"), ("radiance",), (5.0, 5.0, 5.0))

    objects = [
        sunlit.Box(),
        scene.edit("paint", ior=1.2).objects[0],
        replace(lamp, name="sphere (line 9)"),
    ]
    look = look.rebased(Basis.of(Scene([], FRONT))).rebased(Basis.of(Scene(objects, FRONT)))
    shown = look.scene()
    assert (shown.find("paint").roughness, shown.find("paint").ior) == (0.4, 1.2)
    assert shown.objects[2].light.radiance == (5, 5, 5)
    assert not np.array_equal(shown.camera.to_world, FRONT.to_world)
    elsewhere = CAMERAS["z up"]
    assert look.rebased(Basis.of(Scene(objects, elsewhere))).camera() is elsewhere


RED = Sphere((0, 0, 0), material=Plastic((1, 0, 0)))
BLUE = Sphere((3, 0, 0), material=Plastic((0, 0, 1)))
GREEN = Sphere((6, 0, 0), material=Plastic((0, 1, 0)))


@pytest.mark.parametrize("name", ["", "twin", "sphere (line 3)"])
@pytest.mark.parametrize(
    ("objects", "edited"),
    [
        ([GREEN, RED, BLUE], [2]),
        ([BLUE, RED], [0]),
        ([BLUE], [0]),
        ([RED, GREEN, replace(BLUE, radius=2)], [2]),
        ([RED, GREEN, replace(BLUE, material=Plastic(0.2))], [2]),
        ([RED, replace(GREEN, material=BLUE.material), BLUE], [1, 2]),
        ([RED, sunlit.Box(material=BLUE.material)], [1]),
        ([sunlit.Box(material=GREEN.material), RED], []),
    ],
)
def test_an_edit_follows_its_object_when_others_come_and_go(objects, edited, name):
    def basis(objects):
        return Basis.of(Scene([replace(each, name=name) for each in objects], FRONT))

    look = Look(basis([RED, BLUE]), Display(), selected=1)
    look = look.edited(look.basis.catalogue.targets(1)[0], ("roughness",), 0.77)
    look = look.rebased(basis(objects))
    roughnesses = [each.material.roughness for each in look.scene().objects]
    assert [index for index, each in enumerate(roughnesses) if each == 0.77] == edited
    assert look.selected == max(edited, default=None)


def test_an_edit_follows_its_light():
    key = sunlit.PointLight((0, 3, 0), 5)
    look = look_of(Scene(Sphere(), FRONT, [key])).edited(Target("light"), ("radius",), 0.5)
    look = look.rebased(Basis.of(Scene(Sphere(), FRONT, [sunlit.PointLight((3, 0, 0), 5), key])))
    assert [each.radius for each in look.scene().lights] == [0, 0.5]
