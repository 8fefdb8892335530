import copy
import json

import DracoPy
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.gltf_files import HALVES, SQUARE, Gltf
from models.looking import assert_loads_or_is_refused, edits, encoded
from sunlit import SceneError


def put(document, path, value):
    *parents, last = path
    for key in parents:
        document = document[key]
    document[last] = value


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (["extensionsRequired"], ["EXT_lights_ies"], "requires EXT_lights_ies"),
        (["asset", "version"], "1.0", 'version "1.0" is not supported'),
        (["nodes", 0, "children"], [0], "nodes[0]: the nodes form a cycle"),
        (["nodes", 0, "mesh"], 3, "nodes[0]: mesh 3 is out of range: there are 1 meshes"),
        (["nodes", 0, "mesh"], -1, "nodes[0]: mesh must be a whole number"),
        (["nodes", 0, "scale"], [1, 1], "nodes[0]: scale must be 3 numbers"),
        (["nodes", 0, "scale"], [1, 1, 1e30], "nodes[0]: to_world must be finite and within"),
        (["accessors", 0, "count"], 3, "primitives[0]: index 3 is out of range: there are 3"),
        (["accessors", 0, "count"], 10**12, "accessors[0]: its 1,000,000,000,000 elements end at"),
        (["accessors", 0], {"count": 10**9, "type": "VEC3", "componentType": 5126}, "the limit"),
        (["accessors", 0, "type"], "VEC2", "attributes: POSITION must have 3 components, not 2"),
        (["bufferViews", 0, "byteLength"], 999, "bufferViews[0]: it ends at byte 999"),
        (["meshes", 0, "primitives"], [], "no triangles, points or lines"),
    ],
)
def test_errors_give_the_file_and_the_place(gltf, path, value, message):
    put(gltf.json, path, value)
    with pytest.raises(SceneError, match=r"model\.gltf: ") as caught:
        gltf.load()
    assert message in str(caught.value)


def test_nodes_that_double_at_each_level_are_refused(gltf):
    for child in range(200):
        gltf.json["scenes"][0]["nodes"] = [gltf.add("nodes", {"children": [child, child]})]
    with pytest.raises(SceneError, match=r"nodes\[200\]: .* limit of 1,000,000 nodes"):
        gltf.load()


def test_a_vast_count_of_instances_is_refused(gltf):
    attributes = {"_ID": gltf.add("accessors", {"count": 10**10})}
    gltf.node["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": attributes}}
    with pytest.raises(SceneError, match=r"nodes\[0\]: .* limit of 1,000,000"):
        gltf.load()


def test_truncated_files(gltf, load):
    for end in 8, 16, 100, -1:
        with pytest.raises(SceneError, match=r"a\.glb: the file is cut short"):
            load("a.glb", gltf.binary()[:end])
    with pytest.raises(SceneError, match=r"a\.gltf:4: not valid JSON"):
        load("a.gltf", json.dumps(gltf.document(), indent=0)[:32])
    with pytest.raises(SceneError, match="nested too deeply"):
        load("a.gltf", "[" * 100_000)


def _everything():
    """A file that uses each feature."""
    gltf = Gltf(None)
    quads = gltf.accessor(np.ones((4, 4), "f4"))
    sparse = {"bufferView": 1, "componentType": 5123}
    gltf.json["accessors"][0]["sparse"] = {
        "count": 1,
        "indices": sparse,
        "values": {"bufferView": 0},
    }
    gltf.attributes |= {"NORMAL": 0, "TANGENT": quads, "COLOR_0": quads, "WEIGHTS_0": quads}
    gltf.attributes["JOINTS_0"] = gltf.accessor(np.zeros((4, 4), "u1"), normalized=False)
    gltf.primitive |= {"mode": 5, "targets": [{"POSITION": 0, "TANGENT": 0}]}
    slot = gltf.texture(encoded([[[1, 2, 3]]]), sampler=gltf.add("samplers", {"wrapS": 33071}))
    slot |= {"texCoord": 1, "scale": 1}
    slot["extensions"] = {"KHR_texture_transform": {"rotation": 1, "scale": [1, 2]}}
    gltf.material(
        {"unlit": {}, "pbrSpecularGlossiness": {"diffuseTexture": slot}}, alphaMode="BLEND"
    )
    packed = DracoPy.encode(SQUARE, HALVES.reshape(2, 3))
    draco = {"bufferView": gltf.view(packed, byteStride=0), "attributes": {"POSITION": 0}}
    other = {"attributes": {"POSITION": 0}, "extensions": {"KHR_draco_mesh_compression": draco}}
    gltf.json["meshes"][0]["primitives"].append(other | {"material": 0})
    volume = {"thicknessFactor": 1, "attenuationDistance": 1}
    gltf.material(
        {"volume": volume, "ior": {"ior": 2}, "emissive_strength": {"emissiveStrength": 2}},
        normalTexture=slot, emissiveFactor=[1, 0, 0], alphaMode="MASK", alphaCutoff=0.1,
        pbrMetallicRoughness={"baseColorTexture": slot}, doubleSided=True, name="a",
    )  # fmt: skip
    gltf.add("cameras", {"type": "perspective", "perspective": {"yfov": 1, "aspectRatio": 1}})
    lights = [{"type": "spot", "intensity": 1, "spot": {"outerConeAngle": 1}}]
    gltf.json["extensions"] = {"KHR_lights_punctual": {"lights": lights}}
    gltf.add(
        "nodes",
        {"camera": 0, "scale": [1, 1, 1], "extensions": {"KHR_lights_punctual": {"light": 0}}},
    )
    unbind = gltf.accessor(np.eye(4, dtype="f4").reshape(1, 16))
    gltf.node |= {"skin": gltf.add("skins", {"joints": [1], "inverseBindMatrices": unbind})}
    gltf.node |= {"children": [1], "weights": [0.5], "rotation": [0, 0, 0, 1]}
    gltf.node["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": {"ROTATION": quads}}}
    return gltf


def _paths(value, path=()):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    return [found for key in keys for found in [(*path, key), *_paths(value[key], (*path, key))]]


EVERYTHING = _everything()
DOCUMENT = json.loads(json.dumps(EVERYTHING.document()))
VALUES = st.integers(-1, 8) | st.sampled_from(
    [
        *(None, True, 0.5, 1e-320, 1e30, float("nan"), 2**31, 2**53, 10**400, 5120, 5125, 5126),
        *("", "VEC4", "SCALAR", "data:", "data:;base64,A", "\0", "\ud800", "%ff", ".."),
        *([], {}, [0], [[]], [{}], [0, 0, 0], {"index": 0}),
    ]
)


def test_the_undamaged_file_loads(load):
    assert len(load("a.glb", EVERYTHING.binary()).objects) == 8


@settings(max_examples=600)
@given(st.lists(st.tuples(st.sampled_from(_paths(DOCUMENT)), VALUES), min_size=1, max_size=2))
def test_wrong_values_give_a_scene_or_a_scene_error(tmp_path_factory, changes):
    document = copy.deepcopy(DOCUMENT)
    for path, value in sorted(changes, key=lambda change: -len(change[0])):
        put(document, path, value)
    (path := tmp_path_factory.getbasetemp() / "damaged.gltf").write_text(json.dumps(document))
    assert_loads_or_is_refused(path)


@settings(max_examples=400)
@given(st.booleans(), st.data())
def test_wrong_bytes_give_a_scene_or_a_scene_error(tmp_path_factory, in_buffer, data):
    content = EVERYTHING.binary()
    junk = [b"\xff" * 4, b"\0" * 4, b"9", b"-", b'"', b"\x80\x7f"]
    start = len(content) - len(EVERYTHING.buffer) if in_buffer else 0
    damaged = content[:start] + data.draw(edits(content[start:], junk))
    path = tmp_path_factory.getbasetemp() / "damaged.glb"
    path.write_bytes(damaged.ljust(len(content) * in_buffer, b"\0"))
    assert_loads_or_is_refused(path)
