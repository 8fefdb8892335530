"""Embree's trees over a scene's triangles, curves and instances. `layers` has the plan."""

import functools
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer, uint
from sunlit.devices.embree import EmbreeDevice, Tree
from sunlit.devices.layers import (
    LEAST_KEPT,
    Block,
    Cargo,
    Cover,
    Kind,
    Load,
    cut_into_blocks,
    reuse,
)
from sunlit.kernels.geometry.records import Geometry
from sunlit.kernels.geometry.tracers import Embree, Layer
from sunlit.kernels.materials.records import CUTOUTS
from sunlit.kernels.maths.boxes import Box
from sunlit.kernels.maths.vectors import Vec3
from sunlit.kernels.media.records import PANES
from sunlit.pack.carrying import carried_boxes, frame_of
from sunlit.pack.chunks import mesh_boxes
from sunlit.pack.curves import placed_curves
from sunlit.pack.materials import has_holes
from sunlit.pack.splicing import ranges, stretches
from sunlit.pack.touching import prototype_meshes
from sunlit.pack.world import PackedScene

_SOUND_LENGTHS = 1 / 32, 1024
_MOST_ZOOM_BITS = 26
_MEASURED_SEGMENTS = 4096
_ALL_BITS = 0xFFFFFFFF
_WORK_OF_AN_INSTANCE = 64  # In triangles. Most of it is the calls that describe it.
_BOX_MARGIN = 1e-4
_EVERYWHERE = np.array([[-np.inf] * 3, [np.inf] * 3])


class EmbreeScene:
    """It shares what it can with the one of the last update. Neither changes the other."""

    def __init__(
        self, device: EmbreeDevice, packed: PackedScene, lanes: int,
        earlier: "EmbreeScene | None" = None,
    ) -> None:  # fmt: skip
        self._zoom = _zoom_for(packed.world.geometry)
        if earlier and earlier._zoom != self._zoom:
            earlier = None
        builder = _Builder(device, packed, self._zoom, earlier._prototypes if earlier else {})
        self._prototypes: dict[Hashable, Tree] = builder.prototypes
        cargo = builder.cargo()
        covers = builder.cover(cargo, earlier._loads if earlier else [], has_targets=True)
        self._loads: list[Load] = _loads_of(covers)
        veiled = builder.veils_in(cargo)
        # For a fresh load, a tree of the veils alone is worth its building.
        spare = [*dict.fromkeys([*earlier._veil_loads, *self._loads])] if earlier else []
        veils = builder.cover(veiled, spare, has_targets=False)
        self._veil_loads: list[Load] = _loads_of(veils)
        targets = [_targets(each, cargo) for each in covers]
        firsts = np.cumsum([0, *map(len, targets)]).tolist()
        layers = [
            builder.layer(each, cargo, first) for each, first in zip(covers, firsts, strict=False)
        ]
        layers += [builder.layer(each, veiled, 0) for each in veils]
        self.calls = Embree(
            *device.entry_points(lanes),
            types.buffer_of(Layer, layers),
            len(covers),
            Buffer(np.concatenate([np.zeros(0, np.int32), *targets])),
            self._zoom,
        )


class _Builder:
    def __init__(
        self, device: EmbreeDevice, packed: PackedScene, zoom: float, known: dict[Hashable, Tree]
    ) -> None:
        self._device = device
        self._packed = packed
        self._geometry = packed.world.geometry
        self._zoom = zoom
        self._tokens = self._prototype_tokens()
        self._is_fresh = not known
        self.prototypes = {
            token: known.get(token) or self._prototype(rows)
            for token, rows in zip(self._tokens, packed.prototypes, strict=True)
        }

    def cargo(self) -> Cargo:
        """The placed meshes, the placed curves as one item, and the instances."""
        geometry = self._geometry
        stored = self._packed.stored
        shown = np.flatnonzero(stored.sizes[: stored.placed])
        meshes = [stored.meshes[index] for index in shown.tolist()]
        curves = [rows for rows in [placed_curves(geometry)] if rows]
        instances = geometry.instances.array
        rest = [_Strands(geometry, rows) for rows in curves] + self._instance_tokens()
        is_hidden = np.zeros(len(instances), bool)
        if len(geometry.motions):
            is_hidden = geometry.motions.array["is_hidden"][instances["object"]] != 0
        starts = stored.starts[shown]
        return Cargo(
            tokens=[each.form if each.pose is None else each for each in meshes] + rest,
            forms=[each.form for each in meshes] + rest,
            poses=[each.pose for each in meshes] + [None] * len(rest),
            kinds=np.r_[
                np.where(starts < geometry.first_hidden, Kind.TRIANGLES, Kind.HIDDEN_TRIANGLES),
                [Kind.CURVES] * len(curves),
                np.where(is_hidden, Kind.HIDDEN_INSTANCES, Kind.INSTANCES),
            ].astype(int),
            firsts=np.r_[starts, [each.start for each in curves], : len(instances)].astype(int),
            counts=np.r_[stored.sizes[shown], [*map(len, curves)], [1] * len(instances)].astype(
                int
            ),
            work=np.r_[
                stored.sizes[shown], [*map(len, curves)], [_WORK_OF_AN_INSTANCE] * len(instances)
            ].astype(int),
        )

    def veils_in(self, cargo: Cargo) -> Cargo:
        """The things that a shadow ray may pass."""
        if not self._packed.flags & {CUTOUTS, PANES}:
            return cargo.only(np.zeros(0, int))
        geometry = self._geometry
        materials = self._packed.world.materials.table.array
        is_veil = has_holes(materials) | (materials["transmits"] != 0)
        is_veil = is_veil[geometry.objects.array["material"]]
        is_chosen = np.zeros(len(cargo.kinds), bool)
        for table, kinds in (
            (geometry.triangles, (Kind.TRIANGLES, Kind.HIDDEN_TRIANGLES)),
            (geometry.instances, (Kind.INSTANCES, Kind.HIDDEN_INSTANCES)),
        ):
            items = np.isin(cargo.kinds, kinds)
            is_chosen[items] = is_veil[table.array["object"][cargo.firsts[items]]]
        tokens = [*cargo.tokens]
        for item in np.flatnonzero(cargo.kinds == Kind.CURVES).tolist():
            strands = _Strands(geometry, placed_curves(geometry), is_veil)
            is_chosen[item] = len(strands.segments) > 0
            tokens[item] = strands
        return cargo._replace(tokens=tokens).only(np.flatnonzero(is_chosen))

    def cover(self, cargo: Cargo, loads: Sequence[Load], *, has_targets: bool) -> list[Cover]:
        """With `has_targets`, a block's triangles must be one run of primitives."""
        covers, left = reuse(cargo, loads)
        if self._packed.is_frame and not loads:
            # What stays put gets a tree that later frames can keep whole.
            still = left[cargo.kinds[left] < Kind.INSTANCES]
            if cargo.work[still].sum() >= LEAST_KEPT and len(still) < len(left):
                kept = cut_into_blocks(cargo, still, in_runs=has_targets) or []
                covers += [self._build(cargo, kept, is_patch=False)] if kept else []
                left = np.setdiff1d(left, still) if kept else left
        blocks = cut_into_blocks(cargo, left, in_runs=has_targets)
        if blocks is None:  # What is left lies in too many pieces.
            covers = []
            blocks = cut_into_blocks(cargo, np.arange(len(cargo.kinds)), in_runs=has_targets)
        if blocks:
            is_patch = bool(loads) and 2 * cargo.work[np.concatenate(blocks)].sum() < self._stored
            covers.append(self._build(cargo, blocks, is_patch))
        return covers

    def layer(self, cover: Cover, cargo: Cargo, first_target: int) -> Layer:
        blocks = cover.load.blocks
        mask = sum(1 << number for number in cover.items)
        shown = sum(1 << number for number in cover.items if not blocks[number].kind.is_hidden)
        pose = np.eye(4) if cover.pose is None else cover.pose
        inverse = np.linalg.inv(pose)
        box = _EVERYWHERE
        if cover.pose is not None:
            stored = self._packed.stored
            meshes = stored.holding(cargo.firsts[np.concatenate([*cover.items.values()])])
            boxes = carried_boxes(mesh_boxes(self._geometry, stored, meshes), inverse)
            box = np.array([boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)])
            box += _BOX_MARGIN * (np.abs(box).max() + np.abs(inverse[:3, 3]).max()) * np.c_[-1, 1].T
        handle = cover.load.tree.handle
        return Layer(
            low=uint(handle & _ALL_BITS),
            high=uint(handle >> 32),
            mask=mask,
            camera_mask=shown,
            first_target=first_target,
            is_carried=cover.pose is not None,
            position=Vec3(*pose[:3, 3]),
            inverse=frame_of(inverse[:3, :3]),
            box=Box(Vec3(*box[0]), Vec3(*box[1])),
        )

    @property
    def _stored(self) -> int:
        return len(self._geometry.triangles)

    @functools.cached_property
    def _vertices(self) -> NDArray[Any]:
        """Unless they are zoomed, Embree reads them in place."""
        vertices = self._geometry.vertices.array
        if self._zoom != 1:
            vertices = vertices.copy()
            vertices["position"] *= self._zoom
        return vertices

    @functools.cached_property
    def _points(self) -> NDArray[Any]:
        points = self._geometry.curves.points.array
        return points if self._zoom == 1 else points * self._zoom

    def _build(self, cargo: Cargo, blocks: list[NDArray[np.intp]], is_patch: bool) -> Cover:
        tree = Tree(self._device)
        made = []
        for number, items in enumerate(blocks):
            kind = Kind(cargo.kinds[items[0]])
            tokens = [cargo.tokens[item] for item in items.tolist()]
            made.append(Block(tokens, kind, int(cargo.work[items].sum()), tree.geometries))
            if kind is Kind.CURVES:
                [strands] = tokens
                assert isinstance(strands, _Strands)
                tree.add_curves(self._points, strands.segments, 1 << number)
            elif kind.is_instanced:
                self._add_instances(tree, cargo.firsts[items], 1 << number)
            else:
                rows = self._triangles(cargo.firsts[items], cargo.counts[items])
                self._add_triangles(tree, rows, 1 << number, is_patch)
        tree.commit()
        return Cover(Load(tree, made), dict(enumerate(blocks)), None)

    def _triangles(self, firsts: NDArray[Any], counts: NDArray[Any]) -> NDArray[Any]:
        triangles = self._geometry.triangles.array
        if len(stretches(firsts, firsts + counts)) == 1:
            return triangles[firsts[0] : firsts[-1] + counts[-1]]
        return triangles.take(ranges(firsts, counts))

    def _add_triangles(self, tree: Tree, rows: NDArray[Any], mask: int, is_patch: bool) -> None:
        """A patch has its own corners, or it would keep this update's whole buffers alive."""
        if not is_patch:
            tree.add_triangles(self._vertices, rows, mask)
            return
        indices = rows.view(np.int32).reshape(-1, 4)[:, :3]
        words = self._geometry.vertices.array.view(np.float32).reshape(-1, 8)
        corners = words.take(indices.ravel(), axis=0)
        if self._zoom != 1:
            corners *= self._zoom
        tree.add_triangles(corners, np.arange(len(corners), dtype=np.int32).reshape(-1, 3), mask)

    def _add_instances(self, tree: Tree, numbers: NDArray[Any], mask: int) -> None:
        rows = numbers.tolist()
        prototypes = self._geometry.instances.array["prototype"][numbers].tolist()
        tree.add_instances(
            [self._trees[each] for each in prototypes],
            self._columns[numbers] * np.array([[1], [1], [1], [self._zoom]], np.float32),
            self._decompositions,
            [self._runs[each] for each in rows],
            mask,
        )

    @functools.cached_property
    def _trees(self) -> list[Tree]:
        return [self.prototypes[each] for each in self._tokens]

    @functools.cached_property
    def _columns(self) -> NDArray[np.float32]:
        """Of each instance's matrix."""
        rows = self._geometry.instances.array
        return np.stack([*(rows["axes"][axis] for axis in "xyz"), rows["position"]], axis=1)

    @functools.cached_property
    def _runs(self) -> list[range]:
        """The keys of each instance."""
        instances = self._geometry.instances.array
        if not len(self._geometry.motions):
            return [range(0)] * len(instances)
        motions = self._geometry.motions.array[instances["object"]]
        ends = motions["first_key"] + motions["steps"] + (motions["steps"] > 0)
        return [*map(range, motions["first_key"].tolist(), ends.tolist())]

    @functools.cached_property
    def _decompositions(self) -> NDArray[np.float32]:
        return _decompositions(self._geometry.keys.array, self._zoom)

    def _instance_tokens(self) -> list[Hashable]:
        places = self._columns.reshape(-1, 12).view("V48")[:, 0].tolist()
        numbers = self._geometry.instances.array["prototype"].tolist()
        keys = self._geometry.keys.array
        content = keys.tobytes()
        size = keys.itemsize
        motions = [content[size * run.start : size * run.stop] for run in self._runs]
        return [*zip([self._tokens[each] for each in numbers], places, motions, strict=True)]

    def _prototype_tokens(self) -> list[Hashable]:
        stored = self._packed.stored
        forms = [stored.meshes[index].form for index in prototype_meshes(stored).tolist()]
        strands = self._packed.prototypes[len(forms) :]
        return [*forms, *(_Strands(self._geometry, rows) for rows in strands)]

    def _prototype(self, rows: range) -> Tree:
        tree = Tree(self._device)
        if rows.start >= self._geometry.first_sphere:
            tree.add_curves(self._points, _Strands(self._geometry, rows).segments, _ALL_BITS)
        else:
            triangles = self._geometry.triangles.array[rows.start : rows.stop]
            is_patch = not self._is_fresh and 2 * len(rows) < self._stored
            self._add_triangles(tree, triangles, _ALL_BITS, is_patch)
        tree.commit()
        return tree


class _Strands:
    """Some primitives that are curves, or those of them whose objects are chosen."""

    def __init__(
        self, geometry: Geometry, rows: range, is_chosen: NDArray[np.bool_] | None = None
    ) -> None:
        self._curves = geometry.curves
        self._first = rows.start - geometry.first_curve
        self._count = len(rows)
        self._is_chosen = is_chosen
        chosen = None if is_chosen is None else is_chosen.tobytes()
        self._key = id(self._curves.segments.array), self._first, self._count, chosen

    @functools.cached_property
    def segments(self) -> NDArray[Any]:
        segments = self._curves.segments.array[self._first : self._first + self._count]
        return (
            segments if self._is_chosen is None else segments[self._is_chosen[segments["object"]]]
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Strands) and other._key == self._key

    def __hash__(self) -> int:
        return hash(self._key)


def _loads_of(covers: Sequence[Cover]) -> list[Load]:
    return [*dict.fromkeys(each.load for each in covers)]


def _targets(cover: Cover, cargo: Cargo) -> NDArray[np.int32]:
    targets = np.zeros(cover.load.tree.geometries, np.int32)
    for number, items in cover.items.items():
        block = cover.load.blocks[number]
        firsts = cargo.firsts[items if block.kind.is_instanced else items[:1]]
        targets[block.first_geometry : block.first_geometry + len(firsts)] = firsts
    return targets


def _zoom_for(geometry: Geometry) -> float:
    """Embree's test of a curve's segment has a fixed tolerance, which distorts short ones."""
    segments = geometry.curves.segments.array
    firsts = segments["point"][:: 1 + len(segments) // _MEASURED_SEGMENTS]
    points = geometry.curves.points.array
    lengths = np.linalg.norm(points[firsts + 1, :3] - points[firsts, :3], axis=1)
    if not lengths.any():
        return 1
    short = np.quantile(lengths[lengths > 0], 0.05)
    if _SOUND_LENGTHS[0] <= short <= _SOUND_LENGTHS[1]:
        return 1
    return float(2 ** np.rint(-np.log2(short)).clip(-_MOST_ZOOM_BITS, _MOST_ZOOM_BITS))


def _decompositions(keys: NDArray[Any], zoom: float) -> NDArray[np.float32]:
    """A row of RTCQuaternionDecomposition for each `Key`."""
    x, y, z = (keys["stretch"][axis].T for axis in "xyz")
    scale_and_skew = x[0], y[1], z[2], y[0], z[0], z[1]
    turn = np.roll(keys["turn"], 1, axis=1)  # Its real part comes first.
    rows = np.column_stack([*scale_and_skew, zoom * keys["arm"], turn, zoom * keys["pivot"]])
    return np.ascontiguousarray(rows)
