"""Scenes whose identities are stored in tests/jobs/fixtures. No value here may ever change."""

import shutil
from pathlib import Path

import numpy as np

import sunlit as s

FIXTURES = Path(__file__).parents[1] / "jobs/fixtures"
CAMERA = s.Camera(s.look_at((1, 2, 5), (0, 0, 0)), width=8, height=6)


def triangle(**fields):
    return s.Mesh([[-1, 0, 0], [1, 0, 0], [0, 1.5, 0]], [[0, 1, 2]], **fields)


def row_of(materials):
    return [s.Sphere((i - 2, 0, 0), 0.4, each) for i, each in enumerate(materials)]


def scenes():
    """It puts two UDIM tiles into the current folder."""
    for tile in 1001, 1012:
        shutil.copy(FIXTURES / "tiles.png", f"tile.{tile}.png")
    image = s.ImageTexture(FIXTURES / "tiles.png", "linear", ("clamp", "mirror"), nearest=True)
    pixels = s.ImageTexture(np.arange(24, dtype=np.uint8).reshape(2, 4, 3), wrap="clamp")
    textures = [
        s.ImageTexture("tile.<UDIM>.png"),
        s.Projected(image, (1, 0, 0, 0), (0, 1, 0, 0.5)),
        s.Mix(s.Checker(0.1, (1, 0, 0), 2), s.VertexColor(), s.Channel(pixels, "g")),
        s.Ramp(s.Multiply(pixels, 0.5), stops=[(0, 0.25), (1, (0, 1, 0))]),
        s.UvTransform(s.Ramp(image, 0.2, 0.9), 2, 30, (0.5, 0.5)),
    ]
    materials = [
        s.Diffuse((0.1, 0.2, 0.3), opacity=0.5, one_sided=True, name="label"),
        s.Kiss(0.3, 1, 0.2, -0.5, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6),
        s.Principled(0.3, 0.5, 0.1, 1.3, 0.5, 0.5, 1, True, 0.5, 2, 1, 0.3, image, 2),
        s.Mirror(0.9, normal_map=image, normal_strength=2),
        s.Glass(1.33),
        s.RoughGlass(0.3, 1.4),
        s.RoughMetal(0.2, 1, (2, 3, 4)),
        s.RoughPlastic(0.7, 0.2, 1.2),
        s.Phong(0.5, 0.4, 0.3, 20, 0.2, 0.1, 1.1),
        s.Unlit(0.4),
        s.ShadowCatcher(0.3),
    ]
    lights = [
        s.PointLight((0, 3, 1), 9),
        s.SpotLight((0, 3, 3), (0, -1, -1), (1, 2, 3), 10, 20),
        s.SunLight((0, -1, 0), 2),
    ]
    detailed = triangle(
        normals=[[0, 0, 1]] * 3, uvs=[[0, 0], [1, 0], [0, 1]], second_uvs=[[0, 1]] * 3,
        tangents=[[1, 0, 0, 1]] * 3, colors=np.eye(3), to_world=s.translate((0, 0, -1)),
    )  # fmt: skip
    shapes = [
        detailed,
        triangle(light=s.AreaLight((1, 2, 3), False, True)),
        s.Sphere(),
        s.PointCloud(np.arange(30).reshape(10, 3) / 16, 0.1, to_world=s.scale(2)),
        s.Polyhedron([[0, 1, 0, 2]]),
    ]
    lens = s.Camera(CAMERA.to_world, 40, 8, 6, s.MitchellFilter(3, 0.1, 0.2), 0.1, 50, 0.1, 4)
    return {
        "automatic": s.Scene([triangle()], ground=True),
        "materials": s.Scene(row_of(materials), CAMERA, lights, max_depth=3, transparent=True),
        "textures": s.Scene(
            row_of(map(s.Diffuse, textures)), CAMERA, environment=s.Environment(image, 2, 90)
        ),
        "shapes": s.Scene(shapes, lens, integrator="path_mats", regularization=0.5),
    }
