"""Mitsuba's shapes before their transforms, with the UVs that it gives them."""

import functools
from dataclasses import replace

import numpy as np

from sunlit.scene import quadrics
from sunlit.scene.shapes import Mesh
from sunlit.scene.tessellation import squares


@functools.cache
def rectangle() -> Mesh:
    """From -1 to 1 in X and Y, facing +Z."""
    return squares((0, 0, 0), (1, 0, 0), (0, 1, 0))


@functools.cache
def cube() -> Mesh:
    """From -1 to 1 along each axis."""
    x, y, z = np.eye(3)
    return squares([x, -x, y, -y, z, -z], [y, y, -x, z, y, -y], [-z, z, -z, x, x, x])


@functools.cache
def disk() -> Mesh:
    """Of radius 1, facing +Z. u runs out from the centre, and v around it."""
    mesh = quadrics.disk()
    around, inward = np.asarray(mesh.uvs).T
    return replace(mesh, uvs=np.column_stack([1 - inward, around]))


@functools.cache
def cylinder() -> Mesh:
    """Of radius 1, from z = 0 to 1, with no caps."""
    return quadrics.cylinder(z_min=0)


@functools.cache
def sphere() -> Mesh:
    """Of radius 1. v runs down from +Z."""
    mesh = quadrics.sphere()
    around, up = np.asarray(mesh.uvs).T
    return replace(mesh, uvs=np.column_stack([around, 1 - up]))
