"""The surfaces from which photons start, cut into their first patches."""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.kernels.geometry.records import Geometry
from sunlit.kernels.materials.records import SHADOW_CATCHER
from sunlit.kernels.maths.scalars import NONE
from sunlit.kernels.photons.records import Patch
from sunlit.pack.chunks import mesh_boxes
from sunlit.pack.first_patches import first_patches
from sunlit.pack.splicing import ranges
from sunlit.pack.stored import recall
from sunlit.pack.world import PackedScene
from sunlit.scene.extents import MAX_BOUNDED_PLANES, polyhedron_corners
from sunlit.scene.memo import Memo
from sunlit.scene.transforms import Matrix

# Past this many patches, those of one mesh are not told apart by the size of their faces.
_MOST_PATCHES = 1 << 18
_MOST_LAMPS = 32
_MOST_SHADE_FACES = 1 << 16


class Casters(NamedTuple):
    """`faces` are primitives. Each patch has its caster's number, its middle and its area."""

    faces: NDArray[np.int32]
    patches: NDArray[Any]
    owners: NDArray[np.intp]
    centres: NDArray[np.float64]
    areas: NDArray[np.float64]


def caster_count(scene: PackedScene) -> int:
    """Each object has a number for its sharp lobes, and one for its hot spots."""
    return 2 * len(scene.world.geometry.objects)


class _Cut(NamedTuple):
    """One mesh's faces, counted from its first, in the order of its patches.

    A patch's row has its number of faces, and their mean middle and area at that `pose`.
    """

    order: NDArray[np.int32]
    patches: NDArray[np.float64]
    pose: Matrix | None = None


def pack_casters(scene: PackedScene, memo: Memo) -> Casters:
    """The smooth objects, and both sides of those that may have hot spots."""
    smooth = _cut(scene, scene.smooth, memo)
    fronts = _cut(scene, _beside_lamps(scene), memo)
    fronts.patches["first_face"] += len(smooth.faces)
    fronts.patches["glare"] = 1
    fronts.owners[:] += len(scene.world.geometry.objects)
    backs = fronts._replace(faces=fronts.faces[:0], patches=fronts.patches.copy())
    backs.patches["glare"] = -1
    return _joined(smooth, fronts, backs)


def cut_all_meshes(scene: PackedScene) -> None:
    """So that none has to be cut when an update makes it smooth."""
    shown = np.flatnonzero(scene.stored.sizes)
    _cuts(scene, scene.stored.starts[shown], scene.stored.sizes[shown], Memo(), is_fine=True)


def _beside_lamps(scene: PackedScene) -> dict[int, range]:
    """The simplest meshes that have one of the strongest lamps within their own size of them."""
    geometry = scene.world.geometry
    nodes = scene.world.lights.tree.array
    leaves = nodes[(nodes["child"] < 0) & (nodes["power"] > 0)]
    lamps = leaves["centre"][np.argsort(-leaves["power"], kind="stable")[:_MOST_LAMPS]]
    # A shadow catcher shows caustics, but no other light that has bounced.
    if SHADOW_CATCHER in scene.flags or not (len(lamps) and scene.placed):
        return {}
    stored = scene.stored
    meshes = np.flatnonzero(stored.sizes[: stored.placed])
    meshes = meshes[np.argsort(stored.sizes[meshes], kind="stable")]
    meshes = meshes[np.cumsum(stored.sizes[meshes]) <= _MOST_SHADE_FACES]
    lower, upper = mesh_boxes(geometry, stored, meshes).swapaxes(0, 1)
    gaps = np.maximum(lower[:, None] - lamps, lamps - upper[:, None]).max(axis=2).min(axis=1)
    near = meshes[gaps < (upper - lower).max(axis=1)].tolist()
    return {int(stored.owners[i]): range(stored.starts[i], stored.starts[i + 1]) for i in near}


def _cut(scene: PackedScene, primitives: dict[int, range], memo: Memo) -> Casters:
    geometry = scene.world.geometry
    objects = np.array([*primitives], np.intp)
    bounds = np.array([(each.start, each.stop) for each in primitives.values()], int).reshape(-1, 2)
    is_polyhedron = (bounds[:, 0] >= geometry.first_polyhedron) & (
        bounds[:, 0] < geometry.first_curve
    )
    parts = _on_faces(scene, objects[~is_polyhedron], bounds[~is_polyhedron], memo)
    sides = _on_polyhedra(geometry, objects[is_polyhedron], bounds[is_polyhedron, 0])
    sides.patches["first_face"] += len(parts.faces)
    return _joined(parts, sides)


def _joined(*parts: Casters) -> Casters:
    fields: Iterator[Any] = zip(*parts, strict=True)
    return Casters(*(np.concatenate(each) for each in fields))


def _on_faces(
    scene: PackedScene, objects: NDArray[np.intp], bounds: NDArray[Any], memo: Memo
) -> Casters:
    """Instances of one prototype share its faces."""
    geometry = scene.world.geometry
    starts, firsts, meshes = np.unique(bounds[:, 0], return_index=True, return_inverse=True)
    sizes = bounds[firsts, 1] - starts
    cuts = _cuts(scene, starts, sizes, memo, is_fine=True)
    if np.array([len(each.patches) for each in cuts], int)[meshes].sum() > _MOST_PATCHES:
        cuts = _cuts(scene, starts, sizes, memo, is_fine=False)
    faces = np.concatenate([np.zeros(0, np.int32), *(each.order for each in cuts)])
    faces += np.repeat(starts.astype(np.int32), sizes)
    rows = np.concatenate([np.zeros((0, 5)), *(each.patches for each in cuts)])
    counts = rows[:, 0].astype(int)

    runs = np.array([len(each.patches) for each in cuts], int)
    chosen = ranges((np.cumsum(runs) - runs)[meshes], runs[meshes])
    owners = np.repeat(objects, runs[meshes])
    patches = _whole_patches(len(chosen))
    patches["first_face"] = (np.cumsum(counts) - counts)[chosen]
    patches["faces"] = counts[chosen]
    centres = rows[chosen, 1:4]
    areas = rows[chosen, 4] * counts[chosen]

    instances = geometry.instances.array
    numbers = np.full(len(geometry.objects), NONE)
    numbers[instances["object"]] = np.arange(len(instances))
    patches["instance"] = numbers[owners]
    moved = np.flatnonzero(patches["instance"] != NONE)
    placed = instances[patches["instance"][moved]]
    axes = np.stack([placed["axes"][axis] for axis in "xyz"], axis=-1, dtype=float)
    centres[moved] = placed["position"] + np.einsum("nij,nj->ni", axes, centres[moved])
    areas[moved] *= np.abs(np.linalg.det(axes)) ** (2 / 3)
    return Casters(faces, patches, owners, centres, areas)


def _cuts(
    scene: PackedScene, starts: NDArray[Any], sizes: NDArray[Any], memo: Memo, *, is_fine: bool
) -> list[_Cut]:
    """Of runs of primitives, in rising order. A mesh keeps its own wherever it is carried."""
    geometry = scene.world.geometry
    count = np.searchsorted(starts, geometry.first_sphere)
    meshes = [scene.stored.meshes[each] for each in scene.stored.holding(starts[:count]).tolist()]

    def cut_meshes(missing: NDArray[np.intp]) -> Iterator[_Cut]:
        found = _cut_runs(geometry, starts[missing], sizes[missing], is_fine)
        return (each._replace(pose=meshes[i].pose) for i, each in zip(missing, found, strict=True))

    cuts = recall([each.form.facts for each in meshes], ("patches", is_fine), cut_meshes)
    for place, (mesh, cut) in enumerate(zip(meshes, cuts, strict=True)):
        if (step := mesh.step_from(cut.pose)) is not None:
            rows = cut.patches.copy()
            rows[:, 1:4] = rows[:, 1:4] @ step[:3, :3].T + step[:3, 3]
            rows[:, 4] *= np.linalg.det(step) ** (2 / 3)
            cuts[place] = cut._replace(patches=rows)
    if count < len(starts):
        shapes = geometry.spheres, geometry.curves, geometry.first_curve - geometry.first_sphere
        runs = starts[count:] - geometry.first_sphere, sizes[count:]
        cuts += memo.call(_cut_shapes, shapes, *runs, is_fine, geometry=geometry)
    return cuts


def _cut_shapes(
    _shapes: object, starts: NDArray[Any], sizes: NDArray[Any], is_fine: bool, *, geometry: Geometry
) -> list[_Cut]:
    return _cut_runs(geometry, geometry.first_sphere + starts, sizes, is_fine)


def _cut_runs(
    geometry: Geometry, starts: NDArray[Any], sizes: NDArray[Any], is_fine: bool
) -> list[_Cut]:
    return [*itertools.starmap(_Cut, first_patches(geometry, starts, sizes, is_fine))]


def _on_polyhedra(
    geometry: Geometry, objects: NDArray[np.intp], primitives: NDArray[Any]
) -> Casters:
    """Each side is a square that surely holds it."""
    sides = geometry.polyhedra.array["planes"][primitives - geometry.first_polyhedron]
    homes = np.repeat(np.arange(len(objects)), sides)
    planes = geometry.planes.array.view(np.float32).reshape(-1, 4).astype(float)
    firsts = geometry.polyhedra.array["first_plane"][primitives - geometry.first_polyhedron]
    balls = [
        _side_bounds(planes[first:][:count]) for first, count in zip(firsts, sides, strict=True)
    ]
    centres, radii = np.split(np.concatenate([np.zeros((0, 4)), *balls]), [3], axis=1)
    patches = _whole_patches(len(homes))
    patches["first_face"] = homes
    patches["side"] = ranges(np.zeros_like(sides), sides)
    patches["centre"] = centres
    patches["scale"] = radii[:, 0]
    patches["size"][:, :2] = 2 * np.arcsinh(1)
    patches["corner"][:, :2] = -np.arcsinh(1)
    return Casters(primitives.astype(np.int32), patches, objects[homes], centres, radii[:, 0] ** 2)


def _side_bounds(planes: NDArray[np.float64]) -> NDArray[np.float64]:
    """The centre and the radius of a ball around each side."""
    corners = polyhedron_corners(planes)
    if not len(corners):
        return np.full((len(planes), 4), 1e-18)
    heights = np.abs(planes[:, :3] @ corners.T + planes[:, 3:])
    is_on = heights <= 1e-5 * (np.abs(planes[:, :3]) @ np.abs(corners.T) + np.abs(planes[:, 3:]))
    if len(planes) > MAX_BOUNDED_PLANES:  # Then the corners are those of a larger shape.
        is_on[:] = True
    is_on[~is_on.any(axis=1)] = True
    lower = np.where(is_on[..., None], corners, np.inf).min(axis=1)
    upper = np.where(is_on[..., None], corners, -np.inf).max(axis=1)
    radii = np.linalg.norm(upper - lower, axis=1) / 2
    return np.column_stack([(lower + upper) / 2, radii.clip(1e-18)])


def _whole_patches(count: int) -> NDArray[Any]:
    patches = types.zeros(Patch, count).array
    patches["faces"] = patches["size"] = 1
    patches["instance"] = NONE
    return patches
