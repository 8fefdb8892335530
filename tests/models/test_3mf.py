import numpy as np
import pytest
from numpy.testing import assert_allclose

from models.looking import assert_loads_or_is_refused, corners, damaged_copies, encoded, placed
from models.threemf_files import model, package, square
from sunlit import SceneError, SceneWarning
from sunlit.images.reading import read_pixels

GROUPS = """
<basematerials id="5"><base name="a" displaycolor="#FF0000"/><base name="b" displaycolor="#0000FF"/>
</basematerials>
<m:colorgroup id="6"><m:color color="#00FF00"/><m:color color="#80808000"/></m:colorgroup>
<m:compositematerials id="7" matid="5" matindices="0 1"><m:composite values="0.25 0.75"/>
</m:compositematerials>
<m:multiproperties id="8" pids="5 6"><m:multi pindices="1 0"/></m:multiproperties>"""
UUID = 'p:UUID="00000001-61cb-4c03-9d28-80fed5dfa1dc"'


def assembly(number, *components):
    rows = "".join(f"<component {each}/>" for each in components)
    return f'<object id="{number}"><components>{rows}</components></object>'


@pytest.fixture
def read(load):
    return lambda *arguments, parts=None: load("a.3mf", package(model(*arguments), parts))


@pytest.mark.parametrize(("unit", "metres"), [("", 0.01), ('unit="inch"', 0.254)])
def test_units_and_up(read, unit, metres):
    scene = read(square(), '<item objectid="1"/>', unit)
    assert scene.up == "z"
    assert_allclose(placed(*scene.objects).max(axis=0), (metres, metres, 0))


def test_items_place_components_which_share_their_arrays(read):
    turned = 'objectid="1" transform="0 1 0 -1 0 0 0 0 1 0 0 5"'
    resources = square(1, 'name="tile"') + square(3) + assembly(2, 'objectid="1"', turned)
    first, second = read(
        resources, '<item objectid="2" transform="2 0 0 0 2 0 0 0 2 1 0 0"/>'
    ).objects
    assert first.name == "tile"
    assert first.positions is second.positions
    assert_allclose(1000 * corners(second)[0], [[1, 0, 10], [1, 20, 10], [-19, 20, 10]], atol=1e-9)


def test_a_slicers_project(read):
    """It has a part for its meshes, a modifier, a repeated UUID and a triangle with no area."""
    collapsed = '<triangle v1="0" v2="3" v3="3"/>'
    meshes = model(square(1, UUID, more=collapsed) + square(2, f'type="other" {UUID}'), "")
    users = (f'p:path="/3D/Objects/a.model" objectid="{n}" {UUID}' for n in (1, 2))
    root = assembly(1, *users), '<item objectid="1" printable="1"/>', 'requiredextensions="p"'
    (mesh,) = read(*root, parts={"3D/Objects/a.model": meshes}).objects
    assert len(mesh.triangles) == 2


def test_a_slicers_paint_gets_a_warning(read):
    with pytest.warns(SceneWarning, match="painted in a slicer"):
        read(square(first='paint_color="4"'))


@pytest.mark.parametrize(("group", "color"), [(5, (1, 0, 0)), (7, (0.25, 0, 0.75)), (8, (0, 1, 0))])
def test_an_objects_colour(read, group, color):
    (mesh,) = read(GROUPS + square(1, f'pid="{group}" pindex="0"')).objects
    assert_allclose(mesh.material.albedo, color, atol=1e-6)


def test_colours_of_triangles_and_corners(read):
    (mesh,) = read(GROUPS + square(1, 'pid="5" pindex="1"', 'pid="6" p1="0" p2="1" p3="0"')).objects
    expected = [[(0, 1, 0), (0.216,) * 3, (0, 1, 0)], [(0, 0, 1)] * 3]
    assert_allclose(mesh.colors[mesh.triangles][..., :3], expected, atol=1e-3)


def test_a_texture(read):
    texture = """<m:texture2d id="2" path="/3D/a.png" contenttype="image/png" tilestyleu="mirror"/>
    <m:texture2dgroup id="3" texid="2"><m:tex2coord u="0" v="0"/><m:tex2coord u="1" v="0.5"/>
    </m:texture2dgroup>"""
    resources = GROUPS + texture + square(1, 'pid="5" pindex="0"', 'pid="3" p1="1" p2="0" p3="1"')
    textured, plain = read(resources, parts={"3D/a.png": encoded([[[1, 2, 3]]])}).objects
    assert_allclose(textured.uvs[textured.triangles], [[(1, 0.5), (0, 0), (1, 0.5)]])
    assert textured.material.albedo.wrap == ("mirror", "repeat")
    assert read_pixels(textured.material.albedo.source).tolist() == [[[1, 2, 3]]]
    assert len(plain.triangles) == 1


def test_beams(read):
    lattice = '<b:beamlattice radius="2" minlength="0.1"><b:beams><b:beam v1="0" v2="2" r2="1"/>'
    lattice += '<b:beam v1="1" v2="3"/></b:beams></b:beamlattice></mesh>'
    beams, _ = read(square().replace("</mesh>", lattice)).objects
    assert_allclose(beams.points[:2], [(0, 0, 0), (10, 10, 0)])
    assert_allclose(beams.radius, [2, 1, 2, 2])


DOUBLING = "".join(assembly(n + 1, *[f'objectid="{n}"'] * 2) for n in range(1, 40))


@pytest.mark.parametrize(
    ("root", "message"),
    [
        (
            model(square(), '<item objectid="1"/>' * 2)[:-36],
            "3dmodel.model:8: the file is cut short",
        ),
        (model(square(more='<triangle v1="0" v2="1" v3="9"/>')), "damaged"),
        (model(assembly(1, 'objectid="1"')), "damaged"),
        (model(square(), ""), "builds no triangles"),
        (model(square() + DOUBLING, '<item objectid="40"/>'), "limit of 1,000,000"),
        (model("").replace("<model", '<!DOCTYPE a [<!ENTITY b "c">]><model'), "entities"),
    ],
    ids=range(6),
)
def test_errors(load, root, message):
    with pytest.raises(SceneError, match=message):
        load("a.3mf", package(root))


def test_a_zip_bomb_is_refused(load):
    with pytest.raises(SceneError, match="inflates past"):
        load("a.3mf", package(" " * (90 << 20)))


def test_damage(write, load):
    root = model(GROUPS + square(1, 'pid="5" pindex="1"', 'pid="6" p1="0"')).encode()
    for cut in np.linspace(0, len(package(root)) - 1, 10).astype(int):
        with pytest.raises(SceneError, match="cut short"):
            load("a.3mf", package(root)[:cut])
    for each in [*damaged_copies(package(root), 30), *map(package, damaged_copies(root, 30))]:
        assert_loads_or_is_refused(write("a.3mf", each))
