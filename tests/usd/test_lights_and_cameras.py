"""UsdLux in its units, and cameras."""

import math
from dataclasses import replace

import numpy as np
import pytest
from models.looking import encoded, facing

import sunlit
from usd.stages import at, load, prim, write

WHITE = "color3f[] primvars:displayColor = [(1, 1, 1)]"
NORMALIZED = "bool inputs:normalize = 1"
SHAPED = 'prepend apiSchemas = ["ShapingAPI"]'
WALL = prim("Plane", "wall", WHITE, "double width = 30", "double length = 30")


def irradiance(kind, *lines, x=0, metres=1, meta=""):
    """On a wall, from a light that is 10 units in front of it."""
    light = prim(kind, "light", at(0, 0, 10), "float inputs:intensity = 100", *lines, meta=SHAPED)
    scene = load(WALL, light, metres=metres, meta=meta)
    view = facing(x * metres, 0, 0.01 * metres, (8, 8), z=metres)
    result = sunlit.render(replace(scene, camera=view), spp=64, max_depth=1, device="cpu")
    return math.pi * result.rgb.mean()


@pytest.mark.parametrize("metres", [1, 0.01])
@pytest.mark.parametrize(
    ("kind", "lines", "expected"),
    [
        ("SphereLight", ["float inputs:radius = 2"], 4 * math.pi),
        ("SphereLight", [NORMALIZED, "float inputs:exposure = 3"], 2),
        ("SphereLight", [NORMALIZED, "float inputs:radius = 0"], 0.25),
        ("RectLight", ["float inputs:width = 0.5"], 0.5),
        ("RectLight", ["float inputs:width = 0.5", NORMALIZED], 1),
        ("DiskLight", [], math.pi / 4),
        ("CylinderLight", ["float inputs:radius = 0.05"], 0.1),
        ("DistantLight", ["float inputs:angle = 60"], 25 * math.pi),
        ("DistantLight", [NORMALIZED], 100),
        ("DomeLight", [], 100 * math.pi),
    ],
)
def test_the_units_of_lights(kind, lines, expected, metres):
    assert irradiance(kind, *lines, metres=metres) == pytest.approx(expected, rel=0.02)


def test_shaping():
    point = NORMALIZED, "bool treatAsPoint = 1"
    aslant = 0.25 * 0.5**1.5
    with pytest.warns(sunlit.SceneWarning, match="the picture is black"):
        irradiance("SphereLight", *point, "float inputs:shaping:cone:angle = 40", x=10)
    focused = irradiance("SphereLight", *point, "float inputs:shaping:focus = 4", x=10)
    assert focused == pytest.approx(aslant / 4, rel=0.01)
    narrow = irradiance("DiskLight", NORMALIZED, "float inputs:shaping:cone:angle = 60", x=10)
    assert narrow == pytest.approx(0.25, rel=0.02)


def test_colour_temperature_keeps_the_luminance():
    def color(kelvin):
        lines = (
            "bool inputs:enableColorTemperature = 1",
            f"float inputs:colorTemperature = {kelvin}",
        )
        return load(WALL, prim("DomeLight", "sky", *lines)).environment.radiance

    assert color(6500) == pytest.approx((1, 1, 1))
    red, green, blue = color(3000)
    assert red > green > blue
    assert 0.2126 * red + 0.7152 * green + 0.0722 * blue == pytest.approx(1, abs=1e-3)


def test_blenders_sun_is_read_as_blender_means_it():
    sun = prim(
        "DistantLight", "sun", NORMALIZED, "float inputs:intensity = 1", "float inputs:angle = 2"
    )
    [light] = load(WALL, sun, meta='doc = "Blender v5.0.1"').lights
    assert (light.irradiance, light.angle) == ((4, 4, 4), 4)


@pytest.mark.parametrize(("kind", "pole"), [("DomeLight", (0, 0, -1)), ("DomeLight_1", (0, 1, 0))])
def test_the_pole_of_a_dome(kind, pole):
    write("sky.png", encoded(np.zeros((2, 4, 3))))
    dome = prim(kind, "sky", "asset inputs:texture:file = @sky.png@")
    assert load(WALL, dome, meta='upAxis = "Z"').environment.axes()[:, 1] == pytest.approx(pole)


@pytest.mark.parametrize("angles", [(0, 0, 0), (90, 0, 90)])
def test_blenders_world_has_x_in_its_middle_however_it_was_written(angles):
    write("sky.png", encoded(np.zeros((2, 4, 3))))
    turn = f'float3 xformOp:rotateXYZ = {angles}\ntoken[] xformOpOrder = ["xformOp:rotateXYZ"]'
    dome = prim("DomeLight", "sky", "asset inputs:texture:file = @sky.png@", turn)
    _, top, middle = load(WALL, dome, meta='upAxis = "Z"\ndoc = "Blender"').environment.axes().T
    assert [*top, *middle] == pytest.approx([0, 1, 0, 1, 0, 0])


def test_a_camera_projects_as_usd_does():
    from pxr import Usd, UsdGeom

    lens = "float focalLength = 35\nfloat horizontalAperture = 36\nfloat verticalAperture = 18"
    shift = "float horizontalApertureOffset = 3\nfloat verticalApertureOffset = 2"
    depth = "float fStop = 2\nfloat focusDistance = 50"
    camera = load(WALL, prim("Camera", "c", lens, shift, depth, at(1, 2, 30)), metres=0.1).camera
    stage = Usd.Stage.Open("stage.usda")
    frustum = UsdGeom.Camera(stage.GetPrimAtPath("/c")).GetCamera().frustum
    x, y, _ = (frustum.ComputeViewMatrix() * frustum.ComputeProjectionMatrix()).Transform((4, 5, 6))
    pixel = camera.intrinsics() @ (np.linalg.inv(camera.pose()) @ (0.4, 0.5, 0.6, 1))[:3]
    assert pixel[:2] / pixel[2] + 0.5 == pytest.approx([400 * (1 + x), 200 * (1 - y)])
    assert (camera.aperture_radius, camera.focus_distance) == pytest.approx((0.0875, 5))


def test_render_settings_choose_the_camera_whose_exposure_scales_the_lights():
    flat = (
        'token projection = "orthographic"',
        "float horizontalAperture = 40",
        "float exposure = -2",
    )
    settings = prim("RenderSettings", "r", "rel camera = </b>", "int2 resolution = (60, 20)")
    prims = WALL, prim("Camera", "a"), prim("Camera", "b", *flat, "float verticalAperture = 10")
    scene = load(*prims, prim("DomeLight", "d"), settings, meta='renderSettingsPrimPath = "/r"')
    assert (scene.camera.ortho_width, scene.camera.width, scene.camera.height) == (4, 60, 20)
    assert scene.environment.radiance == (0.25, 0.25, 0.25)


def test_a_dim_light_keeps_the_studio_out_and_one_that_is_off_does_not():
    panel = prim("Plane", "p", meta='prepend apiSchemas = ["MeshLightAPI"]')
    assert load(WALL, panel).environment is None
    assert load(WALL, prim("RectLight", "l")).environment is None
    assert load(WALL, prim("RectLight", "l", "float inputs:intensity = 0")).environment is not None


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("cone:angle = 30", 100 * math.pi / 4),
        ("focus = 2", 100 * math.pi * (1 - 0.5**2) / 2),
        ("cone:softness = 1", 116.8),  # The integral of 200 π fade sin cos, up to 45°.
    ],
)
def test_a_shaped_disk_is_right_from_close_by(line, expected):
    lines = "float inputs:radius = 10", f"float inputs:shaping:{line}"
    assert irradiance("DiskLight", *lines) == pytest.approx(expected, rel=0.02)


def test_a_line_of_light_shines_as_a_thin_tube_does():
    line = irradiance("CylinderLight", NORMALIZED, "float inputs:radius = 0")
    assert line == pytest.approx(1 / math.pi, rel=0.02)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("float inputs:diffuse = 0", "diffuse"),
        ("bool inputs:shadow:enable = 0", "shadow:enable"),
        ("float inputs:shaping:focus = 2", "shaping:focus"),
        ("uniform bool collection:lightLink:includeRoot = 0", "links"),
        ("rel collection:shadowLink:excludes = </wall>", "links"),
    ],
)
def test_what_is_ignored_of_a_light_is_told(line, cause):
    with pytest.warns(sunlit.SceneWarning, match=f"/l: .*{cause} .*ignored"):
        load(WALL, prim("CylinderLight", "l", "float inputs:specular = 1", line))
