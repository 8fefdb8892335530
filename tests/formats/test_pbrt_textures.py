"""pbrt's textures, against the formulas of its book."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from sunlit import ImageTexture, Ramp, SceneError, SceneWarning
from sunlit.formats.pbrt.parameters import Parameters, Purpose, exactly
from sunlit.formats.pbrt.scanner import Scanner
from sunlit.formats.pbrt.textures import read_texture
from sunlit.formats.texture_arithmetic import multiply
from sunlit.scene.color import decode_srgb
from sunlit.scene.transforms import rotate, scale, translate
from support.textures import NORMALS, POSITIONS, UVS, fractal, moved, perlin, values_of

TO_WORLD = translate((1, 0, -2)) @ rotate((1, 2, 3), 50) @ scale((1, 3, 2))
LOCAL = moved(POSITIONS, np.linalg.inv(TO_WORLD))
PICTURE = ImageTexture(np.random.default_rng(4).random((5, 7), np.float32))
PLANAR = '"string mapping" "planar" "vector3 v1" [1 2 0] "vector3 v2" [0 0 3] "float udelta" 0.5'


def read(kind, text="", *, version=4, is_float=True, to_world=TO_WORLD, named=PICTURE):
    scope = SimpleNamespace(
        version=version,
        file=lambda name, *_: Path(name),
        texture=lambda _, __, purpose: multiply(named, purpose.gain),
        reflectance=lambda parameter: tuple(exactly(3, parameter)),
    )
    scanner = Scanner(text.encode(), Path("a.pbrt"))
    where = scanner.location()
    parameters = Parameters(scanner.parameters(), where, scope)
    with parameters.blamed():
        texture = read_texture(kind, parameters, Purpose(is_float), to_world)
    parameters.report_unused()
    return texture


@pytest.fixture
def check(backend):
    def check(texture, expected, tolerance=5e-5):
        rgb = np.broadcast_to(np.reshape(expected, (len(UVS), -1)), (len(UVS), 3))
        np.testing.assert_allclose(values_of(backend, texture)[:, :3], rgb, atol=tolerance)

    return check


def write(name, pixels):
    Image.fromarray(np.array(pixels, np.uint8)).save(name)
    return f'"string filename" "{name}" '


def test_an_octahedral_map_goes_on_upside_down_across_its_edges(check):
    pixels = np.random.default_rng(5).integers(0, 256, (4, 4))
    text = write("a.png", pixels) + '"string wrap" "octahedralsphere" "string filter" "point"'
    (tile_u, tile_v), (columns, rows) = (each.T.astype(int) for each in np.divmod(4 * UVS, 4))
    expected = np.where((tile_u + tile_v) % 2, pixels[rows, 3 - columns], pixels[3 - rows, columns])
    check(read("imagemap", text), decode_srgb(expected / 255))


def test_constants_stay_plain():
    assert read("constant") == 1
    assert read("constant", '"rgb value" [1 2 3]', is_float=False) == (1, 2, 3)
    assert read("scale", '"rgb tex" [1 2 3] "float scale" 2', is_float=False) == (2, 4, 6)
    assert read("scale", '"float tex1" 3 "float tex2" 2', version=3) == 6
    assert read("mix", '"float tex1" 5 "float amount" 0.25') == 4


def test_blends(backend, check):
    picture = values_of(backend, PICTURE)[:, 0]
    check(read("scale", '"float tex" 3 "texture scale" "picture"'), 3 * picture)
    check(read("mix", '"float tex1" 3 "texture amount" "picture"'), 3 - 2 * picture)
    toward = TO_WORLD[:3, :3] @ (1, 1, 0)
    facing = np.abs(NORMALS @ toward) / np.linalg.norm(toward)
    check(read("directionmix", '"float tex1" 3 "vector3 dir" [1 1 0]'), 1 + 2 * facing)


def mappings():
    x, y, z = LOCAL.T
    turn = np.arctan2(y, x) / (2 * np.pi)
    cosine = z / np.linalg.norm(LOCAL, axis=1)
    plane = np.array([[1, 0], [2, 0], [0, 3]])
    cases = [
        (4, "", *UVS.T),
        (
            4,
            '"float uscale" 2 "float vscale" -3 "float vdelta" 0.25',
            *(UVS * (2, -3) + (0, 0.25)).T,
        ),
        (4, '"string mapping" "spherical"', np.arccos(cosine) / np.pi, turn % 1),
        (4, '"string mapping" "cylindrical"', turn + 0.5, z),
        (3, '"string mapping" "cylindrical"', turn + 0.5, cosine),
        (4, PLANAR, *(LOCAL @ plane + (0.5, 0)).T),
        (3, PLANAR, *(POSITIONS @ plane + (0.5, 0)).T),
    ]
    return [pytest.param(*case, id=str(number)) for number, case in enumerate(cases)]


@pytest.mark.parametrize(("version", "mapping", "s", "t"), mappings())
def test_mappings(backend, check, version, mapping, s, t):
    corners = '"float v00" 0.1 "float v01" 0.2 "float v10" 0.4 "float v11" 0.3 '
    bilinear = 0.1 * (1 - s) * (1 - t) + 0.2 * (1 - s) * t + 0.4 * s * (1 - t) + 0.3 * s * t
    check(read("bilerp", corners + mapping, version=version), bilinear)

    is_odd = (np.floor(s) + np.floor(t)) % 2
    cells = read("checkerboard", '"texture tex2" "picture" ' + mapping, version=version)
    check(cells, np.where(is_odd, values_of(backend, PICTURE)[:, 0], 1))

    pixels = np.random.default_rng(5).integers(0, 256, (3, 4), np.uint8)
    expected = values_of(backend, ImageTexture(pixels, "srgb"), np.column_stack([s, t]))[:, 0]
    check(read("imagemap", write("a.png", pixels) + mapping, version=version), expected)


@pytest.mark.parametrize(("version", "points"), [(4, LOCAL), (3, moved(POSITIONS, TO_WORLD))])
def test_solid_textures(check, version, points):
    def solid(kind, text=""):
        return read(kind, text, version=version)

    check(solid("checkerboard", '"integer dimension" 3'), 1 - np.floor(points).sum(axis=1) % 2)
    check(solid("fbm"), fractal(points, 8, 0.5))
    creases = fractal(points, 3, 0.6, np.abs) + 0.2 * 0.6**3
    check(solid("wrinkled", '"integer octaves" 3 "float roughness" 0.6'), creases)
    check(solid("windy"), np.abs(fractal(points / 10, 3, 0.5)) * fractal(points, 6, 0.5))


def test_dots(check):
    st = 7 * UVS.astype(float)
    cells = np.floor(st + 0.5)

    def noise(*offset):
        return perlin(np.column_stack([cells + offset, np.full(len(cells), 0.5)]))

    centres = cells + 0.15 * np.column_stack([noise(1.5, 2.8), noise(4.5, 9.8)])
    is_dot = (noise(0.5, 0.5) > 0) & (np.linalg.norm(st - centres, axis=1) < 0.35)
    assert 20 < is_dot.sum() < 100
    dots = read("dots", '"float uscale" 7 "float vscale" 7 "float inside" 2 "float outside" 3')
    check(dots, np.where(is_dot, 3, 2))


def test_marble(backend):
    point = 2 * LOCAL
    along = 3 + 3 * np.sin(point[:, 1] + 1.5 * fractal(point, 8, 0.5))
    reds = np.array([0.58, 0.58, 0.58, 0.5, 0.6, 0.58, 0.58, 0.2, 0.58])
    controls = reds[along.astype(int) + np.arange(4)[:, None]]
    while len(controls) > 1:
        controls = controls[:-1] + np.diff(controls, axis=0) * (along % 1)
    marble = read("marble", '"float scale" 2 "float variation" 1.5', is_float=False)
    is_smooth = np.abs(along - np.clip(np.rint(along), 1, 5)) > 0.005  # Its curves do not join.
    found = values_of(backend, marble)[:, 0]
    np.testing.assert_allclose(found[is_smooth], 1.5 * controls[0, is_smooth], atol=2e-4)


def test_the_uv_texture_of_version_3(check):
    check(read("uv", version=3, is_float=False), np.pad(UVS % 1, [(0, 0), (0, 1)]), 1 / 255)


RGB = np.array([51, 102, 204])
LINEAR = decode_srgb(RGB / 255)


@pytest.mark.parametrize(
    ("name", "texel", "text", "options", "expected"),
    [
        ("a.png", RGB, "", {"is_float": False}, LINEAR),
        ("a.tga", RGB, "", {"is_float": False}, LINEAR),
        ("a.png", [*RGB, 0], '"string encoding" "linear"', {"is_float": False}, RGB / 255),
        ("a.png", RGB, '"string encoding" "gamma 1.5"', {"is_float": False}, (RGB / 255) ** 1.5),
        ("a.png", RGB, '"float scale" 2 "bool invert" true', {"is_float": False},
         np.maximum(1 - 2 * LINEAR, 0)),
        ("a.png", RGB, '"string filter" "trilinear"', {}, LINEAR.mean()),
        ("a.png", RGB, '"string filter" "point"', {}, LINEAR[0]),
        ("a.png", [*RGB, 255], "", {}, LINEAR.mean()),
        ("a.png", [*RGB, 102], "", {}, LINEAR[1]),
        ("a.png", [*RGB, 102], '"string encoding" "linear"', {}, 0.4),
        ("a.tga", [*RGB, 102], "", {}, LINEAR.mean()),
        ("a.png", [51, 102], "", {}, LINEAR[0]),
        ("a.png", RGB, '"string wrap" "black" "float udelta" 9', {}, 0),
        ("a.png", [*RGB, 102], '"bool gamma" "false" "bool trilinear" "true"', {"version": 3},
         RGB @ (0.212671, 0.715160, 0.072169) / 255),
    ],
)  # fmt: skip
def test_images(check, name, texel, text, options, expected):
    texture = read("imagemap", write(name, [[texel]]) + text, **options)
    check(texture, np.tile(expected, (len(UVS), 1)), 3e-4)


def test_an_encoding_that_pbrt_ignores_gets_a_warning():
    with pytest.warns(SceneWarning, match=r'a\.pbrt:2: .*"a\.tga" is read as sRGB'):
        texture = read("imagemap", write("a.tga", [[9]]) + '\n"string encoding" "linear"')
    assert texture.colorspace == "srgb"


@pytest.mark.parametrize(
    ("kind", "text", "message"),
    [
        ("ptex", "", "1: a ptex texture needs"),
        ("wood", "", '1: unknown float texture "wood"'),
        ("marble", "", '1: unknown float texture "marble"'),
        ("imagemap", "", "1: an imagemap needs"),
        ("imagemap", '"string filename" "text.png"', "1: text.png"),
        ("imagemap", '"string filename" "a.png"\n"string encoding" "gamma"', '2: "encoding" must'),
        ("imagemap", '"string filename" "a.png"\n"string wrap" "mirror"', '2: "wrap"'),
        ("checkerboard", '"float tex1" 1\n"integer dimension" 4', '2: "dimension" must be 2 or 3'),
        ("bilerp", '"string mapping" "cubic"', '1: "mapping" must be one of'),
        ("bilerp", '"float uscale" 1e30', "1: matrix must be finite"),
        ("directionmix", '"vector3 dir" [0 0 0]', "1: dir must be a direction"),
        ("wrinkled", '"float roughness" 1e30', "1: roughness must be"),
    ],
)
def test_errors_name_the_line(kind, text, message):
    write("a.png", [[9]])
    Path("text.png").write_text("no picture")
    with pytest.raises(SceneError, match=f"^a.pbrt:{message}"):
        read(kind, text)


def test_a_flattened_solid_texture_is_an_error():
    with pytest.raises(SceneError, match=r"pbrt:1: .*no inverse"):
        read("fbm", to_world=scale((1, 1, 0)))


def test_nesting_too_deeply_is_an_error_at_the_line():
    deep = PICTURE
    for _ in range(63):
        deep = Ramp(deep)
    with pytest.raises(SceneError, match=r"pbrt:1: textures are nested past"):
        read("mix", '"texture tex1" "deep"', named=deep)
