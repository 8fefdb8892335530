"""A mesh's polygons, as they are or subdivided, and its primvars at their corners."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from sunlit.formats.subdivision import (
    CATMULL_CLARK,
    LOOP,
    Cage,
    Scheme,
    Subdivided,
    edge_keys,
    next_corners,
)
from sunlit.formats.usd.prims import Primvar
from sunlit.scene.groups import distinct_rows

Indices = NDArray[Any]

_SCHEMES = {"catmullClark": CATMULL_CLARK, "loop": LOOP, "bilinear": Scheme(is_linear=True)}
_ENDLESS_SHARPNESS = 10


class Corners(NamedTuple):
    """Each corner has the row of `values` that `rows` gives it."""

    values: NDArray[Any]
    rows: Indices


@dataclass(frozen=True, eq=False)
class Polygons:
    """Faces that are counter-clockwise, and have three corners or more.

    `faces` and `sources` say which face and which corner of the file each of these is, and `counts`
    how many values a primvar must have.
    """

    sizes: Indices
    corners: Indices
    faces: Indices
    sources: Indices
    counts: dict[str, int]

    @classmethod
    def of(cls, sizes: Indices, corners: Indices, point_count: int, is_clockwise: bool) -> Self:
        counts = {"uniform": len(sizes), "faceVarying": len(corners)}
        counts |= dict.fromkeys(["vertex", "varying"], point_count)
        sources = np.arange(len(corners), dtype=np.int32)
        if is_clockwise:
            sources = np.repeat(2 * np.cumsum(sizes) - sizes - 1, sizes) - sources
        is_whole = sizes >= 3
        sources = sources[np.repeat(is_whole, sizes)]
        return cls(sizes[is_whole], corners[sources], np.flatnonzero(is_whole), sources, counts)

    def spread(self, primvar: Primvar, may_weld: bool = True) -> Corners:
        if primvar.interpolation == "uniform":
            return Corners(primvar.values, np.repeat(self.faces, self.sizes))
        is_by_corner = primvar.interpolation == "faceVarying"
        return Corners(primvar.values, self.sources if is_by_corner else self.corners)


class Rules(NamedTuple):
    """How a mesh asks to be subdivided. `creases` holds the two ends of each sharp edge."""

    scheme: str
    boundary: str
    face_varying: str
    creases: Indices
    crease_sharpness: NDArray[Any]
    spikes: Indices
    spike_sharpness: NDArray[Any]


class SmoothPolygons:
    """`polygons` are the finest level's. It spreads a primvar as those of the cage would."""

    def __init__(self, cage: Polygons, rules: Rules, levels: int) -> None:
        self._coarse = cage
        self._rules = rules
        self._scheme = _SCHEMES[rules.scheme]
        self._levels = min(levels, 2) if self._scheme.is_linear else levels
        count = cage.counts["vertex"]
        self._creases = self._sharpness_of_sides()
        self._spikes = np.zeros(count)
        self._spikes[rules.spikes] = _sharpness(rules.spike_sharpness)
        self._uses = np.bincount(cage.corners, minlength=count)
        if rules.boundary == "edgeAndCorner":
            self._spikes[self._uses == 1] = np.inf
        first = Cage(self._scheme, cage.sizes, cage.corners, self._creases, self._spikes)
        self._surface = Subdivided(first, self._levels)
        finest = self._surface.finest
        faces = cage.faces[self._surface.origins]
        self.polygons = replace(cage, sizes=finest.sizes, corners=finest.corners, faces=faces)
        self.holes = cage.faces[:0]
        if rules.boundary == "none" and not self._scheme.is_linear:
            is_outer = np.isin(cage.corners, first.edges.ends[:, first.edges.is_boundary])
            self.holes = cage.faces[first.face_of[is_outer]]
        self._fans = finest.smooth_fans()
        self._linear: Subdivided | None = None

    def spread(self, primvar: Primvar, may_weld: bool = True) -> Corners:
        """With `may_weld`, face-varying values that are equal at a vertex are smoothed as one."""
        if primvar.interpolation == "uniform":
            return self.polygons.spread(primvar)
        values = primvar.values.astype(np.float64)
        if primvar.interpolation == "vertex":
            return Corners(self._surface.limit(values), self.polygons.corners)
        if primvar.interpolation == "varying":
            self._linear = self._linear or self._other(self._coarse.corners, None, len(values))
            return Corners(self._linear.limit(values), self.polygons.corners)
        values = values[self._coarse.sources]
        if may_weld:
            rows, index = distinct_rows(np.column_stack([self._coarse.corners, values]))
            values = rows[:, 1:]
            surface = self._other(index, self._pins(rows[:, 0].astype(np.intp), index), len(rows))
        else:
            surface = self._other(np.arange(len(values)), None, len(values))
        return Corners(surface.limit(values), surface.finest.corners)

    def normals(self, positions: NDArray[np.float64]) -> Corners:
        return Corners(self._surface.finest.normals(positions, self._fans), self._fans)

    def _sharpness_of_sides(self) -> NDArray[np.float64]:
        cage = self._coarse
        if self._scheme.is_linear or not self._rules.creases.size:
            return np.full(len(cage.corners), np.inf if self._scheme.is_linear else 0.0)
        count = cage.counts["vertex"]
        sides = edge_keys(cage.corners, cage.corners[next_corners(cage.sizes)], count)
        starts, stops = self._rules.creases
        creases, firsts = np.unique(edge_keys(starts, stops, count), return_index=True)
        places = np.minimum(np.searchsorted(creases, sides), len(creases) - 1)
        sharpness = _sharpness(self._rules.crease_sharpness)[firsts]
        return np.where(creases[places] == sides, sharpness[places], 0)

    def _other(self, corners: Indices, spikes: NDArray[Any] | None, count: int) -> Subdivided:
        """The same faces over other vertices. With no `spikes`, it is linear."""
        scheme = self._scheme._replace(is_linear=self._scheme.is_linear or spikes is None)
        spikes = np.zeros(count) if spikes is None else spikes
        cage = Cage(scheme, self._coarse.sizes, corners, self._creases, spikes)
        return Subdivided(cage, self._levels)

    def _pins(self, points: Indices, index: Indices) -> NDArray[Any] | None:
        """The sharpness of each face-varying value, whose seams act as boundaries."""
        rule = self._rules.face_varying
        if rule == "all":
            return None
        spikes = self._spikes[points]
        uses = np.bincount(index)
        if rule != "none":
            spikes[uses == 1] = np.inf
        if rule in ("cornersPlus1", "cornersPlus2"):
            spikes[np.bincount(points)[points] > 2] = np.inf
        if rule == "cornersPlus2":
            spikes[np.isin(points, points[uses == 1])] = np.inf
        if rule == "boundaries":
            edges = Cage(self._scheme, self._coarse.sizes, index, self._creases, spikes).edges
            spikes[edges.ends[:, edges.is_boundary]] = np.inf
        return np.asarray(spikes)


def is_scheme(name: str) -> bool:
    return name in _SCHEMES


def _sharpness(given: NDArray[Any]) -> NDArray[np.float64]:
    return np.where(given >= _ENDLESS_SHARPNESS, np.inf, np.fmax(given, 0))
