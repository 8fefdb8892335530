"""All that is packed of transparent and filled objects beyond their faces and materials."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Flag
from sunlit.kernels.materials.lobes import NEARLY_MATCHED
from sunlit.kernels.maths.scalars import NONE
from sunlit.kernels.media.records import PANES, SHEETS, SOLIDS, Media, Sheet
from sunlit.pack.bodies import Bodies, find_bodies
from sunlit.pack.bounds import prototype_owners
from sunlit.pack.fillings import Fillings
from sunlit.pack.geometry import PackedGeometry
from sunlit.pack.optics import Optics, optics_of
from sunlit.pack.panes import pack_panes
from sunlit.pack.pieces import marked
from sunlit.pack.roster import Roster
from sunlit.pack.solids import FILLING, NO_SOLIDS, PackedSolids, may_be_solid, pack_solids
from sunlit.scene.groups import distinct_rows
from sunlit.scene.materials import Material
from sunlit.scene.memo import Memo


class PackedMedia(NamedTuple):
    buffers: Media
    flags: set[Flag]
    solids: PackedSolids


def pack_media(packed: PackedGeometry, roster: Roster, named: Fillings, memo: Memo) -> PackedMedia:
    optics = memo.each(_optics_of, roster.materials)
    if not (named or any(each.transmits for each in optics)):
        return PackedMedia(types.emptied(Media), set(), NO_SOLIDS)
    fillings = _fillings(roster, optics)
    fillings["medium"][[*named.sides]] = [interior for interior, _ in named.sides.values()]
    full = [index for index, (_, exterior) in named.sides.items() if exterior == NONE]
    return memo.call(_pack_clear_things, packed, roster.rows, optics, fillings, full, memo=memo)


def _optics_of(materials: Sequence[Material]) -> list[Optics]:
    return [*map(optics_of, materials)]


def _pack_clear_things(
    packed: PackedGeometry, materials: NDArray[np.intp], optics: list[Optics],
    fillings: NDArray[Any], full: list[int], *, memo: Memo,
) -> PackedMedia:  # fmt: skip
    meshes = _clear_meshes(packed, materials, optics, fillings, full)
    solids = pack_solids(packed, meshes, fillings)
    panes, sheets = types.zeros(int, 0), types.zeros(Sheet, 0)
    if meshes:
        panes, sheets = pack_panes(packed, meshes, materials, optics, memo)
    goes_straight = any(each.is_thin or abs(each.ior - 1) <= NEARLY_MATCHED for each in optics)
    present = {
        SOLIDS: not solids.rows.array["is_bare"].all(),
        SHEETS: len(sheets),
        PANES: len(panes) or goes_straight or solids.has_equal_neighbours,
    }
    flags = {flag for flag, is_present in present.items() if is_present}
    buffers = types.emptied(Media, solids=solids.rows, panes=panes, sheets=sheets)
    return PackedMedia(buffers, flags, solids)


def _fillings(roster: Roster, optics: list[Optics]) -> NDArray[Any]:
    rows = [
        (each.ior, material.absorption(), 0, NONE) if each.fills_solids else (np.nan, 0, 0, NONE)
        for material, each in zip(roster.materials, optics, strict=True)
    ]
    fillings = np.array(rows, FILLING)[roster.rows]
    fillings["priority"][[*roster.objects]] = [each.priority for each in roster.objects.values()]
    return np.asarray(fillings)


def _clear_meshes(
    packed: PackedGeometry, materials: NDArray[np.intp], optics: list[Optics],
    fillings: NDArray[Any], full: list[int],
) -> Bodies | None:  # fmt: skip
    """The stored meshes that may make a solid, a pane or a sheet, if there are any."""
    geometry = packed.buffers
    counts = [each.fills_solids or each.makes_smooth_panes or each.sheet_alpha for each in optics]
    is_wanted = np.array(counts, bool)[materials]
    is_wanted |= may_be_solid(fillings)
    instanced = geometry.instances.array["object"]
    is_wanted[prototype_owners(geometry)[is_wanted[instanced]]] = True
    meshes = np.flatnonzero(is_wanted[packed.stored.owners] & (packed.stored.sizes > 0))
    if not len(meshes):
        return None
    kinds = distinct_rows(np.column_stack([fillings[name] for name in FILLING.names or ()]))[1]
    kinds[~may_be_solid(fillings)] = NONE
    kinds[instanced] = NONE
    is_full = marked(len(kinds), np.array(full, np.intp))
    is_full[prototype_owners(geometry)[is_full[instanced]]] = True
    return find_bodies(packed, meshes, kinds, is_full)
