"""How much of the sky some faces hide from the places among them, judged by a few rays."""

import functools
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from sunlit.scene.faces import MeshFacts, Points, area_vectors, world_corners
from sunlit.scene.shapes import Mesh

_PROBES = 5
_BLOCK = 1 << 12
_RUN = 32  # Triangles.
_MARGIN = 1e-6  # For rounding. A ball grows by this much of its distance.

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


class Obstacles:
    """Meshes, with a ball around each run of faces, so that a probe need look at few of them."""

    def __init__(self, meshes: Sequence[Mesh], facts: MeshFacts) -> None:
        self._meshes = meshes
        parts = [_balls(each, facts) for each in meshes]
        counts = np.array([*map(len, parts)], int)
        self._owners = np.repeat(np.arange(len(meshes)), counts)
        self._firsts = _RUN * (np.arange(counts.sum()) - (np.cumsum(counts) - counts)[self._owners])
        balls = np.concatenate([np.zeros((0, 4)), *parts])
        matrices = np.array([each.to_world[:3] for each in meshes]).reshape(-1, 3, 4)
        own = matrices[self._owners]
        centres = np.einsum("nij,nj->ni", own[..., :3], balls[:, :3]) + own[..., 3]
        self._centres = np.ascontiguousarray(centres.T)
        stretches = np.linalg.svd(matrices[..., :3], compute_uv=False)[:, 0]
        self._radii = balls[:, 3] * stretches[self._owners]
        self._found: dict[bytes, Points] = {}

    def around(self, probe: Points) -> Points:
        """The corners of some faces, among which are all that the probe's rays meet."""
        if probe.tobytes() not in self._found:
            self._found[probe.tobytes()] = self._corners(self._met_runs(probe))
        return self._found[probe.tobytes()]

    def _met_runs(self, probe: Points) -> NDArray[np.intp]:
        offsets = self._centres - probe[:, None]
        squares = np.square(offsets).sum(axis=0)
        radii = self._radii + _MARGIN * np.sqrt(squares)
        above = np.flatnonzero(offsets[1] >= -radii)
        blocks = np.array_split(offsets.take(above, axis=1), 1 + len(above) // _BLOCK, axis=1)
        ahead = np.concatenate([(_RAYS.T @ each).max(axis=0) for each in blocks])
        is_met = np.square(ahead.clip(0)) >= (squares - np.square(radii))[above]
        return np.compress(is_met, above)

    def _corners(self, runs: NDArray[np.intp]) -> Points:
        numbers, heads = np.unique(self._owners[runs], return_index=True)
        meshes = [self._meshes[each] for each in numbers.tolist()]
        rows = np.split(self._firsts[runs, None] + np.arange(_RUN), heads)[1:]
        chosen = [
            mesh.triangles.take(own[own < len(mesh.triangles)], axis=0)
            for mesh, own in zip(meshes, rows, strict=True)
        ]
        return world_corners(meshes, chosen)


def _balls(mesh: Mesh, facts: MeshFacts) -> Points:
    """The centre and the radius of each run, in the mesh's own space."""
    if "balls" not in (own := facts.of(mesh)):
        corners = mesh.positions.take(mesh.triangles.ravel(), axis=0)
        firsts = np.arange(0, len(corners), 3 * _RUN)
        lower, upper = (each.reduceat(corners, firsts) for each in (np.minimum, np.maximum))
        radii = np.linalg.norm(upper - lower, axis=1) / 2
        own["balls"] = np.column_stack([(lower + upper) / 2, radii])
    return np.asarray(own["balls"])
