"""Models, and ways to compare their automatic camera and ground."""

from dataclasses import replace

import numpy as np
import pytest

from sunlit import (
    Channel,
    Diffuse,
    ImageTexture,
    Mesh,
    Multiply,
    PointCloud,
    Ramp,
    Scene,
    VertexColor,
    rotate,
    scale,
    translate,
)
from sunlit.scene.framing import DEFAULT_CAMERA, Outline
from sunlit.scene.staging import stage
from support.scenes import lamp
from tools.shapes import cube, quad, sphere

FAR = translate((40, -25, 30))
TURN = rotate((1, 2, 3), 40)
PLACES = {
    "as made": np.eye(4),
    "tiny": scale(1e-4),
    "vast and far": translate((3e6, 0, -1e6)) @ rotate((0, 1, 0), 33) @ scale(1e3),
    "mirrored": scale((-1, 1, 1)),
}
places = pytest.mark.parametrize("place", PLACES.values(), ids=PLACES)
ONE_SIDED = Diffuse(one_sided=True)


def each_of(name, cases):
    return pytest.mark.parametrize(name, cases.values(), ids=cases)


def placed(objects, place):
    return [replace(each, to_world=place @ each.to_world) for each in objects]


def ground_level(objects):
    return -stage(Scene(objects, ground=True)).objects[-1].planes[0, 3]


def staging_of(objects):
    """The framing, an orbit and the ground's level."""
    outline = Outline(objects)
    cameras = outline.frame(DEFAULT_CAMERA), *outline.orbit(DEFAULT_CAMERA, 3)
    offsets = [each.to_world[:3, 3] - outline.centre for each in cameras]
    return np.append(offsets, ground_level(objects))


def assert_staged_alike(objects, others):
    expected = staging_of(others)
    np.testing.assert_allclose(staging_of(objects), expected, atol=1e-6 * np.abs(expected).max())


def ball_of_points(count=3000, seed=0):
    points = np.random.default_rng(seed).normal(size=(count, 3))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


LINE = np.outer([0, 0.3, 1], [0.1, 0.7, 0.3]).astype(np.float32)
HIDDEN = {
    "scaled to zero": cube(to_world=scale(0)),
    "scaled to a line": cube(to_world=TURN @ scale((3, 0, 0))),
    "flattened edge on": quad(to_world=TURN @ scale((1, 0, 1))),
    "lost in rounding": cube(
        inward=True, material=ONE_SIDED, to_world=translate((9, 9, 9)) @ scale(1e-30)
    ),
    "no area": Mesh(np.eye(3), [[0, 1, 1], [2, 2, 2]]),
    "in a line": Mesh(LINE, [[0, 1, 2]]),
    "no faces": Mesh(np.eye(3), np.zeros((0, 3), int)),
    "clear": cube(material=Diffuse(opacity=0)),
    "clear by a factor": cube(material=Diffuse(opacity=Multiply(0, ImageTexture(np.eye(2))))),
    "clear by its vertices": cube(
        material=Diffuse(opacity=Channel(VertexColor(), "a")),
        colors=np.tile((1.0, 1, 1, 0), (8, 1)),
    ),
    "cut off": cube(
        material=Diffuse(opacity=Ramp(Multiply(0.3, VertexColor()), stops=((0.5, 0), (0.5, 1))))
    ),
    "hidden lamp": lamp((0, 0, 0), visible=False),
    "dead lamp": lamp((0, 0, 0), 0),
    "cloud scaled to zero": PointCloud(np.eye(3), 1, to_world=scale(0)),
    "empty cloud": PointCloud(np.zeros((0, 3)), 1),
}


def scattered(count, width, centre=0):
    return np.random.default_rng(count).uniform(-width, width, (count, 3)) + centre


def inward(mesh):
    normals = None if mesh.normals is None else -mesh.normals
    return replace(mesh, triangles=mesh.triangles[:, ::-1], normals=normals, material=ONE_SIDED)


DOME = inward(sphere(8, to_world=scale(50)))
