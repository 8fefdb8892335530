"""Spheres that their motion stretches or squashes. They are traced as fine meshes."""

import functools
from dataclasses import replace

import numpy as np

from sunlit.scene import quadrics, transforms
from sunlit.scene.shapes import Mesh, Shape, Sphere, keys_of

ROUND = 3e-4
"""A sphere that is stretched by less is truer than its mesh."""

_FORM = "center", "radius", "motion"
_UPRIGHT = np.array([[0, 0, -1], [-1, 0, 0], [0, 1, 0]])  # Gives a quadric the UVs of a `Sphere`.


def is_stretched(shape: Shape) -> bool:
    if not isinstance(shape, Sphere) or shape.motion is None:
        return False
    most, _, least = np.linalg.svd(shape.motion[:, :3, :3], compute_uv=False).T
    return bool((most - least > ROUND * most).any())


def with_true_form(shape: Shape) -> Shape:
    return as_mesh(shape) if isinstance(shape, Sphere) and is_stretched(shape) else shape


def as_mesh(sphere: Sphere) -> Mesh:
    keys = keys_of(sphere) @ transforms.scale(sphere.radius)
    rest = {name: value for name, value in vars(sphere).items() if name not in _FORM}
    return replace(_ball(), to_world=keys[0], motion=keys[1:] if len(keys) > 1 else None, **rest)


@functools.cache
def _ball() -> Mesh:
    mesh = quadrics.sphere()
    positions = mesh.positions @ _UPRIGHT
    return Mesh(positions, mesh.triangles, positions.astype(np.float32), mesh.uvs)
