"""Which meshes enclose a volume. A body is one mesh, or several that close only together.

Welding a body's faces is slow, so the verdict on it is kept with its meshes.
"""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.kernels.geometry.records import Geometry
from sunlit.kernels.maths.scalars import NONE
from sunlit.pack.carrying import carried_boxes
from sunlit.pack.chunks import mesh_boxes
from sunlit.pack.enclosures import Enclosures, Hulls, find_enclosures
from sunlit.pack.faces import corners_of
from sunlit.pack.geometry import PackedGeometry
from sunlit.pack.meshes import row_hashes
from sunlit.pack.pieces import weld
from sunlit.pack.sides import are_sides, shade_flat
from sunlit.pack.splicing import ranges
from sunlit.pack.stored import StoredMeshes, split
from sunlit.scene.groups import connected
from sunlit.scene.transforms import Matrix

_STRETCH_DIGITS = 5
_BATCH = 1 << 18  # Triangles.


class Verdict(NamedTuple):
    """On one body, when it had this `pose`. Its faces are counted through its meshes."""

    measures: list[float]  # The fields of `Enclosures` that are by body.
    hulls: NDArray[np.float64]  # Rows of a box, and whether it is filled and is pinched.
    borders: NDArray[np.intp]  # As 3 * face + corner.
    is_side: NDArray[np.bool_]
    is_flat: NDArray[np.bool_]
    has_sides: bool
    pose: Matrix | None


class Bodies(NamedTuple):
    """A body has the number of its first object. `meshes` has the stored ones of each verdict."""

    of_object: NDArray[np.intp]
    enclosures: Enclosures
    meshes: list[list[int]]
    verdicts: list[Verdict]


def find_bodies(
    packed: PackedGeometry,
    meshes: NDArray[np.intp],
    kinds: NDArray[Any],
    is_full: NDArray[np.bool_],
) -> Bodies:
    """For some stored meshes. Objects may close together if their `kinds` are equal.

    Those of the kind `NONE` stay alone. One that `is_full` is a solid even if it is inside out.
    """
    stored = packed.stored
    owners = stored.owners[meshes]
    found = dict(enumerate(_lone_verdicts(packed.buffers, stored, meshes, is_full)))
    groups = {place: [mesh] for place, mesh in enumerate(meshes.tolist())}
    sewn = _sewn_bodies(packed, meshes, [*found.values()], kinds)
    of_object = np.arange(len(kinds))
    parties = [np.flatnonzero(sewn[owners] == body) for body in np.unique(sewn[sewn != of_object])]
    together = _verdicts(
        packed.buffers, stored, [meshes[each].tolist() for each in parties], is_full
    )
    for places, verdict in zip(parties, together, strict=True):
        if verdict.measures[0]:  # It is a solid.
            of_object[owners[places]] = sewn[owners[places]]
            for place in places.tolist():
                del found[place], groups[place]
            found[places[0]] = verdict
            groups[places[0]] = meshes[places].tolist()
    bodies = of_object[owners[[*found]]]
    enclosures = _joined(packed, [*groups.values()], [*found.values()], bodies)
    return Bodies(of_object, enclosures, [*groups.values()], [*found.values()])


def judge_all_meshes(geometry: Geometry, stored: StoredMeshes) -> None:
    """So that none has to be welded when an update turns it into glass."""
    shown = np.flatnonzero(stored.sizes)
    batches = np.cumsum(stored.sizes[shown]) // _BATCH
    for meshes in np.split(shown, np.flatnonzero(np.diff(batches)) + 1):
        _lone_verdicts(geometry, stored, meshes, np.zeros(len(geometry.objects), bool))


def _lone_verdicts(
    geometry: Geometry, stored: StoredMeshes, meshes: NDArray[np.intp], is_full: NDArray[np.bool_]
) -> list[Verdict]:
    verdicts = _verdicts(geometry, stored, meshes[:, None].tolist(), is_full)
    for mesh, verdict in zip(meshes.tolist(), verdicts, strict=True):
        stored.meshes[mesh].form.is_closed = not len(verdict.borders)
    return verdicts


def _verdicts(
    geometry: Geometry, stored: StoredMeshes, groups: list[list[int]], is_full: NDArray[np.bool_]
) -> list[Verdict]:
    """One alone keeps its verdict wherever it is carried."""
    owners = stored.owners.tolist()
    inverses = _inverses(geometry)
    facts = [stored.meshes[group[0]].form.facts for group in groups]
    names = ["alone" if len(group) == 1 else "sewn" for group in groups]
    fulls = is_full[[min(owners[mesh] for mesh in group) for group in groups]].tolist()
    terms: list[Hashable] = [
        (full, _stretch(inverses.get(owners[group[0]])))
        if len(group) == 1
        else (full, *(stored.meshes[mesh].identity for mesh in group))
        for group, full in zip(groups, fulls, strict=True)
    ]
    known = [own.get(name, (None, None)) for own, name in zip(facts, names, strict=True)]
    if missing := [place for place, each in enumerate(terms) if known[place][0] != each]:
        judged = _judge(
            geometry, stored, [groups[i] for i in missing], np.take(fulls, missing), inverses
        )
        for place, verdict in zip(missing, judged, strict=True):
            known[place] = facts[place][names[place]] = terms[place], verdict
    return [verdict for _, verdict in known]


def _inverses(geometry: Geometry) -> dict[int, NDArray[np.float32]]:
    """By the first object of each prototype. That is judged as this instance stretches it."""
    instances = geometry.instances.array
    firsts = instances[np.unique(instances["prototype"], return_index=True)[1]]
    matrices = np.stack([firsts["inverse"][axis] for axis in "xyz"], axis=1)
    return dict(zip(firsts["object"].tolist(), matrices, strict=True))


def _stretch(inverse: NDArray[np.float32] | None) -> Hashable:
    """Equal for transforms that differ only by a turn and an even scale."""
    if inverse is None:
        return None
    products = inverse.T.astype(float) @ inverse
    return tuple(np.round(products / np.trace(products), _STRETCH_DIGITS).flat)


def _judge(
    geometry: Geometry, stored: StoredMeshes, groups: list[list[int]], is_full: NDArray[np.bool_],
    inverses: dict[int, NDArray[np.float32]],
) -> list[Verdict]:  # fmt: skip
    meshes = np.concatenate(groups)
    sizes = stored.sizes[meshes]
    primitives = ranges(stored.starts[meshes], sizes)
    numbers = np.repeat(np.arange(len(groups)), [*map(len, groups)])
    surface = weld(primitives, corners_of(geometry, primitives), np.repeat(numbers, sizes))
    enclosures, face_hulls = find_enclosures(surface, is_full)
    counts = np.bincount(numbers, sizes).astype(int)
    firsts = np.cumsum(counts) - counts

    vectors = surface.vectors.copy()
    for group, first, count in zip(groups, firsts.tolist(), counts.tolist(), strict=True):
        if (inverse := inverses.get(int(stored.owners[group[0]]))) is not None:
            vectors[first : first + count] = np.vecdot(
                vectors[first : first + count, None], inverse
            )
    is_flat = shade_flat(geometry, surface)
    is_side = are_sides(vectors, is_flat, face_hulls)

    hulls = enclosures.hulls
    rows = np.column_stack([hulls.boxes.reshape(-1, 6), hulls.is_filled, hulls.is_pinched])
    edges = np.flatnonzero(surface.is_border)
    homes = surface.bodies[edges // 3]
    fields: Any = zip(
        np.column_stack(enclosures[1:]).tolist(),
        split(rows[np.argsort(hulls.bodies, kind="stable")], np.bincount(hulls.bodies)),
        split(edges - 3 * firsts[homes], np.bincount(homes, minlength=len(groups))),
        split(is_side, counts),
        split(is_flat, counts),
        np.logical_or.reduceat(is_side, firsts).tolist(),
        [stored.meshes[group[0]].pose for group in groups],
        strict=True,
    )
    return [*map(Verdict._make, fields)]


def _sewn_bodies(
    packed: PackedGeometry, meshes: NDArray[np.intp], verdicts: Sequence[Verdict],
    kinds: NDArray[Any],
) -> NDArray[np.intp]:  # fmt: skip
    """Link the objects whose borders share an edge, as a file's parts by material do."""
    stored = packed.stored
    counts = np.array([len(each.borders) for each in verdicts])
    places = np.flatnonzero((counts > 0) & (kinds[stored.owners[meshes]] != NONE))
    if len(places) < 2:
        return np.arange(len(kinds))
    faces, corners = np.divmod(np.concatenate([verdicts[i].borders for i in places.tolist()]), 3)
    homes = np.repeat(meshes[places], counts[places])
    points = corners_of(packed.buffers, stored.starts[homes] + faces)
    owners = stored.owners[homes]
    start, end = (
        row_hashes(np.column_stack([kinds[owners], points[np.arange(len(points)), each]]))
        for each in (corners, (corners + 1) % 3)
    )
    keys = start + end
    order = np.argsort(keys)
    twins = np.flatnonzero(np.diff(keys[order]) == 0)
    return connected(len(kinds), owners[order[twins]], owners[order[twins + 1]])


def _joined(
    packed: PackedGeometry, groups: list[list[int]], verdicts: list[Verdict], bodies: NDArray[Any]
) -> Enclosures:
    measures = np.zeros((len(packed.buffers.objects), 5))
    measures[bodies] = [each.measures for each in verdicts]
    parts = [each.hulls for each in verdicts]
    for place, (group, verdict) in enumerate(zip(groups, verdicts, strict=True)):
        if (step := packed.stored.meshes[group[0]].step_from(verdict.pose)) is not None:
            measures[bodies[place], 3:] *= np.linalg.det(step) ** np.array([2 / 3, 1])
            [whole] = mesh_boxes(packed.buffers, packed.stored, np.array(group))
            boxes = carried_boxes(parts[place][:, :6].reshape(-1, 2, 3), step).clip(*whole)
            parts[place] = np.column_stack([boxes.reshape(-1, 6), parts[place][:, 6:]])
    rows = np.concatenate(parts)
    is_filled, is_pinched = rows[:, 6:].T != 0
    owners = np.repeat(bodies, [*map(len, parts)])
    hulls = Hulls(owners, rows[:, :6].reshape(-1, 2, 3), is_filled, is_pinched)
    is_solid, is_miswound, is_leaky = measures[:, :3].T != 0
    return Enclosures(hulls, is_solid, is_miswound, is_leaky, measures[:, 3], measures[:, 4])
