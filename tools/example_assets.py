"""Makes the meshes and the procedural textures under examples/.

python -m tools.example_assets
"""

from pathlib import Path

import numpy as np
import OpenImageIO
from scipy.interpolate import CubicSpline
from scipy.spatial import KDTree

from sunlit import Mesh
from tools.shapes import Array, backdrop, quad, sphere, surface, write_obj

EXAMPLES = Path(__file__).parents[1] / "examples"

# Radius and height, from the middle of the foot up the outside and over the lip.
VASE = [(0, 0), (0.4, 0), (0.47, 0.07), (0.5, 0.25), (0.82, 0.7), (0.95, 1.15), (0.78, 1.58),
        (0.42, 1.87), (0.33, 2.15), (0.45, 2.42), (0.54, 2.52), (0.47, 2.53),
        (0.28, 2.2)]  # fmt: skip
BOWL = [(0, 0), (0.3, 0), (0.45, 0.03), (0.8, 0.25), (1, 0.58), (1.02, 0.7), (0.96, 0.68),
        (0.74, 0.29), (0.4, 0.1), (0, 0.06)]  # fmt: skip


def lathe(outline: list[tuple[float, float]], rows: int) -> Mesh:
    """v follows the outline's length, and rows crowd where it bends."""
    points = np.array(outline)
    lengths = np.append(0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1)))
    curve = CubicSpline(lengths / lengths[-1], points)

    def along(v: Array) -> Array:
        return np.interp(v, np.linspace(0, 1, len(points)), lengths / lengths[-1])

    def point(u: Array, v: Array) -> tuple[Array, Array]:
        (radius, height) = curve(along(v)).T
        (spread, rise) = curve(along(v), 1).T
        x = -np.sin(2 * np.pi * (u % 1))
        z = -np.cos(2 * np.pi * (u % 1))
        normals = np.stack([x * rise, -spread, z * rise], -1) / np.hypot(spread, rise)[:, None]
        return np.stack([x * radius, height, z * radius], -1), normals

    mesh = surface(point, 48, rows)
    uvs = np.column_stack([mesh.uvs[:, 0], along(mesh.uvs[:, 1])])
    return Mesh(mesh.positions, mesh.triangles, mesh.normals, uvs)


def texel_centres(size: int) -> Array:
    rows, columns = (np.mgrid[:size, :size] + 0.5) / size
    return np.dstack([columns, 1 - rows])


def hammered(size: int = 448, blows: int = 44) -> Array:
    """A normal map: each point lies in the shallow dish left by the nearest blow."""
    jitter = np.random.default_rng(1).uniform(-0.38, 0.38, (blows, blows, 2))
    centres = ((texel_centres(blows) + jitter / blows) % 1).reshape(-1, 2)
    points = texel_centres(size)
    offsets = (points - centres[KDTree(centres, boxsize=1).query(points)[1]] + 0.5) % 1 - 0.5
    normals = np.dstack([-0.24 * blows * offsets, np.ones((size, size))])
    return 0.5 + 0.5 * normals / np.linalg.norm(normals, axis=2, keepdims=True)


def inlay(size: int = 1024) -> Array:
    """A mask of two rings, with a band of diamonds between them."""
    u, v = np.moveaxis(texel_centres(size), 2, 0)
    diamonds = 0.05 - np.abs(v - 0.42) - 0.1 * np.abs(14 * u % 1 - 0.5)
    rings = 0.007 - np.abs(np.abs(v - 0.42) - 0.075)
    rim = v - 0.8
    return np.clip(np.maximum.reduce([diamonds, rings, rim]) * size + 0.5, 0, 1)[..., None]


def main() -> None:
    meshes = {
        "spheres/sphere": sphere(24),
        "spheres/quad": quad(),
        "spheres/backdrop": backdrop(),
        "brass/vase": lathe(VASE, 48),
        "brass/bowl": lathe(BOWL, 27),
    }
    for name, mesh in meshes.items():
        write_obj(EXAMPLES / f"{name}.obj", mesh, "%.4g" if "brass" in name else "%.5g")
    for name, pixels in {"hammered": hammered(), "inlay": inlay()}.items():
        image = OpenImageIO.ImageBuf(np.ascontiguousarray(pixels, np.float32))
        image.write(str(EXAMPLES / f"brass/{name}.png"), "uint8")


if __name__ == "__main__":
    main()
