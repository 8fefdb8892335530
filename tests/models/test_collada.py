import numpy as np
import pytest
from numpy.testing import assert_allclose

import sunlit
from models.looking import areas, assert_loads_or_is_refused, damaged_copies, encoded, placed
from sunlit import Multiply, SceneError, SceneWarning
from sunlit.images.reading import read_pixels

PIXEL = encoded([[[1, 2, 3]]])
SQUARE = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]])
BINDING = """<bind_material><technique_common><instance_material symbol="s" target="#material"/>
</technique_common></bind_material>"""
TILE = f'<instance_geometry url="#square">{BINDING}</instance_geometry>'
CORNERS = '<input semantic="VERTEX" source="#vertices" offset="0"/>'
UVS = '<input semantic="TEXCOORD" source="#uvs" offset="0" set="0"/>'
QUAD = f'<polylist count="1" material="s">{CORNERS}{UVS}<vcount>4</vcount><p>0 1 2 3</p></polylist>'
TEXTURED = '<lambert><diffuse><texture texture="sampler" texcoord="UV"/></diffuse></lambert>'


def source(name, axes, rows):
    numbers = " ".join(map(str, np.ravel(rows)))
    columns = "".join(f'<param name="{each}" type="float"/>' for each in axes)
    return f"""<source id="{name}"><float_array id="{name}s" count="{np.size(rows)}">{numbers}
</float_array><technique_common><accessor source="#{name}s" count="{len(rows)}"
stride="{len(axes)}">{columns}</accessor></technique_common></source>"""


def dae(nodes=TILE, asset="", faces=QUAD, shader="<lambert/>", image="", libraries=""):
    return f"""<?xml version="1.0" encoding="utf-8"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset>{asset}</asset>
<library_images><image id="image">{image}</image></library_images>
<library_effects><effect id="effect"><profile_COMMON>
<newparam sid="surface"><surface type="2D"><init_from>image</init_from></surface></newparam>
<newparam sid="sampler"><sampler2D><source>surface</source></sampler2D></newparam>
<technique sid="common">{shader}</technique></profile_COMMON></effect></library_effects>
<library_materials><material id="material" name="Paint"><instance_effect url="#effect"/></material>
</library_materials>
<library_geometries><geometry id="square"><mesh>
{source("points", "XYZ", SQUARE)}{source("uvs", "ST", SQUARE[:, :2])}
{source("colors", "RGB", [[1, 0, 0.5]] * 4)}
<vertices id="vertices"><input semantic="POSITION" source="#points"/></vertices>{faces}
</mesh></geometry></library_geometries>{libraries}
<library_visual_scenes><visual_scene id="scene"><node name="Tile">{nodes}</node></visual_scene>
</library_visual_scenes><scene><instance_visual_scene url="#scene"/></scene></COLLADA>"""


@pytest.fixture
def read(load):
    return lambda *nodes, **parts: load("a.dae", dae(*nodes, **parts)).objects


def test_up_and_units(read):
    (mesh,) = read(asset='<unit meter="0.01"/><up_axis>Z_UP</up_axis>')
    assert mesh.name == "Tile"
    assert_allclose(placed(mesh).mean(axis=0), (0.005, 0, -0.005), atol=1e-8)


def test_instances_of_nodes(read):
    library = f'<library_nodes><node id="part"><scale>2 2 2</scale>{TILE}</node></library_nodes>'
    use = '<node><translate>{} 0 0</translate><instance_node url="#part"/></node>'
    first, second = read(use.format(0) + use.format(5), libraries=library)
    assert first.positions is second.positions
    assert placed(second)[:, 0].min() == 5
    assert areas(second).sum() == 4


def test_phong(read):
    (mesh,) = read(
        shader="""<phong><emission><color>0 0.5 0 1</color></emission>
        <diffuse><color>1 0.5 0 1</color></diffuse>
        <specular><color>0.25 0.25 0.25 1</color></specular>
        <shininess><float>30</float></shininess><transparent><color>1 1 1 1</color></transparent>
        <transparency><float>0.75</float></transparency></phong>"""
    )
    material = mesh.material
    assert_allclose([material.base_color, mesh.light.radiance], [(1, 0.5, 0), (0, 0.5, 0)])
    assert (material.specular, material.roughness, material.opacity) == (0.5, 0.5, 0.75)
    assert material.name == "Paint"


def test_sketchups_colours_are_srgb(read):
    tool = "<contributor><authoring_tool>SketchUp 21</authoring_tool></contributor>"
    (mesh,) = read(
        asset=tool, shader="<lambert><diffuse><color>1 0.5 0 1</color></diffuse></lambert>"
    )
    assert_allclose(mesh.material.albedo, (1, 0.214, 0), atol=1e-3)


@pytest.mark.parametrize(
    "image", ["<init_from>file:///C:/maps/old%20oak.png</init_from>", f"<data>{PIXEL.hex()}</data>"]
)
def test_textures(read, write, image):
    write("maps/old oak.png", PIXEL)
    (mesh,) = read(shader=TEXTURED, image=image)
    assert read_pixels(mesh.material.albedo.source).tolist() == [[[1, 2, 3]]]
    assert_allclose(mesh.uvs, mesh.positions[:, :2])


def test_a_texture_out_of_reach_is_not_opened(load, write):
    image = f"<init_from>{write('secret.png', PIXEL)}</init_from>"
    with pytest.warns(SceneWarning, match="outside the folders"):
        load("a/b/a.dae", dae(shader=TEXTURED, image=image))


@pytest.mark.parametrize("size", [1, 1e-4, 1e-6])
def test_a_concave_polygon_of_any_size(load, size):
    notched = size * np.array([[0, 2, 0], [0, 0, 0], [2, 0, 0], [2, 2, 0], [1, 1, 0]])
    faces = f'<polygons count="2">{CORNERS}<p>0 1 2 3 4</p><p>0 1</p></polygons>'
    content = dae(faces=faces).replace(
        source("points", "XYZ", SQUARE), source("points", "XYZ", notched)
    )
    assert np.abs(areas(*load("a.dae", content).objects)).sum() == pytest.approx(
        3 * size**2, abs=0, rel=1e-5
    )


@pytest.mark.parametrize(("color", "is_replaced"), [("0.5 0.5 0.5", True), ("1 1 0.5", False)])
def test_vertex_colours_replace_a_grey_and_multiply_a_tint(read, color, is_replaced):
    (mesh,) = read(
        faces=QUAD.replace(UVS, '<input semantic="COLOR" source="#colors" offset="0"/>'),
        shader=f"<lambert><diffuse><color>{color} 1</color></diffuse></lambert>",
    )
    assert isinstance(mesh.material.albedo, sunlit.VertexColor if is_replaced else Multiply)
    assert_allclose(mesh.colors[:, :3], [(1, 0, 0.214)] * 4, atol=1e-3)


def test_vertex_colours_replace_one_of_their_own_as_trimesh_writes_it(read):
    (mesh,) = read(
        faces=QUAD.replace(UVS, '<input semantic="COLOR" source="#colors" offset="0"/>'),
        shader="<lambert><diffuse><color>1 0 0.5 1</color></diffuse></lambert>",
    )
    assert isinstance(mesh.material.albedo, sunlit.VertexColor)


@pytest.mark.parametrize(("tag", "corners"), [("lines", "0 2 2 3"), ("linestrips", "0 2 3")])
def test_lines(read, tag, corners):
    _, lines = read(faces=f'{QUAD}<{tag} count="1">{CORNERS}<p>{corners}</p></{tag}>')
    assert_allclose(lines.points, [(0, 0, 0), (1, 1, 0), (1, 1, 0), (0, 1, 0)])


def test_a_skin_stands_in_its_bind_shape(read):
    matrix = "<bind_shape_matrix>1 0 0 3 0 1 0 0 0 0 1 0 0 0 0 1</bind_shape_matrix>"
    skin = f'<controller id="skin"><skin source="#square">{matrix}</skin></controller>'
    nodes = f'<scale>9 9 9</scale><instance_controller url="#skin">{BINDING}</instance_controller>'
    with pytest.warns(SceneWarning, match="skins and morphs are not applied"):
        (mesh,) = read(nodes, libraries=f"<library_controllers>{skin}</library_controllers>")
    assert_allclose(placed(mesh).max(axis=0), (4, 1, 0))
    assert mesh.name == "Tile"


def test_only_what_moves_gets_a_warning(read):
    def animation(rows):
        sampler = '<sampler><input semantic="OUTPUT" source="#keys"/></sampler>'
        body = f"<animation>{source('keys', 'XY', rows)}{sampler}</animation>"
        return f"<library_animations>{body}</library_animations>"

    read(libraries=animation([[1, 2], [1, 2]]))
    with pytest.warns(SceneWarning, match="animation is not read"):
        read(libraries=animation([[1, 2], [1, 3]]))


TWICE = '<node id="n{0}"><instance_node url="#n{1}"/><instance_node url="#n{1}"/></node>'
DOUBLING = "".join(TWICE.format(n, n + 1) for n in range(40))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (dae().replace("<COLLADA", '<!DOCTYPE a [<!ENTITY b "c">]><COLLADA'), ":2: .*entities"),
        (dae(f'<node id="a">{TILE}<instance_node url="#a"/></node>'), "cycle"),
        (dae(f'{DOUBLING}<node id="n40">{TILE}</node>'), "limit of 1,000,000"),
        (dae(TILE + '<instance_geometry url="#lost"/>'), '"#lost" is missing'),
        (dae('<instance_node url="other.dae#a"/>'), "in another file"),
        (dae().replace('count="12"', 'count="4000000000"'), "but has 12"),
        (dae().replace("0 1 2 3", "0 1 2 7"), "damaged"),
        (dae().replace("0 1 2 3", "0 1 2"), "damaged"),
        (dae().replace("0 1 2 3", "0 1 x 3"), 'has "x" among its indices'),
        (dae(""), "no meshes"),
        ("<scene/>", "not a COLLADA file"),
    ],
    ids=range(11),
)
def test_errors(load, content, message):
    with pytest.raises(SceneError, match=message):
        load("a.dae", content)


def test_damage(write, load):
    content = dae(shader=TEXTURED, image=f"<data>{PIXEL.hex()}</data>").encode()
    for cut in np.linspace(0, len(content) - 1, 20).astype(int):
        with pytest.raises(SceneError, match="cut short"):
            load("a.dae", content[:cut])
    for each in damaged_copies(content, 100, [b"-1", b"9", b" ", b"99999"]):
        assert_loads_or_is_refused(write("a.dae", each))
