"""Which faces belong to flat panes, so that light leaves them as it came."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer
from sunlit.kernels.media.records import BENDS, SMOOTH, Sheet
from sunlit.pack.bodies import Bodies, Verdict
from sunlit.pack.faces import corners_of
from sunlit.pack.geometry import PackedGeometry
from sunlit.pack.optics import Optics
from sunlit.pack.pieces import weld
from sunlit.pack.sheets import find_sheets
from sunlit.pack.splicing import ranges
from sunlit.scene.memo import Memo


def pack_panes(
    packed: PackedGeometry, bodies: Bodies, materials: NDArray[np.intp], optics: Sequence[Optics],
    memo: Memo,
) -> tuple[Buffer[int], Buffer[Sheet]]:  # fmt: skip
    """`Media.panes` and `Media.sheets`. `materials` is by object, and `optics` by material."""
    stored = packed.stored
    own = materials[stored.owners].tolist()
    smooth = {}
    rough = {}
    for mesh, verdict, rows in _parts(packed, bodies):
        glass = optics[own[mesh]]
        if glass.makes_smooth_panes and verdict.has_sides:
            smooth[mesh] = verdict.is_side[rows]
        if glass.sheet_alpha > 0 and mesh < stored.placed:
            is_chosen = (verdict.is_flat if glass.is_thin else verdict.is_side)[rows]
            if is_chosen.any():
                rough[mesh] = is_chosen
    primitives, marks, sheets = _sheets(packed, bodies, rough, own, optics, memo)
    if (marks == BENDS).all() and not any(each.any() for each in smooth.values()):
        return types.zeros(int, 0), sheets
    panes = np.full(len(packed.buffers.triangles), BENDS, np.int32)
    for mesh, is_side in smooth.items():
        panes[stored.starts[mesh] : stored.starts[mesh + 1]][is_side] = SMOOTH
    panes[primitives] = marks
    return Buffer(panes), sheets


def _parts(packed: PackedGeometry, bodies: Bodies) -> Iterator[tuple[int, Verdict, slice]]:
    """Each mesh, the verdict on its body, and its own faces there."""
    sizes = packed.stored.sizes.tolist()
    for group, verdict in zip(bodies.meshes, bodies.verdicts, strict=True):
        start = 0
        for mesh in group:
            yield mesh, verdict, slice(start, start + sizes[mesh])
            start += sizes[mesh]


def _sheets(
    packed: PackedGeometry, bodies: Bodies, rough: dict[int, NDArray[np.bool_]],
    materials: list[int], optics: Sequence[Optics], memo: Memo,
) -> tuple[NDArray[np.intp], NDArray[np.intp], Buffer[Sheet]]:  # fmt: skip
    """The `rough` faces of each mesh as primitives, the sheet of each, and the sheets."""
    if not rough:
        return np.zeros(0, np.intp), np.zeros(0, np.intp), types.zeros(Sheet, 0)
    stored = packed.stored
    groups = (group for group in bodies.meshes if not rough.keys().isdisjoint(group))
    meshes = np.sort(np.concatenate([*groups]))
    sizes = stored.sizes[meshes]
    primitives = ranges(stored.starts[meshes], sizes)
    masks = [
        rough.get(mesh, np.zeros(size, bool)) for mesh, size in zip(meshes, sizes, strict=True)
    ]
    faces = np.flatnonzero(np.concatenate(masks))
    numbers = np.unique(bodies.of_object[stored.owners[np.concatenate(bodies.meshes)]])
    own = [materials[mesh] for mesh in meshes]
    used = {*own}
    marks, sheets = memo.call(
        _find_sheets,
        [stored.meshes[mesh] for mesh in meshes],
        np.repeat(np.searchsorted(numbers, bodies.of_object[stored.owners[meshes]]), sizes),
        faces,
        np.repeat(own, sizes)[faces],
        [each if number in used else Optics() for number, each in enumerate(optics)],
        packed=packed,
        primitives=primitives,
    )
    return primitives[faces], marks, sheets


def _find_sheets(
    _meshes: object, bodies: NDArray[Any], faces: NDArray[np.intp], materials: NDArray[Any],
    optics: Sequence[Optics], *, packed: PackedGeometry, primitives: NDArray[np.intp],
) -> tuple[NDArray[np.intp], Buffer[Sheet]]:  # fmt: skip
    surface = weld(primitives, corners_of(packed.buffers, primitives), bodies)
    return find_sheets(surface, faces, materials, optics)
