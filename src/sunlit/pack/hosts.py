"""What lies wholly on other faces, such as one mesh with the windows of many houses."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer
from sunlit.compiler.native import compile_once
from sunlit.kernels.geometry.records import Geometry
from sunlit.kernels.maths.scalars import NONE
from sunlit.kernels.precompute.hosts import HostSearch, Spot, find_hosts
from sunlit.pack.box_trees import BoxTree
from sunlit.pack.faces import Faces, corners_of
from sunlit.pack.meshes import area_normals
from sunlit.scene.vectors import unit_or_zero

_TOUCHING = 0.9  # The share of its area that must touch something. A few pieces may stand off.
_SPOTS = 64
_SHARES = (np.arange(_SPOTS) + 0.5) / _SPOTS
# The R2 sequence (Roberts 2018), folded into a triangle.
_CUTS = np.sort(np.outer(np.arange(1, _SPOTS + 1), [0.7548776662, 0.5698402910]) % 1)
_BARYCENTRICS = np.diff(_CUTS, prepend=0, append=1)


def smallest_hosts(
    geometry: Geometry, touching: BoxTree, groups: NDArray[np.intp], areas: NDArray[Any],
    is_two_sided: NDArray[Any],
) -> NDArray[np.intp]:  # fmt: skip
    """For each group that lies wholly on others, the smallest that bears it; or else the group.

    `groups` and `is_two_sided` have a row for each object, and `areas` for each group. What lies
    wholly on others bears nothing, since stripes cover their backing as it covers them.
    """
    smallest = np.arange(len(areas))
    spots = _spots(geometry, touching.faces(), groups, areas, is_two_sided)
    if not len(spots):
        return smallest
    is_borne = np.zeros(len(areas), bool)
    hosts = _hosts(geometry, touching, spots, groups, areas.argsort(kind="stable"))
    is_borne[spots["group"][::_SPOTS]] = (hosts != NONE).all(axis=1)
    spots = spots[is_borne[spots["group"]]]
    hosts = _hosts(geometry, touching, spots, groups, np.lexsort([areas, ~is_borne]))
    # A tile under a rug is not borne by the few things that stand flush in the rug.
    is_buried = (is_borne[hosts] & (areas[hosts] > areas[is_borne, None])).any(axis=1)
    host_areas = np.where(is_borne[hosts], np.inf, areas[hosts])
    least = hosts[np.arange(len(hosts)), host_areas.argmin(axis=1)]
    smallest[is_borne] = np.where(is_borne[least] | is_buried, smallest[is_borne], least)
    return smallest


def _spots(
    geometry: Geometry, faces: Faces, groups: NDArray[np.intp], areas: NDArray[Any],
    is_two_sided: NDArray[Any],
) -> NDArray[Any]:  # fmt: skip
    """Spread evenly over each group that touches others nearly everywhere, group by group."""
    owners = faces.owners(geometry)
    face_groups = groups[owners]
    touched = np.bincount(face_groups, faces.areas, len(areas))
    sampled = np.flatnonzero(touched > _TOUCHING * areas)
    rows = np.flatnonzero(np.isin(face_groups, sampled))
    rows = rows[np.argsort(face_groups[rows], kind="stable")]
    totals = np.cumsum(faces.areas[rows] / touched[face_groups[rows]])
    chosen = rows[np.searchsorted(totals, np.add.outer(np.arange(len(sampled)), _SHARES).ravel())]
    corners = corners_of(geometry, faces.primitives[chosen]).astype(float)
    spots = types.zeros(Spot, len(chosen)).array
    spots["position"] = np.einsum("nc,ncx->nx", np.tile(_BARYCENTRICS, (len(sampled), 1)), corners)
    spots["normal"] = unit_or_zero(area_normals(corners))
    spots["group"] = face_groups[chosen]
    spots["is_two_sided"] = is_two_sided[owners[chosen]]
    return spots


def _hosts(
    geometry: Geometry, touching: BoxTree, spots: NDArray[Any], groups: NDArray[np.intp],
    order: NDArray[np.intp],
) -> NDArray[np.int32]:  # fmt: skip
    """A row for each sampled group, with the other group at each spot that is last in `order`."""
    search = HostSearch(
        members=Buffer(touching.members),
        boxes=Buffer(touching.boxes),
        scale=touching.scale,
        groups=Buffer(groups.astype(np.int32)),
        ranks=Buffer(order.argsort().astype(np.int32)),
        spots=Buffer(spots),
        hosts=types.zeros(int, len(spots)),
    )
    compile_once(find_hosts)(geometry, search)
    return search.hosts.array.reshape(-1, _SPOTS)
