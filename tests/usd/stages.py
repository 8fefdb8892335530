"""Small stages, as text."""

import zipfile
from pathlib import Path

import sunlit

SQUARE = """
    point3f[] points = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
    int[] faceVertexCounts = [4]
    int[] faceVertexIndices = [0, 1, 2, 3]
"""
TWO_SQUARES = """
    point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0), (0, 1, 0), (1, 1, 0), (2, 1, 0)]
    int[] faceVertexCounts = [4, 4]
    int[] faceVertexIndices = [0, 1, 4, 3, 1, 2, 5, 4]
"""
BOX = """
    point3f[] points = [(-1, -1, -1), (-1, -1, 1), (-1, 1, -1), (-1, 1, 1),
        (1, -1, -1), (1, -1, 1), (1, 1, -1), (1, 1, 1)]
    int[] faceVertexCounts = [4, 4, 4, 4, 4, 4]
    int[] faceVertexIndices = [0, 1, 3, 2, 2, 3, 7, 6, 6, 7, 5, 4,
        4, 5, 1, 0, 2, 6, 4, 0, 7, 3, 1, 5]
"""
FLAT = 'uniform token subdivisionScheme = "none"'
UVS = 'texCoord2f[] primvars:st = [(0, 0), (1, 0), (1, 1), (0, 1)] (interpolation = "vertex")'
BINDS = 'prepend apiSchemas = ["MaterialBindingAPI"]'


def prim(kind, name, *lines, meta=""):
    return "\n".join([f'def {kind} "{name}" (\n{meta}\n) {{', *lines, "}\n"])


def at(x, y=0, z=0):
    return (
        f"double3 xformOp:translate = ({x}, {y}, {z})\n"
        'uniform token[] xformOpOrder = ["xformOp:translate"]'
    )


def bound(path, strength="weakerThanDescendants"):
    return f'rel material:binding = <{path}> (bindMaterialAs = "{strength}")'


def shader(name, kind, *lines):
    return prim("Shader", name, f'uniform token info:id = "{kind}"', *lines)


def material(name, *inputs, nodes="", parent=""):
    output = f"token outputs:surface.connect = <{parent}/{name}/s.outputs:surface>"
    surface = shader("s", "UsdPreviewSurface", "token outputs:surface", *inputs)
    return prim("Material", name, output, surface, nodes)


def textured(file, *inputs, use="color3f inputs:diffuseColor", output="rgb", nodes="", more=""):
    """A square whose material "/m" reads an image through the node "/m/t"."""
    outputs = "float3 outputs:rgb", "float outputs:g", "float outputs:a"
    lookup = shader("t", "UsdUVTexture", f"asset inputs:file = @{file}@", *outputs, *inputs)
    paint = material("m", f"{use}.connect = </m/t.outputs:{output}>", more, nodes=lookup + nodes)
    return paint + prim("Mesh", "square", SQUARE, FLAT, UVS, bound("/m"), meta=BINDS)


def layer(*prims, meta="", metres=1):
    return "\n".join([f"#usda 1.0\n(\nmetersPerUnit = {metres}\n{meta}\n)", *prims])


def write(name, content):
    (path := Path(name)).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def package(name, members):
    with zipfile.ZipFile(write(name, b""), "w") as archive:
        for member, content in members.items():
            archive.writestr(member, content)
    return Path(name)


def load(*prims, meta="", metres=1, name="stage.usda", **options):
    return sunlit.load(write(name, layer(*prims, meta=meta, metres=metres)), **options)


def animation(*prims, meta="startTimeCode = 10\nendTimeCode = 58"):
    return sunlit.load_animation(write("stage.usda", layer(*prims, meta=meta)))


def names(scene):
    return sorted(each.name for each in scene.objects)
