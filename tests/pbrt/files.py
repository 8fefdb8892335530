"""Small pbrt files, and ways to look at what they give."""

from pathlib import Path

import numpy as np
from models.looking import corners

import sunlit

TRIANGLE = 'Shape "trianglemesh" "point3 P" [0 0 0  1 0 0  0 1 0]'
SQUARE = """Shape "trianglemesh" "point3 P" [-1 -1 0  1 -1 0  1 1 0  -1 1 0]
    "integer indices" [0 1 2  0 2 3]"""
GLOW = 'AreaLightSource "diffuse"'
PLY = """ply
format ascii 1.0
element vertex 5
property float x
property float y
property float z
property float u
property float v
element face 2
property list uchar int vertex_indices
end_header
0 0 0 0 0
1 0 0 1 0
1 1 0 1 1
0 1 0 0 1
2 0 0 2 0
4 0 1 2 3
3 1 4 2
"""


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def load(world="", header="", *, version=4):
    """`header` is the first line, and `world` starts on the third."""
    ending = "WorldEnd\n" if version == 3 else ""
    return sunlit.load(write("scene.pbrt", f"{header}\nWorldBegin\n{world}\n{ending}"))


def shape(world, header="", **options):
    (only,) = load(world, header, **options).objects
    return only


def material(statement, before="", **options):
    return shape(f"{before} Material {statement} {TRIANGLE}", **options).material


def area_vectors(mesh):
    """In the world, toward the front of each triangle."""
    a, b, c = corners(mesh).transpose(1, 0, 2)
    linear = mesh.to_world[:3, :3]
    wound = np.cross(b - a, c - a) / 2 * np.sign(np.linalg.det(linear))
    if mesh.normals is None:
        return wound
    given = mesh.normals[mesh.triangles].sum(axis=1) @ np.linalg.inv(linear)
    return wound * np.sign(np.vecdot(wound, given))[:, None]


def area(mesh):
    return np.linalg.norm(area_vectors(mesh), axis=1).sum()


def pixel_of(camera, point):
    """Measured from the picture's top left corner."""
    x, y, z, _ = np.linalg.solve(camera.pose(), [*point, 1])
    depth = z if camera.ortho_width is None else 1
    return (camera.intrinsics() @ [x / depth, y / depth, 1])[:2] + 0.5
