import json
import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

import sunlit
from models.looking import facing, shot
from sunlit import SceneError
from sunlit.images.reading import read_image
from support import commands

BLENDER = "Khronos glTF Blender I/O v"


def add_lights(gltf, *lights, **node):
    gltf.json["extensions"] = {"KHR_lights_punctual": {"lights": lights}}
    return [
        gltf.add_root(extensions={"KHR_lights_punctual": {"light": index}}, **node)
        for index in range(len(lights))
    ]


def strengths(gltf, value, **options):
    """Of a sun, a point, a spot and an emission that are all written as `value`."""
    gltf.json["scenes"][0]["nodes"] = [0]
    add_lights(
        gltf, *({"type": each, "intensity": value} for each in ("directional", "point", "spot"))
    )
    gltf.material({"emissive_strength": {"emissiveStrength": value}}, emissiveFactor=[1, 1, 1])
    scene = gltf.load(**options)
    sun, point, spot = scene.lights
    glow = scene.objects[0].light.radiance
    return np.array([sun.irradiance, point.intensity, spot.intensity, glow])[:, 0]


@pytest.mark.parametrize(
    ("generator", "scales"),
    [
        (None, [1, 1, 1, 1]),
        (7, [1, 1, 1, 1]),
        ("THREE.GLTFExporter", [1, 1, 1, 1]),
        (f"{BLENDER}5.0.21", [1 / 683] * 3 + [1]),
        (f"{BLENDER}3.4.50, with edits", [1 / 683] * 3 + [1]),
        (f"{BLENDER}3.3.27", [1, 0.25 / math.pi, 0.25 / math.pi, 1]),
        (f"{BLENDER}1.7.33", [1, 0.25 / math.pi, 0.25 / math.pi, 1]),
    ],
)
def test_the_unit_goes_by_the_writer_and_never_by_the_values(gltf, generator, scales):
    gltf.json["asset"]["generator"] = generator
    for value in np.geomspace(1e-3, 1e6, 10):
        assert_allclose(strengths(gltf, value) / value, scales)


@pytest.mark.parametrize("generator", ["", f"{BLENDER}4.2.57"])
def test_the_user_overrides_the_unit(gltf, generator):
    gltf.json["asset"]["generator"] = generator
    assert_allclose(strengths(gltf, 683, light_units="gltf"), 683)
    assert_allclose(strengths(gltf, 683, light_units="blender"), [1, 1, 1, 683])
    with pytest.raises(SceneError, match="light_units must be one of auto, gltf"):
        gltf.load(light_units="lux")


def test_the_option_reaches_the_picture(gltf, write):
    add_lights(gltf, {"type": "directional", "intensity": 2})
    path = write("lit.gltf", json.dumps(gltf.document()))
    means = []
    for units in "auto", "blender":
        output = path.with_name(f"{units}.exr")
        commands.sunlit("render", path, "-o", output, "-w", 16, "--spp", 1, "--light-units", units)
        means.append(read_image(output)[..., :3].mean())
    assert means[0] / means[1] == pytest.approx(683, rel=1e-4)


@pytest.mark.parametrize("size", [1e-3, 1, 50])
def test_a_light_takes_its_place_and_direction_but_not_its_size_from_its_node(gltf, size):
    sun = {"type": "directional", "intensity": 2, "color": [1, 0.5, 0]}
    spot = {"type": "spot", "spot": {"innerConeAngle": math.pi / 12, "outerConeAngle": math.pi / 6}}
    add_lights(
        gltf, sun, spot, translation=[0, 4, 0], rotation=[-1, 0, 0, 1], scale=[size, 1, size]
    )
    sun, spot = gltf.load().lights
    assert_allclose([sun.irradiance, spot.intensity], [[2, 1, 0], [1, 1, 1]])
    assert_allclose([sun.direction, spot.direction], [[0, -1, 0]] * 2, atol=1e-12)
    assert_allclose([*spot.position, spot.inner_angle, spot.outer_angle], [0, 4, 0, 15, 30])


def test_only_a_point_light_outlives_a_scale_of_zero(gltf):
    add_lights(gltf, {"type": "spot"}, {"type": "point"}, {"type": "directional"}, scale=[0, 0, 0])
    assert [type(each) for each in gltf.load().lights] == [sunlit.PointLight]


@pytest.mark.parametrize("blend", [0.15, 0.5, 1])
@pytest.mark.parametrize("outer", [0.2, 1.5])
def test_blenders_spot_sends_out_as_much_light_as_in_cycles(gltf, outer, blend):
    gltf.json["asset"]["generator"] = f"{BLENDER}5.0.21"
    cone = {"innerConeAngle": outer * (1 - blend), "outerConeAngle": outer}
    add_lights(gltf, {"type": "spot", "spot": cone})
    (spot,) = gltf.load().lights
    share = np.linspace(0, 1, 10_001)
    step = np.minimum(share / blend, 1)
    width = (math.cos(math.radians(spot.inner_angle)) - math.cos(outer)) / (1 - math.cos(outer))
    ours = np.minimum(share / width, 1) ** 2
    assert ours.mean() == pytest.approx(np.mean(step**2 * (3 - 2 * step)), rel=1e-3)


def test_hidden_nodes_hide_all_below_them_but_cameras(gltf):
    shown, hidden = ({"KHR_node_visibility": {"visible": each}} for each in (True, False))
    (lamp,) = add_lights(gltf, {"type": "point"})
    lens = gltf.add("cameras", {"type": "perspective", "perspective": {"yfov": 1}})
    child = gltf.add("nodes", {"mesh": 0, "camera": lens, "children": [lamp], "extensions": shown})
    gltf.json["scenes"][0]["nodes"] = [0]
    gltf.add_root(mesh=0, children=[child], extensions=hidden)
    gltf.json["extensionsRequired"] = ["KHR_node_visibility"]
    scene = gltf.load()
    assert ([each.name for each in scene.objects], scene.lights) == (["nodes[0]"], ())
    assert scene.camera is not None
    gltf.node["extensions"] = hidden
    assert gltf.load().objects == ()


@pytest.mark.parametrize("kind", ["point", "spot"])
def test_a_lamp_fades_to_nothing_at_its_range(gltf, kind):
    lamp = {"type": kind}
    add_lights(gltf, lamp, translation=[0, 0, 2], scale=[3, 3, 3])

    def brightness(reach):
        lamp["range"] = reach
        return shot(gltf.load(), facing(0, 0, 0.01), radiance=0).rgb.mean()

    found = [brightness(each) / brightness(None) for each in (2.01, 2.5, 4, 3.4e38)]
    assert_allclose(found, 1 - (2 / np.array([2.01, 2.5, 4, np.inf])) ** 4, atol=1e-3)
    with pytest.warns(sunlit.SceneWarning, match="black"):
        assert brightness(1.9) == 0
