"""A Mesh prim's triangles, in a part for each of its subsets."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.files.sources import blaming, quote
from sunlit.formats.usd.prims import Prim, Primvar
from sunlit.formats.usd.skinning import Skin
from sunlit.formats.usd.supplies import Slots, painted
from sunlit.formats.usd.surfaces import Corners, Polygons, Rules, SmoothPolygons, is_scheme
from sunlit.formats.usd.timing import Moment, Timed
from sunlit.scene import arrays
from sunlit.scene.checks import MAX_COORDINATE
from sunlit.scene.groups import distinct_rows
from sunlit.scene.polygons import MAX_CORNERS, triangulate
from sunlit.scene.shapes import Mesh

Indices = NDArray[Any]

MAX_LEVELS = 4
FACES_IN_A_MESH = 1 << 17
FACES_IN_A_STAGE = 1 << 20


class Budget:
    """How finely a stage's meshes are subdivided. All must be `noted` before any is asked about."""

    def __init__(self) -> None:
        self._corners: dict[object, int] = {}
        self._most: float | None = None

    def note(self, mesh: Prim, time: float) -> None:
        now = Moment(time)
        if mesh.original not in self._corners and _scheme(now, mesh):
            self._corners[mesh.original] = len(mesh.get(now, "faceVertexIndices", ()))

    def levels(self, corners: int) -> int:
        if self._most is None:
            self._most = FACES_IN_A_MESH
            sizes = np.array([*self._corners.values()], float)
            while self._most >= 1 and _faces(sizes, self._most).sum() > FACES_IN_A_STAGE:
                self._most /= 2
        return int(_levels(np.array(corners), self._most))


def _levels(corners: NDArray[Any], most: float) -> Any:
    """The first level has a face for each corner, and each further one four times as many."""
    return np.clip(np.floor(1 + np.log2(most / np.maximum(corners, 1)) / 2), 0, MAX_LEVELS)


def _faces(corners: NDArray[Any], most: float) -> Any:
    levels = _levels(corners, most)
    return corners * 4 ** (levels - 1) * (levels > 0)


class _Part(NamedTuple):
    """`picks` has a corner of the polygons for each vertex."""

    picks: Indices
    triangles: NDArray[np.int32]


class MeshParts:
    """Each array is a `Timed` of its own, so a mesh that bends keeps all but two of them."""

    def __init__(
        self, prim: Prim, subsets: Sequence[Prim], slots: Slots, skin: Skin | None,
        budget: Budget, start: float,
    ) -> None:  # fmt: skip
        self._prim = prim
        self._subsets = subsets
        self._skin = skin
        self._budget = budget
        self._start = start
        self._point_count = Timed(lambda now: now.watch(self._count_points, self._points_vary()))
        self._cage = Timed(self._read_cage)
        self._surface = Timed(self._subdivide)
        self._positions = Timed(self._read_positions)
        self._channels: dict[str, Timed[Any]] = {"positions": self._positions}
        self._channels["normals"] = Timed(self._read_normals)
        for name in (*slots.uvs, *dict(slots.paints)):
            self._channels[name] = Timed(self._read_primvar, name)
        self._parts = Timed(self._cut)
        self._fields = {
            "positions": Timed(self._rows, "positions", np.float64, 3),
            "normals": Timed(self._rows, "normals", np.float32, 3),
        }
        for field, name in zip(("uvs", "second_uvs"), slots.uvs, strict=False):
            self._fields[field] = Timed(self._rows, name, np.float32, 2)
        if slots.paints:
            self._fields["colors"] = Timed(self._colors, slots)

    def meshes(self, now: Moment) -> list[Mesh | None]:
        """One for each subset, and one for the other faces. `None` where there are no faces."""
        if not len(now.of(self._cage).sizes):
            return [None] * (len(self._subsets) + 1)
        fields = {name: now.of(each) for name, each in self._fields.items()}
        meshes: list[Mesh | None] = []
        for number, part in enumerate(now.of(self._parts)):
            own = {name: each[number] for name, each in fields.items()}
            with blaming(self._prim):
                meshes.append(Mesh(triangles=part.triangles, **own) if len(part.picks) else None)
        return meshes

    def _points_vary(self) -> bool:
        return bool(self._prim.usd.GetAttribute("points").ValueMightBeTimeVarying())

    def _count_points(self, time: float) -> int:
        return len(self._prim.array(Moment(time), "points", np.float32, 3))

    def _read_cage(self, now: Moment) -> Polygons:
        prim = self._prim
        count = now.of(self._point_count)
        sizes = prim.array(now, "faceVertexCounts", np.int32)
        corners = prim.array(now, "faceVertexIndices", np.int32)
        if not count or not len(sizes):
            sizes, corners = sizes[:0], corners[:0]
        elif not 0 <= sizes.min() <= sizes.max() <= MAX_CORNERS:
            raise prim.error(f"faceVertexCounts must be from 0 to {MAX_CORNERS:,}")
        elif (total := sizes.sum(dtype=np.int64)) != len(corners):
            raise prim.error(f"its faces have {total:,} corners, but {len(corners):,} indices")
        _check_indices(prim, "faceVertexIndices", corners, count)
        return Polygons.of(sizes, corners, count, prim.get(now, "orientation") == "leftHanded")

    def _subdivide(self, now: Moment) -> Polygons | SmoothPolygons:
        cage = now.of(self._cage)
        if (scheme := _scheme(now, self._prim)) is None:
            return cage
        if scheme == "loop" and (cage.sizes != 3).any():
            self._prim.warn("Loop's scheme is for triangles; Catmull and Clark's takes its place")
            scheme = "catmullClark"
        rules = _read_rules(now, self._prim, scheme, cage.counts["vertex"])
        return SmoothPolygons(cage, rules, self._budget.levels(len(cage.corners)))

    def _read_positions(self, now: Moment) -> Corners:
        points = self._prim.points(now)
        if self._skin:
            points = self._skin.points(now, points)
        if not (np.abs(points) <= MAX_COORDINATE).all():
            raise self._prim.error(f"points must be finite and within ±{MAX_COORDINATE:g}")
        return now.of(self._surface).spread(Primvar(points, "vertex"))

    def _read_normals(self, now: Moment) -> Corners | None:
        surface = now.of(self._surface)
        if isinstance(surface, SmoothPolygons):
            return surface.normals(now.of(self._positions).values)
        normals = self._read_primvar(now, self._prim.own_or_primvar("normals"))
        if normals and self._skin:
            rest = self._prim.array(now, "points", np.float64, 3)
            bends = self._skin.bends(now, rest)
            if normals.rows is surface.corners:
                return normals._replace(values=np.einsum("nij,nj->ni", bends, normals.values))
            turned = np.einsum("nij,nj->ni", bends[surface.corners], normals.values[normals.rows])
            return Corners(turned, np.arange(len(turned)))
        return normals

    def _read_primvar(self, now: Moment, name: str) -> Corners | None:
        watched = len(now.watched)
        found = self._prim.primvar(now, name)
        is_steady = len(now.watched) == watched
        primvar = self._prim.fitted(name, found, now.of(self._cage).counts)
        return primvar and now.of(self._surface).spread(primvar, may_weld=is_steady)

    def _cut(self, now: Moment) -> list[_Part]:
        """It does not watch the values that vary, and must hold whatever they become."""
        surface = now.of(self._surface)
        polygons = surface if isinstance(surface, Polygons) else surface.polygons
        owners = np.full(polygons.counts["uniform"], len(self._subsets))
        for number, subset in reversed([*enumerate(self._subsets)]):
            owners[_faces_named(now, subset, "indices", len(owners))] = number
        owners[_faces_named(now, self._prim, "holeIndices", len(owners))] = -1
        if isinstance(surface, SmoothPolygons):
            owners[surface.holes] = -1
        vertices = polygons.corners
        for timed in self._channels.values():
            channel = timed.at(now.time)
            if channel and channel.rows is not polygons.corners:
                marks = channel.rows[:, None] if timed.varies else channel.values[channel.rows]
                vertices = _split(vertices, marks)
        # Each frame must cut a concave face in the same way, whichever was asked for first.
        time = now.time if self._surface.varies else self._start
        positions = self._positions.at(time).values
        triangles = triangulate(positions, polygons.corners, polygons.sizes)
        owners = np.repeat(owners[polygons.faces], polygons.sizes - 2)
        return [_part(triangles[owners == n], vertices) for n in range(len(self._subsets) + 1)]

    def _rows(self, now: Moment, name: str, dtype: type, width: int) -> list[Any]:
        parts = now.of(self._parts)
        channel = now.of(self._channels[name])
        if channel is None or channel.values.shape[1] < width:
            return [None] * len(parts)
        values = channel.values[:, :width]
        if name != "positions":
            values = np.nan_to_num(values, posinf=0, neginf=0)
        return [arrays.frozen(values[channel.rows[each.picks]], dtype) for each in parts]

    def _colors(self, now: Moment, slots: Slots) -> list[Any]:
        channels = {place: now.of(self._channels[name]) for name, place in slots.paints}
        colors = []
        for picks, _ in now.of(self._parts):
            rows = {key: each and each.values[each.rows[picks]] for key, each in channels.items()}
            colors.append(arrays.frozen(painted(len(picks), rows), np.float32))
        return colors


def _scheme(now: Moment, mesh: Prim) -> str | None:
    """Writers that give normals and no scheme mean polygons, and forgot to turn the default off."""
    if mesh.has(mesh.own_or_primvar("normals")) and not mesh.has("subdivisionScheme"):
        return None
    scheme = str(mesh.get(now, "subdivisionScheme"))
    return scheme if is_scheme(scheme) else None


def _read_rules(now: Moment, prim: Prim, scheme: str, point_count: int) -> Rules:
    chains = prim.array(now, "creaseIndices", np.int64)
    lengths = prim.array(now, "creaseLengths", np.int64)
    sharpness = prim.array(now, "creaseSharpnesses", np.float64)
    spikes = prim.array(now, "cornerIndices", np.int64)
    spike_sharpness = prim.array(now, "cornerSharpnesses", np.float64)
    _check_indices(prim, "creaseIndices", chains, point_count)
    _check_indices(prim, "cornerIndices", spikes, point_count)
    is_sound = (lengths >= 1).all() and lengths.sum() == len(chains)
    if is_sound and len(sharpness) == len(lengths):
        sharpness = np.repeat(sharpness, lengths - 1)
    if not is_sound or len(sharpness) != len(chains) - len(lengths):
        raise prim.error("creaseIndices, creaseLengths and creaseSharpnesses do not agree")
    if len(spikes) != len(spike_sharpness):
        raise prim.error("cornerIndices and cornerSharpnesses differ in length")
    if prim.get(now, "triangleSubdivisionRule") == "smooth":
        prim.warn("triangleSubdivisionRule is ignored")
    starts = np.delete(np.arange(len(chains)), np.cumsum(lengths) - 1)
    boundary = prim.get(now, "interpolateBoundary")
    face_varying = prim.get(now, "faceVaryingLinearInterpolation")
    creases = np.array([chains[starts], chains[starts + 1]])
    return Rules(scheme, boundary, face_varying, creases, sharpness, spikes, spike_sharpness)


def _check_indices(prim: Prim, name: str, indices: Indices, count: int) -> None:
    if len(wrong := indices[(indices < 0) | (indices >= count)]):
        raise prim.error(f"{name} must be from 0 to {count - 1:,}, not {wrong[0]:,}")


def _faces_named(now: Moment, prim: Prim, name: str, count: int) -> Indices:
    faces = prim.array(now, name, np.int64)
    is_known = (faces >= 0) & (faces < count)
    if not is_known.all():
        prim.warn(f"{quote(name)} names faces that the mesh does not have")
    return np.asarray(faces[is_known])


def _split(vertices: Indices, marks: NDArray[Any]) -> Indices:
    """New numbers for the corners that differ in their `marks` from others of their vertex."""
    leaders = np.zeros(vertices.max() + 1, np.intp)
    leaders[vertices] = np.arange(len(vertices))
    odd = np.flatnonzero((marks != marks[leaders[vertices]]).any(axis=1))
    if not len(odd):
        return vertices
    split = vertices.astype(np.intp)
    split[odd] = len(leaders) + distinct_rows(np.column_stack([vertices[odd], marks[odd]]))[1]
    return split


def _part(triangles: Indices, vertices: Indices) -> _Part:
    used = vertices[triangles]
    picks = np.full(vertices.max() + 1, -1)
    picks[used] = triangles
    numbers = np.cumsum(picks >= 0) - 1
    return _Part(picks[picks >= 0], arrays.frozen(numbers[used], np.int32))
