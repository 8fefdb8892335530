"""Transparent meshes, whole and damaged."""

from dataclasses import replace

import numpy as np

import sunlit
from sunlit.pack.world import pack_scene
from tools.shapes import cube

GLASS = sunlit.Glass(1.5)


def pack(*objects):
    return pack_scene(sunlit.Scene(objects, environment=None))


def block(size=1, at=(0, 0, 0), material=GLASS, **fields):
    """A box that reaches `size` from its centre, on each axis."""
    stretch = np.diag([*np.broadcast_to(size, 3), 1.0])
    return cube(material=material, to_world=sunlit.translate(at) @ stretch, **fields)


def part(mesh, faces, **fields):
    return replace(mesh, triangles=mesh.triangles[faces], **fields)


def flipped(mesh, faces):
    triangles = mesh.triangles.copy()
    triangles[faces] = triangles[faces, ::-1]
    return replace(mesh, triangles=triangles)
