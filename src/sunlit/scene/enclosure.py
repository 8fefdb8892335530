"""How much of the sky some faces hide from the places among them, judged by a few rays."""

import functools
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from sunlit.scene.faces import Points, area_vectors

_PROBES = 5
_BLOCK = 1 << 12

# A spiral over the sky. Its first quarter is level, so that no awning hides it all, however wide.
_RISES = np.maximum(np.linspace(-1 / 3, 0.99, 64), 0)
_TURNS = np.pi * (3 - 5**0.5) * (np.arange(64) + 0.5)
_RUNS = np.sqrt(1 - _RISES**2)
_RAYS = np.array([_RUNS * np.cos(_TURNS), _RISES, _RUNS * np.sin(_TURNS)])


def probes(corners: Points) -> Iterator[Points]:
    """Places halfway down from some ceilings to the floor, and then the middle of the walls."""
    blocks = np.array_split(corners, 1 + len(corners) // _BLOCK)
    across, upward, along = np.concatenate([area_vectors(each) for each in blocks]).T
    overhead = np.cumsum(np.maximum(-upward, 0))
    if overhead.any():
        floors = corners[upward > 0].swapaxes(0, 1)
        lower = functools.reduce(np.minimum, floors)
        upper = functools.reduce(np.maximum, floors)
        lowest = corners[..., 1].min()
        chosen = np.searchsorted(overhead, overhead[-1] * (np.arange(_PROBES) + 0.5) / _PROBES)
        for x, y, z in corners[np.unique(chosen)].mean(axis=1):
            is_under = ((lower <= (x, y, z)) & (upper >= (x, lowest, z))).all(axis=1)
            yield np.array([x, (y + lower[is_under, 1].max(initial=lowest)) / 2, z])
    if (upright := np.hypot(across, along)).any():
        yield np.einsum("i,ijk->k", upright, corners) / (3 * upright.sum())


def first_faces(corners: Points, probe: Points) -> NDArray[np.intp]:
    """For each ray from the probe, the first face whose front it meets, or -1."""
    nearness = np.zeros(len(_TURNS))
    faces = np.full(len(_TURNS), -1)
    for start in range(0, len(corners), _BLOCK):
        a, b, c = np.ascontiguousarray((corners[start : start + _BLOCK] - probe).transpose(1, 2, 0))
        sides = np.cross([b, c, a], [a, b, c], axis=1)
        volumes = (sides[0] * c).sum(axis=0)
        facing = np.flatnonzero((volumes > 0) & ((a[1] > 0) | (b[1] > 0) | (c[1] > 0)))
        # A ray that is within all three sides meets the face, at the volume over these weights.
        weights = sides[..., facing].mT @ _RAYS
        rows, rays = np.nonzero((weights >= 0).all(axis=0))
        found = weights[:, rows, rays].sum(axis=0) / volumes[facing[rows]]
        np.maximum.at(nearness, rays, found)
        is_first = found == nearness[rays]
        faces[rays[is_first]] = start + facing[rows[is_first]]
    return faces


def hides(corners: Points, probe: Points) -> NDArray[np.bool_]:
    """Which rays from the probe meet a front."""
    return first_faces(corners, probe) >= 0
