"""Native instances and point instancers."""

import numpy as np
import pytest
from models.looking import named

import sunlit
from usd.stages import BINDS, FLAT, SQUARE, at, bound, load, material, names, prim

TILE = prim("Mesh", "tile", SQUARE, FLAT, at(0, 1))
PROTOTYPE = f'class Xform "proto" {{\n{TILE}}}\n'


def instance(name, *lines):
    return prim("Xform", name, *lines, meta=f"instanceable = true\nreferences = </proto>\n{BINDS}")


def instancer(name, prototypes, positions, *lines):
    return prim(
        "PointInstancer",
        name,
        f"rel prototypes = [{', '.join(f'<{each}>' for each in prototypes)}]",
        f"point3f[] positions = {positions}",
        f"int[] protoIndices = {[i % len(prototypes) for i in range(len(positions))]}",
        *lines,
    )


def test_instances_share_their_arrays_but_inherit_their_own_looks():
    blue = "color3f[] primvars:displayColor = [(0, 0, 1)]"
    group = prim("Xform", "g", bound("/m"), instance("c"), meta=BINDS)
    others = instance("d", bound("/n")), instance("e")
    scene = load(
        PROTOTYPE, material("m"), material("n"), instance("a", at(3)), instance("b", blue), group,
        *others,
    )  # fmt: skip
    a, b, c, d, e = (named(scene, f"/{each}/tile") for each in ("a", "b", "g/c", "d", "e"))
    assert len({id(each.positions) for each in scene.objects}) == 1
    assert a.to_world[:3, 3].tolist() == [3, 1, 0]
    assert (b.material.albedo, c.material.name, d.material.name) == ((0, 0, 1), "m", "n")
    assert e.material is a.material


def test_a_point_instancer_places_turns_hides_and_paints():
    lines = (
        "quatf[] orientationsf = [(0.70710678, 0, 0, 0.70710678), (1,0,0,0), (1,0,0,0), (1,0,0,0)]",
        "float3[] scales = [(2, 2, 2), (1, 1, 1), (1, 1, 1), (1, 1, 1)]",
        "int64[] ids = [7, 8, 9, 10]",
        "int64[] invisibleIds = [9]",
        'color3f[] primvars:displayColor = [(1,0,0), (0,1,0), (0,0,1), (1,1,1)] (interpolation = "vertex")',  # noqa: E501
        f'over "kinds" {{\n{TILE}{prim("Sphere", "ball")}}}',
    )
    positions = [(x, 0, 0) for x in range(4)]
    scene = load(instancer("p", ["/p/kinds/tile", "/p/kinds/ball"], positions, *lines))
    assert names(scene) == ["/p[10]/ball", "/p[7]/tile", "/p[8]/ball"]
    assert named(scene, "/p[7]/tile").to_world[:3, 3] == pytest.approx([-2, 0, 0], abs=1e-6)
    assert named(scene, "/p[8]/ball").material.albedo == (0, 1, 0)


def test_instancers_nest():
    inner = instancer("row", ["/grid/row/one"], [(0, 0, 0), (1, 0, 0)], instance("one"))
    scene = load(PROTOTYPE, instancer("grid", ["/grid/row"], [(0, 0, 0), (0, 0, 5)], inner, at(10)))
    places = sorted(each.to_world[:3, 3].tolist() for each in scene.objects)
    assert np.array_equal(places, [(10, 1, 0), (10, 1, 5), (11, 1, 0), (11, 1, 5)])


def test_endless_instancing_is_refused():
    with pytest.raises(sunlit.SceneError, match="within its own prototype"):
        load(prim("Xform", "a", instancer("p", ["/a"], [(0, 0, 0)])))
    nested = TILE
    for depth in range(4, 0, -1):
        inner = "/p" * depth + ("/tile" if depth == 4 else "/p")
        nested = instancer("p", [inner], [(0, 0, 0)] * 40, nested)
    with pytest.raises(sunlit.SceneError, match="limit of 1,000,000 objects"):
        load(nested)


def test_each_instance_has_its_own_collections():
    def with_collection(name, *lines):
        bond = f"rel material:binding:collection:k = [</{name}.collection:k>, </m>]"
        return instance(name, bond, *lines).replace('API"', 'API", "CollectionAPI:k"')

    a = with_collection("a", "rel collection:k:includes = </a/tile>")
    scene = load(PROTOTYPE, material("m"), a, with_collection("b"))
    assert [each.material.name for each in scene.objects] == ["m", ""]
