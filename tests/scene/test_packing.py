"""What the packer makes of many meshes at once, and of extreme transforms."""

from dataclasses import replace

import numpy as np
import pytest

from sunlit import (
    AreaLight,
    Diffuse,
    ImageTexture,
    Mesh,
    PointCloud,
    SceneError,
    UvTransform,
    rotate,
    scale,
    translate,
)
from sunlit.pack import meshes, tangents
from sunlit.pack.geometry import pack_geometry
from tools.shapes import quad, sphere

BUMPS = ImageTexture(np.ones((2, 2, 3)))
TURN = rotate((1, 2, 3), 40)
OTHER_TURN = rotate((3, -1, 2), 73)


def pack(*objects):
    return pack_geometry(dict(enumerate(objects)), np.zeros(3))


def corners_of(packed, index):
    """All that the kernels can read of one object, a row for each corner."""
    buffers = packed.buffers
    rows = packed.primitives[index]
    triangles = buffers.triangles.array[rows.start : rows.stop]
    assert (triangles["object"] == index).all()
    corners = np.column_stack([triangles[name] for name in "abc"]).ravel()
    vertices = buffers.vertices.array[corners]
    found = {name: vertices[name] for name in vertices.dtype.names}
    found["color"] = np.ones((len(corners), 4))
    found["second_uv"] = vertices["uv"]
    if len(buffers.extras):
        found |= {name: buffers.extras.array[name][corners] for name in ("color", "second_uv")}
    if (first := buffers.objects.array["first_tangent"][index]) >= 0:
        found["tangent"] = buffers.tangents.array[first : first + len(corners)]
    return found


def random_meshes(rng):
    """Parts of a few arrays of vertices, with any attributes, transforms and normal maps."""
    widths = {"normals": 3, "uvs": 2, "second_uvs": 2, "colors": 4, "tangents": 4}
    maps = None, BUMPS, replace(BUMPS, uv_set=1), UvTransform(BUMPS, (1, -2), 30)
    places = np.eye(4), TURN @ scale((-1, 2, 3)), translate((5, 0, 0)), scale(0), scale((1, 0, 1))
    for count in rng.integers(3, 200, 8):
        fields = {n: rng.normal(size=(count, w)) for n, w in widths.items() if rng.random() < 0.6}
        whole = Mesh(rng.normal(size=(count, 3)), np.zeros((0, 3), int), **fields)
        for size in rng.integers(0, 40, rng.integers(1, 5)):
            yield replace(
                whole,
                triangles=rng.integers(0, count, (size, 3)),
                to_world=places[rng.integers(len(places))],
                material=Diffuse(normal_map=maps[rng.integers(len(maps))]),
                light=AreaLight(visible=False) if rng.random() < 0.2 else None,
            )


@pytest.mark.parametrize("seed", range(6))
def test_a_mesh_packs_the_same_among_others_as_alone(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    objects = [*random_meshes(rng)]
    rng.shuffle(objects)
    alone = [corners_of(pack(each), 0) for each in objects]
    for module in meshes, tangents:
        monkeypatch.setattr(module, "BLOCK", 23)
    together = pack(*objects)
    for index, expected in enumerate(alone):
        found = corners_of(together, index)
        assert found.keys() == expected.keys()
        for name in expected:
            np.testing.assert_allclose(found[name], expected[name], atol=1e-6, err_msg=name)
        is_hidden = objects[index].light is not None
        rows = together.primitives[index]
        assert all((row >= together.buffers.first_hidden) == is_hidden for row in rows)


@pytest.mark.parametrize("factors", [0, (1, 0, 0), (0, 0, -5), 1e-30])
def test_what_is_scaled_to_a_line_or_a_point_vanishes(factors):
    matrix = translate((1, 2, 3)) @ TURN @ scale(factors) @ OTHER_TURN
    cloud = PointCloud(np.eye(3), 1, np.eye(3), to_world=matrix)
    buffers = pack(cloud, sphere(6).moved(matrix)).buffers
    assert len(buffers.spheres) == len(buffers.triangles) == 0


@pytest.mark.parametrize("thickness", [1, 1e-3, 1e-9, 0, -1e-3])
def test_a_flattened_cloud_keeps_its_points(thickness):
    matrix = TURN @ scale((3, 3, 3 * thickness)) @ OTHER_TURN
    spheres = pack(PointCloud(np.eye(3), 0.5, to_world=matrix)).buffers.spheres.array
    np.testing.assert_allclose(spheres["radius"], [1.5] * 3)


@pytest.mark.parametrize("degrees", range(0, 360, 23))
def test_flattening_a_flat_mesh_keeps_its_front(degrees):
    turn = rotate((2, 1, 3), degrees)
    sheet = quad().moved(turn)
    flattened = sheet.moved(turn @ scale((1, 1, 0)) @ turn.T)
    found, expected = (corners_of(pack(each), 0)["position"] for each in (flattened, sheet))
    np.testing.assert_allclose(found, expected, atol=1e-6)


@pytest.mark.parametrize("factor", [1e-15, 1e8])
def test_normals_survive_any_scale(factor):
    found, expected = (corners_of(pack(sphere(6).moved(scale(f))), 0) for f in (factor, 1))
    np.testing.assert_allclose(found["normal"], expected["normal"], atol=1e-6)


@pytest.mark.parametrize("shape", [quad(), PointCloud(np.eye(3), 1)], ids=["mesh", "cloud"])
def test_a_transform_past_the_limit_names_its_object(shape):
    far = replace(shape, positions=shape.positions * 1e3, to_world=scale(1e8), name="far")
    with pytest.raises(SceneError, match="'far' takes it past"):
        pack(quad(), far, quad())
