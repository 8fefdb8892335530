"""Networks of nodes, and binding."""

import numpy as np
import pytest
from models.looking import encoded, facing, shot

import sunlit
from sunlit.scene.inputs import nodes_of
from usd.stages import (
    BINDS,
    FLAT,
    SQUARE,
    bound,
    layer,
    load,
    material,
    package,
    prim,
    shader,
    textured,
    write,
)

QUARTERS = [[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (128, 128, 128)]]
GLOW = "color3f inputs:emissiveColor"
READER = shader(
    "uv", "UsdPrimvarReader_float2", 'string inputs:varname = "st"', "float2 outputs:result"
)


def surface(*inputs, nodes="", meta=""):
    square = prim("Mesh", "square", SQUARE, FLAT, bound("/m"), meta=BINDS)
    return load(material("m", *inputs, nodes=nodes), square, meta=meta).objects[0]


def quarters(scene):
    """The glow in the middle of each quarter of the square, top row first."""
    return shot(scene, facing(0.5, 0.5, 1, (16, 16)), spp=1, radiance=0).rgb[4::8, 4::8]


def images_of(mesh):
    return [each for each in nodes_of(mesh.material) if isinstance(each, sunlit.ImageTexture)]


@pytest.fixture(autouse=True)
def picture(in_an_empty_folder):
    write("quarters.png", encoded(np.kron(QUARTERS, np.ones((32, 32, 1)))))


def test_both_workflows():
    metal = surface("float inputs:metallic = 1", "float inputs:ior = 2", f"{GLOW} = (1, 2, 3)")
    assert (metal.material.metallic, metal.material.ior) == (1, 2)
    assert metal.material.base_color == pytest.approx([0.18] * 3)
    assert (metal.light.radiance, metal.light.two_sided) == ((1, 2, 3), False)
    lines = "int inputs:useSpecularWorkflow = 1", "color3f inputs:specularColor = (0.04, 0.4, 0)"
    glossy = surface("float inputs:metallic = 1", *lines).material
    assert (glossy.metallic, *glossy.specular_color) == pytest.approx((0, 1, 10, 0))


def test_opacity():
    half = "float inputs:opacity = 0.5"
    assert surface(half, 'token inputs:opacityMode = "presence"').material.opacity == 0.5
    assert surface(half, meta='doc = "Blender v5"').material.opacity == 0.5
    assert surface(half, "float inputs:opacityThreshold = 0.5").material.opacity == 1
    assert surface(half, "float inputs:opacityThreshold = 0.6").material.opacity == 0
    rough = surface(half).material
    assert rough.opacity * rough.specular_color[0] == pytest.approx(1)
    assert isinstance(surface(half, "float inputs:roughness = 0").material.first, sunlit.ThinGlass)


def test_a_texture_is_transformed_scaled_and_biased():
    turn = shader(
        "x", "UsdTransform2d", "float2 inputs:in.connect = </m/uv.outputs:result>",
        "float inputs:rotation = 90", "float2 inputs:translation = (1, 0)", "float2 outputs:result",
    )  # fmt: skip
    inputs = (
        "float2 inputs:st.connect = </m/x.outputs:result>",
        "float4 inputs:scale = (2, 1, 1, 1)",
        "float4 inputs:bias = (0, 0, 0.5, 0)",
    )
    scene = load(textured("quarters.png", *inputs, use=GLOW, nodes=READER + turn))
    linear = np.where(np.equal(QUARTERS, 128), 0.2159, np.divide(QUARTERS, 255))
    expected = np.rot90(linear, -1) * (2, 1, 1) + (0, 0, 0.5)
    assert quarters(scene) == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("is_packed", [False, True])
def test_udim_tiles(is_packed):
    tiles = {
        f"t.{n}.png": encoded(np.full((32, 32, 3), c))
        for n, c in [(1001, (255, 0, 0)), (1012, (0, 255, 0))]
    }
    text = layer(textured("t.<UDIM>.png", use=GLOW))
    text = text.replace("(1, 0), (1, 1), (0, 1)", "(2, 0), (2, 2), (0, 2)")
    for name, content in {} if is_packed else tiles.items():
        write(name, content)
    path = package("p.usdz", {"s.usda": text} | tiles) if is_packed else write("s.usda", text)
    found = quarters(sunlit.load(path))
    assert np.array([found[1, 0], found[0, 1]]) == pytest.approx(np.eye(2, 3), abs=2e-3)


@pytest.mark.parametrize(
    ("use", "output", "setting", "space"),
    [
        ("float inputs:roughness", "g", "auto", "srgb"),
        ("color3f inputs:diffuseColor", "rgb", "raw", "linear"),
        ("normal3f inputs:normal", "rgb", "auto", "linear"),
    ],
)
def test_colour_spaces_and_wraps(use, output, setting, space):
    inputs = f'token inputs:sourceColorSpace = "{setting}"', 'token inputs:wrapS = "mirror"'
    [image] = images_of(load(textured("quarters.png", *inputs, use=use, output=output)).objects[0])
    assert (image.colorspace, image.wrap) == (space, ("mirror", "repeat"))


def test_the_usual_scale_and_bias_of_a_normal_map_cost_nothing():
    inputs = "float4 inputs:scale = (2, 2, 2, 1)", "float4 inputs:bias = (-1, -1, -1, 0)"
    [mesh] = load(textured("quarters.png", *inputs, use="normal3f inputs:normal")).objects
    assert images_of(mesh) == [mesh.material.normal_map]


def test_a_missing_glow_does_not_shine():
    with pytest.warns(sunlit.SceneWarning, match="lost.png"):
        scene = load(textured("lost.png", "float4 inputs:fallback = (1, 1, 1, 1)", use=GLOW))
    assert scene.objects[0].light is None


def test_inputs_pass_through_graphs_and_interfaces():
    graph = prim(
        "NodeGraph",
        "g",
        "float inputs:r.connect = </m.inputs:r>",
        "float outputs:r.connect = </m/g.inputs:r>",
    )
    link = "float inputs:roughness.connect = </m/g.outputs:r>"
    assert surface(link, nodes=f"float inputs:r = 0.25\n{graph}").material.roughness == 0.25


def test_a_loop_of_nodes_is_an_error():
    turn = shader(
        "x",
        "UsdTransform2d",
        "float2 inputs:in.connect = </m/x.outputs:result>",
        "float2 outputs:result",
    )
    with pytest.raises(sunlit.SceneError, match="loop"):
        load(
            textured("quarters.png", "float2 inputs:st.connect = </m/x.outputs:result>", nodes=turn)
        )


@pytest.mark.parametrize(("node", "roughness"), [("geompropvalue", 0.75), ("noise2d", 0.25)])
def test_materialx_comes_first_if_all_its_nodes_are_known(node, roughness):
    link = "float inputs:specular_roughness.connect = </m/n.outputs:out>"
    nodes = (
        "token outputs:mtlx:surface.connect = </m/x.outputs:out>",
        shader("x", "ND_standard_surface_surfaceshader", "token outputs:out", link),
        shader("n", f"ND_{node}_float", "float inputs:default = 0.75", "float outputs:out"),
    )
    found = surface("float inputs:roughness = 0.25", nodes="\n".join(nodes))
    assert found.material.roughness == roughness


def test_old_files_bind_without_the_schema():
    assert load(material("m"), prim("Cube", "c", bound("/m"))).objects[0].material.name == "m"


def test_binding_by_strength_purpose_and_collection():
    def cube(name, *lines):
        return prim("Cube", name, bound("/own"), *lines, meta=BINDS)

    chosen = (
        "rel collection:c:includes = </set/in>",
        "rel material:binding:collection:c = [</set.collection:c>, </other>]",
    )
    both = 'prepend apiSchemas = ["MaterialBindingAPI", "CollectionAPI:c"]'
    scene = load(
        material("own"),
        material("other"),
        prim("Xform", "weak", bound("/other"), cube("c"), meta=BINDS),
        prim("Xform", "strong", bound("/other", "strongerThanDescendants"), cube("c"), meta=BINDS),
        cube("full", "rel material:binding:full = </other>"),
        prim("Xform", "set", *chosen, prim("Cube", "in"), prim("Cube", "out"), meta=both),
    )
    found = [each.material.name for each in scene.objects]
    assert found == ["own", "other", "other", "other", ""]


def test_a_constant_displacement_is_not_ignored_in_silence():
    with pytest.warns(sunlit.SceneWarning, match="displacement is ignored"):
        load(textured("", more="float inputs:displacement = 0.1"))


@pytest.mark.parametrize("kind", ["Cube", "Sphere", "Plane", "Cylinder", "Cone", "Capsule"])
def test_a_solid_shows_a_texture_by_its_own_uvs(kind):
    write("a.png", encoded(np.zeros((1, 1, 3))))
    _, solid = load(textured("a.png"), prim(kind, "solid", bound("/m"), meta=BINDS)).objects
    assert isinstance(solid.material.base_color, sunlit.ImageTexture)
    assert np.ptp(solid.uvs, axis=0) == pytest.approx([1, 1])


def test_a_solid_cannot_have_a_colour_for_each_face():
    colors = 'color3f[] primvars:displayColor = [(1, 0, 0), (0, 1, 0)] (interpolation = "uniform")'
    with pytest.warns(sunlit.SceneWarning, match="one value"):
        load(prim("Cylinder", "c", colors))


def test_what_is_not_read_of_a_standard_surface_is_told():
    inputs = "color3f inputs:coat_color = (1, 1, 1)\nfloat inputs:thin_film_thickness = 400"
    stage = textured("", more=inputs, use="color3f inputs:base_color")
    with pytest.warns(sunlit.SceneWarning, match="thin_film_thickness is ignored"):
        load(stage.replace("UsdPreviewSurface", "ND_standard_surface_surfaceshader"))
