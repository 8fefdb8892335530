"""The procedural textures, against their definitions. One kernel serves them all."""

import colorsys
import itertools
import pickle
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import sunlit
from sunlit import (
    Adjusted,
    Bricks,
    Coordinates,
    FractalNoise,
    Gradient,
    ImageTexture,
    SceneError,
    Triplanar,
    Vec3,
    Voronoi,
    Waves,
    rotate,
    translate,
)
from sunlit.compiler.types import dtype_of
from sunlit.kernels.geometry.attributes import TexturePoint
from sunlit.pack.images import TextureBudget
from sunlit.pack.textures import BY_DIRECTION, DATA, TexturePacker
from sunlit.rendering.checkpoints.content import Digests
from sunlit.shaders.procedural.voronoi import _point_in
from support.textures import NORMALS, POSITIONS, evaluate

MANY = np.random.default_rng(0).uniform(-30, 30, (20_000, 3))
X, Y, Z = POSITIONS.T
ORDERS = {"euclidean": 2, "manhattan": 1, "chebyshev": np.inf}


@sunlit.texture
def cell_point(at: sunlit.Point) -> Vec3:
    return at.position + _point_in(Vec3(0.0, 0.0, 0.0), at.position, Vec3(1.0, 1.0, 1.0), 0)


@sunlit.texture
def own_uvs(at: sunlit.Point) -> sunlit.Vec2:
    return at.uv


EVERY_KIND = sum([
    *(FractalNoise(), Voronoi(), Gradient(), Waves(), Adjusted(0), cell_point(), own_uvs()),
    *(Triplanar(Bricks()), Triplanar(np.ones((1, 1)))),
])  # fmt: skip


@pytest.fixture
def read(backend):
    def rgb(texture, positions=POSITIONS, normals=(0, 0, 1), origin=(0, 0, 0), channels=3):
        packer = TexturePacker(np.array(origin, float))
        packer.add(EVERY_KIND, DATA)
        start = packer.add(texture, DATA)
        points = np.zeros(len(positions), dtype_of(TexturePoint))
        points["position"] = np.subtract(positions, origin)
        points["first"]["uv"] = np.asarray(positions)[:, :2]
        points["normal"] = normals
        textures = packer.finish(TextureBudget())[0]
        found = backend.map(evaluate, textures, start, points, flags=packer.flags())
        return found[:, 0] if channels == 1 else found[:, :channels]

    return rgb


@pytest.fixture
def red(read):
    return lambda *arguments, **options: read(*arguments, **options, channels=1)


@pytest.mark.parametrize("kind", ["fbm", "turbulence", "ridged"])
@pytest.mark.parametrize(("octaves", "roughness"), [(1, 0.5), (4.5, 0.5), (24, 1), (5, 0)])
def test_noise_keeps_to_its_range_and_has_contrast(red, kind, octaves, roughness):
    found = red(FractalNoise(2, 3, 1, octaves, roughness, kind=kind, lacunarity=2.3), MANY)
    assert 2 <= found.min() < found.max() <= 3
    assert found.std() > 0.04
    if kind == "fbm":
        assert found.mean() == pytest.approx(2.5, abs=0.01)


def test_octaves_add_detail_and_fade_in(red):
    def steepness(**inputs):
        ends = (red(FractalNoise(**inputs), MANY + step) for step in (0, 1e-3))
        return np.subtract(*ends).std()

    assert steepness(octaves=5) > 1.7 * steepness(octaves=1)
    assert steepness(size=0.5) == pytest.approx(2 * steepness(), rel=0.05)
    assert steepness(lacunarity=3) > 2 * steepness()
    assert steepness(distortion=2) > 1.5 * steepness()
    assert_allclose(*(red(FractalNoise(octaves=each)) for each in (3, 3.001)), atol=1e-3)


def test_seeds_and_channels_are_unrelated(read, red):
    layers = [*read(FractalNoise(colored=True), MANY).T, red(FractalNoise(seed=1), MANY)]
    layers += [*read(Voronoi(output="color"), MANY).T, red(Voronoi(output="cell", seed=1), MANY)]
    assert_allclose(np.corrcoef(layers), np.eye(8), atol=0.04)


@pytest.mark.parametrize("metric", ORDERS)
def test_voronoi_finds_what_a_search_of_all_points_does(read, red, metric):
    places = np.random.default_rng(1).uniform(-2, 2, (3000, 3))
    points = read(cell_point(), np.array([*itertools.product(range(-5, 5), repeat=3)]))
    distances = np.linalg.norm(places[:, None] - points, ORDERS[metric], axis=2)
    first, second = np.sort(distances)[:, :2].T
    nearest = points[distances.argmin(axis=1)]
    edge = (second - first) / 2
    if metric == "euclidean":
        apart = np.linalg.norm(nearest[:, None] - points, axis=2)
        planes = (distances**2 - first[:, None] ** 2) / (2 * apart.clip(1e-9))
        edge = np.where(apart > 0, planes, np.inf).min(axis=1)
    for output, expected in ("distance", first), ("second", second), ("edge", edge):
        assert_allclose(red(Voronoi(output=output, metric=metric), places), expected, atol=2e-5)
    tints = Voronoi(output="color", metric=metric)
    assert_allclose(read(tints, places), read(tints, nearest))


@pytest.mark.parametrize("dimensions", [2, 3])
def test_voronoi_with_no_jitter_is_a_grid(red, dimensions):
    offsets = abs(POSITIONS / 2 % 1 - 0.5)[:, :dimensions]
    grid = Voronoi(size=2, jitter=0, dimensions=dimensions)
    assert_allclose(red(grid), np.linalg.norm(offsets, axis=1), atol=1e-5)
    assert_allclose(red(replace(grid, output="edge")), 0.5 - offsets.max(axis=1), atol=1e-5)


@pytest.mark.parametrize(
    ("inputs", "share"),
    [
        ({}, (Y - 1) / 4),
        ({"curve": "quadratic"}, ((Y - 1) / 4).clip(0) ** 2),
        ({"shape": "spherical"}, np.linalg.norm(POSITIONS - (0, 1, 0), axis=1) / 4),
        ({"shape": "radial"}, np.hypot(X, Y - 1) / 4),
        ({"shape": "radial", "axis": (3, 0, 0)}, np.hypot(Z, Y - 1) / 4),
        ({"shape": "square"}, np.maximum(abs(X), abs(Y - 1)) / 4),
        ({"shape": "angular"}, np.arctan2(-X, Y - 1) / (2 * np.pi) % 1),
    ],
)
def test_gradients(red, inputs, share):
    found = red(Gradient(1, 3, (0, 1, 0), (0, 5, 0), **inputs))
    assert_allclose(found, 1 + 2 * share.clip(0, 1), atol=1e-5)


@pytest.mark.parametrize(
    ("inputs", "expected"),
    [
        ({}, np.sin(np.pi * X / 2) ** 2),
        ({"profile": "saw", "axis": (0, 3, 4), "phase": 0.1}, (0.3 * Y + 0.4 * Z + 0.1) % 1),
        ({"profile": "triangle", "shape": "rings"}, 1 - abs(np.hypot(Y, Z) % 2 - 1)),
        ({"profile": "square", "shape": "shells"}, np.cos(np.pi * np.hypot(np.hypot(X, Y), Z)) < 0),
    ],
)
def test_waves(red, inputs, expected):
    assert_allclose(red(Waves(size=2, **inputs)), expected, atol=1e-5)


def test_distortion_moves_waves_by_fractal_noise(red):
    swell = red(FractalNoise(-1, 1, 3, 3))
    expected = np.sin(np.pi * (X / 1.5 + 0.7 * swell)) ** 2
    assert_allclose(red(Waves(size=1.5, distortion=0.7)), expected, atol=1e-4)


def test_bricks_lie_in_offset_rows_with_mortar_between(red):
    row, up = np.divmod(MANY[:, 1], 2)
    column, along = np.divmod(MANY[:, 0] - 5 * (0.25 * row % 1), 5)
    depth = np.min([up, 2 - up, along, 5 - along], axis=0) - 0.2
    wall = Bricks(1, 2, 0, 5, 2, joint=0.4, offset=0.25)
    found = red(wall, MANY)
    assert ((found > 0) == (depth > 0))[abs(depth) > 1e-4].all()
    tints = np.unique(np.column_stack([row, column, found])[found > 0], axis=0)
    assert len(tints) == len(np.unique(tints[:, :2], axis=0))
    assert tints[:, 2].std() == pytest.approx(12**-0.5, rel=0.1)
    rise = (depth / 0.3).clip(0, 1)
    found = red(replace(wall, bevel=0.3, variation=0), MANY)
    assert_allclose(found, rise**2 * (3 - 2 * rise), atol=1e-4)


def test_hue_saturation_and_value_are_those_of_hsv(read):
    colors = np.random.default_rng(0).random((300, 3))
    for hue, saturation, value in (0, 1, 1), (100, 0.5, 2), (-400, 3, 1), (0, 0, 1):
        hsv = (colorsys.rgb_to_hsv(*each) for each in colors)
        changed = (((h + hue / 360) % 1, min(1, s * saturation), v * value) for h, s, v in hsv)
        adjusted = Adjusted(Coordinates(), hue=hue, saturation=saturation, value=value)
        expected = [colorsys.hsv_to_rgb(*each) for each in changed]
        assert_allclose(read(adjusted, colors), expected, atol=1e-5)


def test_the_other_adjustments_follow_in_order_and_keep_alpha(read):
    image = ImageTexture(np.array([[[0.1, 0.4, 0.9, 0.3]]]))
    adjusted = Adjusted(image, contrast=2, brightness=0.1, gamma=2, invert=1)
    assert_allclose(read(adjusted, channels=4)[0], [1, 1 - 0.4**0.5, 1 - 1.4**0.5, 0.3], atol=1e-5)
    assert_allclose(read(Adjusted(Coordinates())), POSITIONS, rtol=1e-6)


@pytest.mark.parametrize("source", [Coordinates("uv"), own_uvs()], ids=["built in", "a user's"])
def test_triplanar_gives_each_side_of_a_box_its_own_uvs(read, source):
    box = sunlit.Box()
    normals = box.positions.reshape(6, 4, 3).mean(axis=1).repeat(4, axis=0)
    found = read(Triplanar(source), box.positions, normals)
    assert_allclose(found[:, :2] + 0.5, box.uvs, atol=1e-6)
    turn = rotate((1, 2, 3), 50)
    resized = pickle.loads(pickle.dumps(replace(Triplanar(source, 3), size=1)))
    assert_allclose(read(resized, box.positions, normals), found)
    turned = Triplanar(source, coordinates=Coordinates(transform=turn))
    assert_allclose(
        read(turned, box.positions @ turn[:3, :3], normals @ turn[:3, :3]), found, atol=1e-5
    )


def test_triplanar_blends_smoothly_and_loses_nothing(red):
    grey = np.full((1, 1), 0.5)
    assert_allclose(red(Triplanar(grey), normals=NORMALS), 0.5, rtol=1e-6)
    angles = np.linspace(0, np.pi, len(POSITIONS))
    normals = np.column_stack([np.sin(angles), np.cos(angles), 0 * angles])
    found = red(Triplanar(grey, top=np.ones((1, 1)), blend=0.5), normals=normals)
    assert_allclose(found[[0, 75, 150, -1]], [1, 0.75, 0.5, 0.5], atol=0.01)
    assert abs(np.diff(found)).max() < 0.03


REPEATING = {
    "noise": FractalNoise(size=0.1, lacunarity=2.3, distortion=0.5),
    "voronoi": Voronoi(size=0.1),
    "waves": Waves(size=0.1),
    "bricks": Bricks(1, 0.5, 0, bevel=0.05, jitter=1, offset=0.3, coordinates=Coordinates()),
    "triplanar": Triplanar(np.random.default_rng(0).random((2, 2)), 0.1),
}


@pytest.mark.parametrize("texture", REPEATING.values(), ids=REPEATING)
def test_a_pattern_keeps_its_detail_far_from_the_origin(red, texture):
    """There a 32-bit float cannot tell one of its cells from the next."""
    far = np.array([3e6, -5e6, 7e6])
    line = np.outer(np.arange(2000), (1e-4, 2e-4, 1e-4))
    found = red(texture, far + line, origin=far)
    assert found.std() > 0.05
    assert abs(np.diff(found)).max() < 0.03
    # Nor does it depend on the origin that the packer has chosen, which here is across a period.
    assert_allclose(red(texture, far + line, origin=far + 600), found, atol=0.02)


@pytest.mark.parametrize("place", [1e4, 1e9])
def test_values_stay_in_range_at_any_distance(read, place):
    kinds = (
        FractalNoise(size=1e-6),
        Voronoi(size=1e-6, output="edge"),
        Waves(size=1e-6, distortion=1),
    )
    for texture in *kinds, Bricks(), Gradient(end=(0, 0, 0), shape="angular"):
        found = read(texture, POSITIONS * place)
        assert 0 <= found.min() <= found.max() <= 1


def test_coordinates_may_be_any_texture(red):
    moved = Coordinates(transform=translate((1, 2, 3)))
    expected = red(Voronoi(), POSITIONS + np.array([1, 2, 3]))
    for coordinates in moved, Coordinates() + np.array([1, 2, 3]):
        assert_allclose(red(Voronoi(coordinates=coordinates)), expected, atol=1e-5)


def test_a_direction_is_its_own_object_space():
    packer = TexturePacker(np.array([5.0, 6, 7]))
    packer.add(EVERY_KIND, DATA)
    start = packer.add(Coordinates("object"), BY_DIRECTION)
    points = np.zeros(len(NORMALS), dtype_of(TexturePoint))
    points["position"] = NORMALS
    found = packer.evaluate(packer.finish(TextureBudget())[0], start, points)
    assert_allclose(found[:, :3], NORMALS, atol=1e-6)


def test_they_survive_pickling_and_each_has_its_own_identity():
    textures = [*REPEATING.values(), Gradient(), Voronoi(), Voronoi(seed=1), Adjusted(0.5)]
    digests = [Digests({}).of(each) for each in textures]
    assert len(set(digests)) == len(textures)
    assert digests == [Digests({}).of(each) for each in pickle.loads(pickle.dumps(textures))]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Voronoi(size=0), "size must be"),
        (lambda: Voronoi(output="f3"), "output must be one of distance, second"),
        (lambda: FractalNoise(octaves=99), "octaves must be"),
        (lambda: Bricks(width=Waves()), "width must be"),
        (lambda: Triplanar(Bricks(), -1), "size must be"),
        (lambda: Triplanar(Bricks(), coordinates=Coordinates("uv")), "coordinates must be"),
    ],
)
def test_bad_inputs_are_refused(make, cause):
    with pytest.raises(SceneError, match=cause):
        make()
