"""Files of voxels."""

import re
import struct
import tracemalloc
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

from sunlit import Medium, SceneError, load_volume, translate
from sunlit.formats.grids.grid import Grid, box
from sunlit.formats.grids.resampling import fitted, resampled, spread
from support.grids import lumps, nano_file, nano_grid, vol_header, write_vol

ONE = vol_header((1, 1, 1))
SPECK = nano_grid({(1, 1, 1): np.ones((8, 8, 8))})


@pytest.mark.parametrize("shape", [(2, 3, 4), (2, 3, 4, 3)])
@pytest.mark.parametrize(("dtype", "top"), [("<f4", 1), ("<f2", 1), ("u1", 255)])
def test_a_vol_file_lies_in_its_box(shape, dtype, top):
    stored = (lumps(*shape) * top).astype(dtype)
    volume = load_volume(write_vol("puff.vol", stored, (-1, 0, 2, 1, 3, 6), dtype), Medium(2))
    np.testing.assert_allclose(volume.density, stored / top, 1e-6)
    np.testing.assert_allclose(volume.to_world, box((-1, 0, 2), (1, 3, 6)))
    assert (volume.medium, volume.name) == (Medium(2), "puff")


def test_an_empty_box_is_the_unit_cube_and_fields_override_the_file():
    write_vol("a.vol", lumps(2, 2, 2), [0] * 6)
    np.testing.assert_array_equal(load_volume("a.vol").to_world, np.eye(4))
    moved = load_volume("a.vol", to_world=translate((1, 2, 3)), interpolation="nearest")
    assert (moved.to_world[2, 3], moved.interpolation) == (3, "nearest")


@pytest.mark.parametrize("dtype", ["<f4", ">f8", "u2", "?"])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", [(2, 3, 4), (2, 3, 4, 1), (2, 3, 4, 3)])
def test_an_npy_file_keeps_its_values(dtype, order, shape):
    values = np.asarray(lumps(*shape) * 9, dtype, order)
    np.save("a.npy", values)
    np.testing.assert_array_equal(load_volume("a.npy").density, values.squeeze())


def test_a_scalar_field_may_be_negative():
    np.save("a.npy", lumps(2, 2, 2) - 1)
    assert load_volume("a.npy", transfer=[(-1, 0, 0), (0, 1, 1)]).density.max() < 0


@pytest.mark.parametrize("name", ["a.vol", "a.npy"])
def test_loading_makes_no_second_copy(name):
    values = lumps(200, 200, 200)
    write_vol("a.vol", values)
    np.save("a.npy", values)
    tracemalloc.start()
    try:
        load_volume(name)
        assert tracemalloc.get_traced_memory()[1] < 1.25 * values.nbytes
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("is_zipped", [False, True])
def test_nanovdb_gives_its_leaves_its_tiles_and_its_transform(is_zipped):
    leaf = lumps(8, 8, 8)
    smoke = nano_grid({(14, 1, 2): leaf}, {(15, 1, 2): 3.0}, 0.5, (1, 2, 3))
    Path("a.nvdb").write_bytes(nano_file(heat=SPECK, density=smoke, is_zipped=is_zipped))
    volume = load_volume("a.nvdb")
    np.testing.assert_array_equal(volume.density, np.pad(np.dstack([leaf, 3 + 0 * leaf]), 8))
    np.testing.assert_allclose(volume.to_world, box((-11.25, 1.75, 6.75), (4.75, 13.75, 18.75)))
    assert load_volume("a.nvdb", grid="heat").density.sum() == 8**3


def npy_header(text):
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(text)) + text.encode()


def npy_of(shape, descr="<f4"):
    return npy_header(str({"descr": descr, "fortran_order": False, "shape": shape}))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.vol", b"", "not a .vol file"),
        ("a.vol", ONE[:20], "cut short"),
        (
            "a.vol",
            vol_header((1024, 1024, 1024)) + bytes(9),
            "needs 4,294,967,296 bytes, and has 9",
        ),
        ("a.vol", vol_header((2**31 - 1,) * 3), "passes the limit"),
        ("a.vol", vol_header((-1, -1, 1)), "a cell or more"),
        ("a.vol", vol_header((1, 1, 1, 6)), "6 channels"),
        ("a.vol", vol_header((1, 1, 1), encoding=4), "encoding 4"),
        ("a.vol", vol_header((1, 1, 1), version=2), "version 2"),
        ("a.vol", ONE + struct.pack("<f", np.nan), "density must be .*nan"),
        ("a.vol", ONE + struct.pack("<f", -1), "density must be .*-1"),
        ("a.npy", ONE, "not a .npy file"),
        ("a.npy", npy_header("{'shape': (1,"), "header is damaged"),
        ("a.npy", npy_of((2, 2, 2)), "cut short"),
        ("a.npy", npy_of((2, 2)), "must have the shape"),
        ("a.npy", npy_of((10**9,) * 3), "passes the limit"),
        ("a.npy", npy_of((1, 1, 1), "|O"), "real numbers, not object"),
        ("a.vdb", ONE, "not an OpenVDB file"),
        ("a.vdb", b" BDV" + bytes(4) + struct.pack("<3I?36xII", 224, 9, 0, 1, 1, 2**31), "short"),
        ("a.nvdb", ONE, "not a NanoVDB file"),
        ("a.nvdb", nano_file(density=SPECK)[:-1], "cut short"),
        ("a.nvdb", nano_file(density=SPECK[:-1]), "tree is damaged"),
        ("a.nvdb", nano_file(density=SPECK[:800]), "tree is damaged"),
        ("a.nvdb", nano_file(density=SPECK[:748] + b"\x7f" * 12 + SPECK[760:]), "passes the limit"),
        ("a.nvdb", nano_file(fuel=SPECK, heat=SPECK), 'no grid is named "density"'),
        ("a.raw", ONE, "unknown volume format"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_refused(name, content, cause):
    Path(name).write_bytes(content)
    with pytest.raises(SceneError, match=f"^{name}: .*{cause}"):
        load_volume(name)


def test_openvdb_gives_its_tiles_its_transform_and_a_grid_by_name():
    openvdb = pytest.importorskip("openvdb", reason="PyPI has no OpenVDB")
    values = lumps(5, 4, 3) + 1
    smoke = openvdb.FloatGrid()
    smoke.name = "density"
    smoke.copyFromArray(values, (-2, 0, 7))
    smoke.transform = openvdb.createLinearTransform(0.5)
    heat = openvdb.FloatGrid()
    heat.name = "heat"
    heat.fill((0, 0, 0), (15, 15, 15), 2.0)
    openvdb.write("a.vdb", [heat, smoke])
    volume = load_volume("a.vdb")
    np.testing.assert_array_equal(volume.density, np.pad(values.T, 1))
    np.testing.assert_allclose(volume.to_world, box((-1.75, -0.75, 2.75), (1.75, 2.25, 5.25)))
    assert load_volume("a.vdb", grid="heat").density.sum() == 2 * 16**3
    with pytest.raises(SceneError, match='no grid is named "fuel"; the file has density, heat'):
        load_volume("a.vdb", grid="fuel")


def test_resampling_keeps_a_ramp_and_clamps_it():
    ramp = Grid(np.arange(4, dtype=np.float32).reshape(1, 1, 4), box((0, 0, 0), (4, 1, 1)))
    onto = Grid(np.zeros((1, 2, 4)), box((2.5, 0, 0), (4.5, 1, 1)))
    np.testing.assert_allclose(fitted(ramp, onto), [[[2.25, 2.75, 3, 3]] * 2])
    assert resampled(ramp, box((2, 0, 0), (5, 1, 1)), (1, 1, 3)).tolist() == [[[2, 3, 3]]]


def test_spreading_fills_the_cells_around_a_known_one():
    values = np.zeros((5, 5, 5))
    values[2, 2, 2] = 7
    np.testing.assert_array_equal(spread(values, values > 0), np.pad(np.full((3, 3, 3), 7), 1))


def test_the_recipe_in_the_manual_loads_its_smoke():
    page = (Path(__file__).parents[2] / "docs/volume-files.md").read_text("utf-8")
    [code] = re.findall(r"```python\n(.*?)```", page, re.S)
    write_vol("smoke.vol", lumps(4, 4, 4))
    with mock.patch("sunlit.render") as render:  # A kernel would take seconds to compile.
        exec(code, {})
    [cube] = render.call_args.args[0].objects
    assert cube.interior.medium == Medium(8, 72)
