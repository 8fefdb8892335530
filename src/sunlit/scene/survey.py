"""Where the objects that a camera sees lie, each as a few points of its hull."""

import itertools
import math
from collections.abc import Collection, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from sunlit.scene import strays, transforms
from sunlit.scene.checks import MAX_COORDINATE
from sunlit.scene.extents import centres_and_radii, polyhedron_corners, unit_planes, used_vertices
from sunlit.scene.faces import MeshFacts, Moments, Points, area_vectors, corner_blocks, measure
from sunlit.scene.motion import transforms_at
from sunlit.scene.presence import ImagePeaks, has_area, is_clear, is_shown
from sunlit.scene.shapes import Curves, Mesh, PointCloud, Polyhedron, Shape, Sphere, keys_of
from sunlit.scene.textures import Texture

# A hull is kept as its farthest points in these directions.
COMPASS = np.array(
    [each for each in itertools.product((-2, -1, 0, 1, 2), repeat=3) if math.gcd(*each) == 1], float
)
_LENGTHS = np.linalg.norm(COMPASS, axis=1, keepdims=True)
UNIT_COMPASS = COMPASS / _LENGTHS

_BLOCK = 1 << 14
_CHUNK = 1 << 10  # Its products with the compass stay in the cache.
_MOTION_STEPS = 16  # From one key to the next.
_FLAT = 1e-6  # A transform that is thinner than this may turn a flat mesh edge on.
_WIDE = 0.25  # Of the whole. Strays within a smaller object hardly change the view.


class Survey:
    """`hulls` has the visible, bounded objects by their index, but for those `left_out`.

    `moments`, `is_one_sided` and `facing` have a row for each of `meshes`. `facing` is the mean of
    the normals in the world, so it has a length of 1 for a flat sheet, and of 0 for a solid.
    """

    def __init__(
        self,
        objects: Sequence[Shape],
        left_out: Collection[int] = (),
        facts: MeshFacts | None = None,
    ) -> None:
        self.facts = facts or MeshFacts()
        self.objects = objects
        self.left_out = {*left_out}
        shown = {i: each for i, each in enumerate(objects) if i not in left_out and is_shown(each)}
        meshes = {i: m for i, m in shown.items() if isinstance(m, Mesh) and len(m.triangles)}
        moments = measure([*meshes.values()], self.facts)
        matrices = np.array([each.to_world for each in meshes.values()]).reshape(-1, 4, 4)
        stretches = np.linalg.svd(matrices[:, :3, :3], compute_uv=False)
        is_seen = (moments.area > 0) & ~transforms.collapses(matrices[:, :3, :3])
        is_flat = stretches[:, 2] <= _FLAT * stretches[:, 0]
        for row, mesh in enumerate(meshes.values()) if is_flat.any() else ():
            is_seen[row] &= not is_flat[row] or has_area(mesh)
        self.meshes = dict(itertools.compress(meshes.items(), is_seen))
        self.moments = moments[is_seen]
        self.is_one_sided = np.array([m.material.one_sided for m in self.meshes.values()], bool)
        self.facing = _facing(self.moments, matrices[is_seen, :3, :3])
        hulls = {i: _exact_hull(each) for i, each in shown.items() if not isinstance(each, Mesh)}
        slivered = zip(self.meshes.items(), self.moments.has_slivers.tolist(), strict=True)
        hulls |= {index: self._mesh_hull(mesh, slivers) for (index, mesh), slivers in slivered}
        self.hulls = {index: hulls[index] for index in shown if len(hulls.get(index, ()))}
        self.points = joint_hull([*self.hulls.values()])

    def clear_objects(self, images: ImagePeaks) -> set[int]:
        """Those that a texture hides. Images are slow to read, so only outer objects are tried."""
        opacities = {i: self.objects[i].material.total_opacity() for i in self.hulls}
        masked = [i for i, opacity in opacities.items() if isinstance(opacity, Texture)]
        if not masked or len(self.hulls) == 1:
            return set()
        sure = joint_hull([self.hulls[index] for index in self.hulls.keys() - masked])
        limits = reach(sure)
        clear = set()
        for index in masked:
            if ((own := reach(self.hulls[index])) > limits).any():
                if is_clear(self.objects[index], images):
                    clear.add(index)
                else:
                    limits = np.maximum(limits, own)
        return clear

    def without_strays(self, unseen: Collection[int]) -> Points:
        """As `points`, less the `unseen`, the strays within each object, and stray objects."""
        indices = [index for index in self.hulls if index not in unseen]
        if not indices:
            return self.points
        hulls = [self.hulls[index] for index in indices]
        boxes = _boxes(hulls)
        sizes = (boxes[:, 1] - boxes[:, 0]).max(axis=1)
        rows = {index: row for row, index in enumerate(self.meshes)}
        is_changed = bool(unseen)
        is_wide = sizes >= _WIDE * np.ptp(boxes, axis=(0, 1)).max()
        for number, index in itertools.compress(enumerate(indices), is_wide):
            shape = self.objects[index]
            hull = _clean_cloud(shape) if isinstance(shape, PointCloud) else None
            if isinstance(shape, Mesh):
                if "cleaned" not in (facts := self.facts.of(shape)):
                    size = np.ptp(facts["hull"], axis=0).max()
                    spread = self.moments.spread[rows[index]]
                    area = self.moments.area[rows[index]]
                    is_suspect = strays.may_have_strays(shape.positions, size, spread, area)
                    facts["cleaned"] = _clean_mesh(shape) if is_suspect else None
                hull = None if (local := facts["cleaned"]) is None else _placed(local, shape)
            if hull is not None:
                hulls[number] = hull
                is_changed = True
        is_stray = strays.stray_objects(_boxes(hulls) if is_changed else boxes)
        if not (is_changed or is_stray.any()):
            return self.points
        return joint_hull([*itertools.compress(hulls, ~is_stray)])

    def _mesh_hull(self, mesh: Mesh, has_slivers: bool) -> Points:
        if "hull" not in (facts := self.facts.of(mesh)):
            hull = _hull_of(mesh, mesh.triangles)
            if has_slivers:
                solid = _hull_of(mesh, mesh.triangles[_areas(mesh) > 0])
                # Unless the hull shrinks, keep to the same choice among points that tie.
                hull = hull if np.array_equal(reach(solid), reach(hull)) else solid
            facts["hull"] = hull
        return _placed(facts["hull"], mesh)


def joint_hull(hulls: Iterable[Points]) -> Points:
    return outermost(np.concatenate([np.zeros((0, 3)), *hulls]))


def outermost(points: Points) -> Points:
    if len(points) <= len(COMPASS):
        return points
    blocks = (points[start : start + _BLOCK] for start in range(0, len(points), _BLOCK))
    return outermost(np.concatenate([*map(_farthest, blocks)]))


def _farthest(points: Points) -> Points:
    """For each direction of the compass, the first point that goes as far as any."""
    starts = range(0, len(points), _CHUNK)
    rows = [start + (COMPASS @ points[start : start + _CHUNK].T).argmax(axis=1) for start in starts]
    finalists = points[np.sort(rows, axis=None)]
    return np.asarray(finalists[(COMPASS @ finalists.T).argmax(axis=1)])


def reach(points: Points) -> Points:
    """How far the points go in each direction of the compass."""
    return np.asarray((UNIT_COMPASS @ points.T).max(axis=1, initial=-np.inf))


def _facing(moments: Moments, linear: Points) -> Points:
    signs = np.where(transforms.mirrors(linear), -1, 1)
    flux = np.einsum("n,nij,nj->ni", signs, transforms.cofactors(linear), moments.flux)
    lengths = np.linalg.norm(flux, axis=1)
    flatness = np.linalg.norm(moments.flux, axis=1) / moments.area
    return np.asarray(flux * (flatness / np.where(lengths > 0, lengths, 1))[:, None])


def _placed(points: Points, mesh: Mesh) -> Points:
    return _swept(points @ mesh.to_world[:3, :3].T + mesh.to_world[:3, 3], mesh)


def _swept(hull: Points, shape: Mesh | Sphere | PointCloud | Curves) -> Points:
    """From a hull at the start of the frame, that of all the places that it moves through."""
    if shape.motion is None:
        return hull
    keys = keys_of(shape)
    times = np.linspace(0, 1, _MOTION_STEPS * len(shape.motion) + 1)
    moves = transforms_at(keys, times) @ np.linalg.inv(keys[0])
    return joint_hull(hull @ moves[:, :3, :3].swapaxes(1, 2) + moves[:, None, :3, 3])


def _hull_of(mesh: Mesh, triangles: NDArray[np.int32]) -> Points:
    return outermost(mesh.positions.take(used_vertices(triangles, len(mesh.positions)), axis=0))


def _areas(mesh: Mesh) -> NDArray[np.float64]:
    blocks = corner_blocks([mesh])
    return np.concatenate([np.linalg.norm(area_vectors(each), axis=1) for _, each in blocks])


def _exact_hull(shape: Sphere | PointCloud | Curves | Polyhedron) -> Points:
    if isinstance(shape, Polyhedron):
        corners = polyhedron_corners(unit_planes(shape, np.zeros(3)))
        return corners if np.abs(corners).max(initial=0) <= MAX_COORDINATE else corners[:0]
    return _swept(_around(*centres_and_radii(shape)), shape)


def _around(centres: Points, radii: Points) -> Points:
    if not len(radii) or radii.min() == radii.max():
        balls = outermost(centres)[:, None] + radii[:1, None] * COMPASS / _LENGTHS
        return np.reshape(balls, (-1, 3))
    tips = []
    for start in range(0, len(centres), _BLOCK):
        rows = slice(start, start + _BLOCK)
        farthest = start + (centres[rows] @ UNIT_COMPASS.T + radii[rows]).argmax(axis=0)
        tips.append(centres[farthest] + radii[farthest] * UNIT_COMPASS)
    return joint_hull(tips)


def _clean_mesh(mesh: Mesh) -> Points | None:
    """The hull in the mesh's own space, if it has strays to leave out."""
    areas = _areas(mesh)
    triangles = mesh.triangles[areas > 0]
    is_stray = strays.stray_faces(mesh.positions.take(triangles, axis=0), areas[areas > 0])
    return _hull_of(mesh, triangles[~is_stray]) if is_stray.any() else None


def _clean_cloud(cloud: PointCloud) -> Points | None:
    centres, radii = centres_and_radii(cloud)
    is_kept = ~strays.stray_points(centres) | strays.large_balls(centres, radii[:, 0])
    return None if is_kept.all() else _swept(_around(centres[is_kept], radii[is_kept]), cloud)


def _boxes(hulls: Sequence[Points]) -> Points:
    points = np.concatenate(hulls)
    firsts = np.cumsum([0, *map(len, hulls[:-1])])
    return np.stack([each.reduceat(points, firsts) for each in (np.minimum, np.maximum)], axis=1)
