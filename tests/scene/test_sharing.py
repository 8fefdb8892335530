"""Arrays are copied from the caller once, and shared from then on."""

import copy
import pickle
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from sunlit import Diffuse, ImageTexture, Mesh, PointCloud, Scene, Sphere, VertexColor, translate
from sunlit.pack.world import pack_scene
from sunlit.scene.shapes import VERTEX_FIELDS


def out_of_band(value):
    buffers = []
    data = pickle.dumps(value, 5, buffer_callback=buffers.append)
    return pickle.loads(data, buffers=[bytes(each) for each in buffers])


JOURNEYS = {
    "none": lambda value: value,
    "copy": copy.copy,
    "deepcopy": copy.deepcopy,
    "out of band": out_of_band,
    **{
        f"protocol {number}": lambda value, number=number: pickle.loads(pickle.dumps(value, number))
        for number in range(pickle.HIGHEST_PROTOCOL + 1)
    },
}
journeys = pytest.mark.parametrize("journey", JOURNEYS.values(), ids=JOURNEYS)


def arrays(side=30):
    """The fields of a square grid with every attribute."""
    count = side * side
    random = np.random.default_rng(0).random
    corners = np.arange(count).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    return {
        "positions": np.column_stack([*np.divmod(np.arange(count), side), random(count)]),
        "triangles": np.add(corners, [0, 1, side + 1, 0, side + 1, side]).reshape(-1, 3),
        "normals": random((count, 3)),
        "uvs": random((count, 2)).astype(np.float32),
        "second_uvs": random((count, 2)),
        "colors": (255 * random((count, 3))).astype(np.uint8),
        "tangents": random((count, 4)),
    }


def assert_shared(first, second, names=(*VERTEX_FIELDS, "triangles")):
    for name in names:
        assert getattr(first, name) is getattr(second, name), name
        assert not getattr(first, name).flags.writeable, name


@journeys
@pytest.mark.parametrize("side", [2, 30])
def test_copies_of_a_mesh_share_its_arrays(journey, side):
    mesh = Mesh(**arrays(side))
    first, second = journey([mesh, mesh.moved(translate((1, 0, 0)))])
    assert_shared(first, second)
    assert_shared(first, replace(first.moved(translate((2, 0, 0))), material=Diffuse()))
    np.testing.assert_array_equal(first.colors, mesh.colors)


@journeys
def test_copies_of_a_point_cloud_share_its_arrays(journey):
    cloud = journey(PointCloud(arrays()["positions"], 0.1, arrays()["colors"]))
    assert_shared(cloud, replace(cloud, radius=0.2), ["positions", "colors"])


def stored_texels(textures):
    scene = Scene([Sphere(material=Diffuse(each)) for each in textures], environment=None)
    return len(pack_scene(scene).world.textures.texels)


@journeys
@pytest.mark.parametrize(("shape", "dtype"), [((64, 64), float), ((64, 64, 3), np.uint8)])
def test_copies_of_an_image_are_stored_once(journey, shape, dtype):
    pixels = np.ones(shape, dtype)
    first, second = journey([ImageTexture(pixels), ImageTexture(pixels, wrap="clamp")])
    pixels[:] = 0
    assert first.source.all()
    assert stored_texels([first, second, replace(first, wrap="mirror")]) == stored_texels([first])


@journeys
def test_the_default_material_still_shows_colours_given_later(journey):
    given = arrays()
    plain, chosen = journey(
        [Mesh(given["positions"], given["triangles"], **k) for k in ({}, {"material": Diffuse()})]
    )
    assert isinstance(replace(plain, colors=given["colors"]).material.albedo, VertexColor)
    assert replace(chosen, colors=given["colors"]).material == Diffuse()


def test_meshes_of_the_same_arrays_share_one_copy_until_those_change():
    given = arrays()
    first = Mesh(**given)
    assert_shared(first, Mesh(**given))
    given["positions"][517, 1] += 1
    changed = Mesh(**given)
    assert changed.positions[517, 1] == first.positions[517, 1] + 1
    assert_shared(first, changed, ["triangles", "colors"])


@pytest.mark.parametrize("is_locked", [False, True])
def test_later_writes_to_the_callers_arrays_change_no_mesh(is_locked):
    given = {name: getattr(Mesh(**arrays()), name).copy() for name in arrays()}
    views = [each[:] for each in given.values()]
    for each in given.values():
        each.flags.writeable = not is_locked
    mesh = Mesh(**given)
    for view in views:
        view[:] = 0
    for name in given:
        np.testing.assert_array_equal(getattr(mesh, name), getattr(Mesh(**arrays()), name))


def peak_bytes(make_objects):
    tracemalloc.start()
    try:
        pack_scene(Scene(make_objects(), environment=None))
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("way", ["runs", "scattered", "exploded", "from the caller's arrays"])
def test_parts_take_about_the_memory_of_the_whole(way):
    given = arrays(120)
    triangles = given.pop("triangles")
    if way == "scattered":
        triangles = np.random.default_rng(0).permutation(triangles)

    def parts(count):
        pieces = np.array_split(triangles, count)
        if way == "from the caller's arrays":
            return [Mesh(triangles=each, **given) for each in pieces]
        whole = Mesh(triangles=triangles[:0], **given)
        step = np.array([way == "exploded", 0, 0], float)
        return [
            replace(whole, triangles=each, to_world=translate(number * step))
            for number, each in enumerate(pieces)
        ]

    assert peak_bytes(lambda: parts(100)) < 1.5 * peak_bytes(lambda: parts(1))
