"""The table of media, and which of them lies on each side of each object."""

from collections.abc import Mapping
from dataclasses import astuple, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer, Flag
from sunlit.kernels.lights.records import Lights
from sunlit.kernels.materials.lobes import PHASE
from sunlit.kernels.maths.scalars import NONE
from sunlit.kernels.media import records
from sunlit.kernels.media.records import (
    GLOWING_MEDIA,
    GRIDS,
    HAZE,
    LIT_STRETCHES,
    MEDIA,
    STATED_SIDES,
    VACUUM,
    Media,
    Sides,
)
from sunlit.pack import bounds
from sunlit.pack.geometry import PackedGeometry
from sunlit.pack.solids import PackedSolids
from sunlit.pack.thinning import thin_to_precision
from sunlit.pack.volumes import pack_volumes
from sunlit.scene.camera import heights_of
from sunlit.scene.media import Filling, Medium, Volume, medium_of
from sunlit.scene.memo import Memo
from sunlit.scene.scene import Scene
from sunlit.scene.shapes import Shape, moves, sides_of

# Through a medium that is deeper than this, nearly every ray has a collision to be lit at.
_THIN_DEPTH = 2.0
_LAMP_MARGIN = 0.1  # A lamp within this share of a medium's size lights it unevenly.
_BRIGHTEST_LAMPS = 256


class Fillings:
    """A scene's distinct media, each with its row. `sides` is as the objects state them."""

    def __init__(self, objects: Mapping[int, Shape], scene: Scene) -> None:
        self._heights = heights_of(scene.camera, scene.up)
        self._up = "xyz".index(scene.up)
        self._rows: dict[tuple[Filling, int], int] = {(Medium(), NONE): VACUUM}
        self._all: list[Filling] = [Medium(), scene.medium or Medium()]
        self._rows.setdefault((self._all[HAZE], NONE), HAZE)
        self.sides: dict[int, tuple[int, int]] = {}
        for index, shape in objects.items():
            interior, exterior = sides_of(shape)
            if interior or exterior:
                is_carried = isinstance(interior, Volume) and moves(shape) and not exterior
                row = self._row_of(interior or Medium(), index if is_carried else NONE)
                self.sides[index] = row, self._row_of(exterior, NONE) if exterior else NONE

    def __bool__(self) -> bool:
        return len(self._rows) > 1

    def pack(
        self, media: Media, solids: PackedSolids, packed: PackedGeometry, lights: Lights,
        origin: NDArray[np.float64], memo: Memo,
    ) -> tuple[Media, set[Flag]]:  # fmt: skip
        """`media` has the solids. This adds the rest."""
        if not self:
            return media, set()
        table = self._table()
        rows = table.array
        boxes = packed.object_boxes
        sides = self._stated_sides(solids.columns.get("solid", np.full(len(boxes), NONE)))
        eyes = self._heights - origin[self._up]
        rows["ceiling"][HAZE] = _ceiling(boxes, lights, eyes, self._up)
        rows["has_z_up"] = self._up == 2
        extents = self._extents(media, origin)
        thin_to_precision(rows, extents, solids, boxes)
        rows["is_lit_along"] = _are_lit_along(rows, extents, media, lights)
        grids = [each for each in self._all if isinstance(each, Volume)]
        volumes = memo.call(pack_volumes, grids, origin)
        volumes = volumes._replace(volumes=Buffer(volumes.volumes.array.copy()))
        carriers = [carrier for each, carrier in self._rows if isinstance(each, Volume)]
        volumes.volumes.array["carrier"] = carriers
        present = {
            MEDIA: True,
            GRIDS: len(volumes.volumes),
            PHASE: rows["scattering"].any(),
            GLOWING_MEDIA: rows["emission"].any(),
            STATED_SIDES: (sides.array["exterior"] != NONE).any(),
            LIT_STRETCHES: rows["is_lit_along"].any(),
        }
        flags = {flag for flag, is_present in present.items() if is_present}
        return replace(media, table=table, sides=sides, **volumes._asdict()), flags

    def _row_of(self, filling: Filling, carrier: int) -> int:
        row = self._rows.setdefault((filling, carrier), len(self._all))
        if row == len(self._all):
            self._all.append(filling)
        return row

    def _table(self) -> Buffer[records.Medium]:
        table = types.zeros(records.Medium, len(self._all))
        rows = table.array
        for name in "scattering", "emission", "anisotropy":
            rows[name] = [getattr(medium_of(each), name) for each in self._all]
        rows["extinction"] = rows["scattering"] + [medium_of(each).absorption for each in self._all]
        is_volume = np.array([isinstance(each, Volume) for each in self._all])
        rows["volume"] = np.where(is_volume, np.cumsum(is_volume) - 1, NONE)
        rows["ceiling"] = np.inf
        rows["is_vacuum"] = ~(rows["extinction"] + rows["emission"]).any(axis=1)
        return table

    def _stated_sides(self, solids: NDArray[Any]) -> Buffer[Sides]:
        """A mesh that encloses nothing has its interior behind it, and the haze before it."""
        sides = types.zeros(Sides, len(solids))
        rows = sides.array
        rows["exterior"] = NONE
        named = [*self.sides]
        rows[named] = [*self.sides.values()]
        is_open = (solids[named] == NONE) & (rows["exterior"][named] == NONE)
        rows["exterior"][np.compress(is_open, named).astype(int)] = HAZE
        return sides

    def _extents(self, media: Media, origin: NDArray[np.float64]) -> bounds.Boxes:
        """A box around each medium. It is endless if that fills no solid, and is no volume."""
        solids = media.solids.array
        boxes = np.stack([solids["box"]["lower"], solids["box"]["upper"]], axis=1)
        extents = bounds.joined_boxes(boxes, solids["medium"], len(self._all))
        is_endless = ~np.isin(np.arange(len(self._all)), solids["medium"])
        is_endless[[HAZE, *(row for _, row in self.sides.values() if row != NONE)]] = True
        extents[is_endless] = [[-np.inf], [np.inf]]
        for row, each in enumerate(self._all):
            if isinstance(each, Volume):
                edges = each.to_world[:3, :3]
                reach = np.array([edges.clip(max=0).sum(axis=1), edges.clip(0).sum(axis=1)])
                extents[row] = each.to_world[:3, 3] - origin + reach
        return extents


def _ceiling(boxes: bounds.Boxes, lights: Lights, eyes: NDArray[np.float64], up: int) -> float:
    """No sun or sky would shine through an endless haze, so with them it lies as fog does."""
    if not (len(lights.suns) or any(astuple(lights.environment.scale))):
        return np.inf
    lamps = lights.tree.array[:1]
    bounded = boxes[np.isfinite(boxes[:, 0, 0]) & ~bounds.are_unbounded(boxes)]
    tops = (lamps["centre"] + lamps["half_size"])[:, up]
    heights = np.concatenate([bounded[..., up].ravel(), tops, eyes])
    return float(heights.max() + np.ptp(heights)) if len(heights) else 0.0


def _are_lit_along(
    rows: NDArray[Any], extents: bounds.Boxes, media: Media, lights: Lights
) -> NDArray[np.bool_]:
    """Those that scatter, and have a lamp in them, or else are even, thin, and not in glass."""
    if not (len(lights.sources) or len(lights.suns) or len(lights.environment.rows)):
        return np.zeros(len(rows), bool)
    nodes = lights.tree.array
    leaves = nodes[nodes["child"] < 0]
    lamps = leaves["centre"][np.argsort(-leaves["power"], kind="stable")[:_BRIGHTEST_LAMPS]]
    sizes = bounds.diagonals(extents)
    gaps = np.maximum(extents[:, None, 0] - lamps, lamps - extents[:, None, 1]).max(axis=2)
    has_lamp = (gaps < _LAMP_MARGIN * sizes[:, None]).any(axis=1)
    solids = media.solids.array
    is_in_glass = np.isin(np.arange(len(rows)), solids["medium"][~solids["is_bare"].astype(bool)])
    rates = rows["scattering"].mean(axis=1)
    is_thin = (sizes * rates.clip(1e-30) < np.sqrt(3) * _THIN_DEPTH) & ~is_in_glass
    is_even = rows["volume"] == NONE
    return np.asarray((rates > 0) & (has_lamp | is_even & (is_thin | np.isinf(sizes))))
