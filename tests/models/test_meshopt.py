import base64
import json
from contextlib import suppress

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import sunlit
from models.looking import SAMPLES, assert_same_points, corners, damaged_copies
from sunlit import SceneError
from sunlit.formats.meshopt import FILTERS, MODES

CASES = {each["name"]: each for each in json.loads((SAMPLES / "meshopt.json").read_text())}


def decoded(case, data):
    rows = MODES[case["mode"]](np.frombuffer(data, np.uint8), case["count"], case["stride"])
    return FILTERS[case["filter"]](rows).ravel()


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_streams_decode_as_in_meshoptimizer(case):
    result = decoded(case, base64.b64decode(case["encoded"]))
    expected = np.frombuffer(base64.b64decode(case["decoded"]), np.uint8)
    if case["filter"] in ("NONE", "EXPONENTIAL"):
        assert_array_equal(result, expected)
    else:  # The specification allows one unit in the last place.
        kind = f"<i{case['stride'] // 4}"
        assert_allclose(result.view(kind), expected.view(kind), atol=1, rtol=0)


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_damaged_streams_are_refused_or_keep_their_size(case):
    data = base64.b64decode(case["encoded"])
    for cut in 0, 1, len(data) // 2, len(data) - 1:
        with pytest.raises(SceneError, match="damaged"):
            decoded(case, data[:cut])
    for each in damaged_copies(data, 100):
        with suppress(SceneError):
            assert len(decoded(case, each)) == case["count"] * case["stride"]


@pytest.mark.parametrize("name", ["ext_meshopt.glb", "khr_meshopt.glb"])
def test_gltfpack_files_are_their_original(name):
    original, packed = (sunlit.load(SAMPLES / each).objects for each in ("scene.glb", name))
    for material in {each.material.name for each in original}:
        centres = [
            np.vstack([corners(x).mean(axis=1) for x in meshes if x.material.name == material])
            for meshes in (original, packed)
        ]
        assert_same_points(*centres, 0.002)
    paints = [next(x.colors for x in each if x.colors is not None) for each in (original, packed)]
    assert_same_points(paints[0][:, :3], paints[1][:, :3], 0.01)


def compress(gltf, **fields):
    """The square's indices become a compressed view, whose fallback buffer is missing."""
    data = bytes([0xD1, 0, 4, 4, 6, 8, 4, 0, 0, 0, 0])
    packing = gltf.json["bufferViews"][gltf.view(data)] | {"count": 6, "byteStride": 2}
    extension = {"EXT_meshopt_compression": packing | {"mode": "INDICES"} | fields}
    gltf.json["bufferViews"][1] = {"buffer": 1, "byteLength": 12, "extensions": extension}


def test_a_fallback_buffer_is_not_read(gltf):
    compress(gltf)
    assert_array_equal(gltf.mesh().triangles, [[0, 1, 2], [0, 2, 3]])


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"count": 10**9}, "are not the view's 12"),
        ({"mode": "QUADS"}, "mode must be one of"),
        ({"filter": "QUATERNION"}, "byteStride must be 8"),
        ({"byteLength": 9}, "damaged"),
    ],
)
def test_errors_name_the_view(gltf, fields, message):
    compress(gltf, **fields)
    with pytest.raises(SceneError, match=rf"bufferViews\[1\].*{message}"):
        gltf.load()
