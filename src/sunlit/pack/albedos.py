"""The albedo tables, which are integrated on first use and kept with the compiled kernels."""

import functools
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import cache, types
from sunlit.compiler.fingerprint import fingerprint
from sunlit.compiler.language import Buffer
from sunlit.compiler.native import compile_native
from sunlit.kernels.materials.albedo import (
    ASPECTS,
    AZIMUTHS,
    COATING_INDICES,
    FACETS,
    INDICES,
    SLICE,
    VIEWS,
)
from sunlit.kernels.materials.coatings import POWERS
from sunlit.kernels.materials.lobes import FLAGS
from sunlit.kernels.materials.records import Albedos
from sunlit.kernels.maths.vectors import Vec4
from sunlit.kernels.precompute.albedos import (
    Table,
    bake_coatings,
    bake_glass,
    bake_reflection,
    bake_sheen,
    sample_facets,
)
from sunlit.scene.materials import DISTRIBUTIONS

_FLAGS = frozenset(FLAGS.values())


def pack_albedos(read: Collection[str], *, anisotropic: bool) -> Albedos:
    """The tables that are `read`, by names such as "Albedos.glass"."""
    glossy = "Albedos.reflection" in read
    glass = "Albedos.glass" in read
    reflection = _table(bake_reflection, int(glossy), 8192)
    if glossy and anisotropic:
        coarse = _table(bake_reflection, ASPECTS * AZIMUTHS, 512)
        reflection = Buffer(np.concatenate([reflection.array, coarse.array[SLICE:]]))
    return Albedos(
        reflection,
        _table(bake_glass, 2 * INDICES * glass, 512),
        _table(bake_sheen, int("Albedos.sheen" in read), 4096),
        _facets(512) if "Albedos.facets" in read else types.zeros(Vec4, 0),
        _coatings(256) if "Albedos.coatings" in read else types.zeros(Vec4, 0),
    )


@functools.cache
def _table(bake: Callable[[Table], None], slices: int, samples: int) -> Buffer[Vec4]:
    if not slices:
        return types.zeros(Vec4, 0)
    key = ["albedo", fingerprint(bake, _FLAGS), str(slices), str(samples)]
    data = cache.cached(key, lambda: _run(bake, slices * SLICE, samples).tobytes())
    return Buffer(np.frombuffer(data, types.dtype_of(Vec4)))


@functools.cache
def _facets(samples: int) -> Buffer[Vec4]:
    drawn = _run(sample_facets, SLICE * samples, samples).reshape(SLICE, samples, 4)
    cosines, weights = _gauss_rules(drawn[..., 0].astype(float), drawn[..., 1].astype(float))
    table = types.zeros(Vec4, FACETS * SLICE)
    table.array[:, 0] = cosines.T.ravel()
    table.array[:, 1] = weights.T.ravel()
    return table


@functools.cache
def _coatings(samples: int) -> Buffer[Vec4]:
    """Each row of views becomes the curve that fits it best, and the share that escapes."""
    rows = _table(bake_coatings, len(DISTRIBUTIONS) * COATING_INDICES, samples).array
    entered, blocked, cosines, indices = rows.reshape(-1, VIEWS, 4).astype(float).transpose(2, 0, 1)
    terms = (1 - cosines[0, :, None]) ** POWERS
    curves = np.linalg.lstsq(terms, 1 - entered.T)[0].T
    # By reciprocity, eta² times what leaves is the mean of what enters, which has no sharp edge.
    mean_entered = 1 - curves @ (2 / (np.add(POWERS, 1) * np.add(POWERS, 2)))
    mean_blocked = np.trapezoid(blocked, cosines**2)
    escape = mean_entered + indices[:, 0] ** 2 * mean_blocked
    return Buffer(np.column_stack([curves, escape]).astype(np.float32).reshape(-1, 4))


def _run(bake: Callable[[Table], None], cells: int, samples: int) -> NDArray[Any]:
    table = Table(types.zeros(Vec4, cells), samples)
    compile_native(bake, _FLAGS)(table)
    return table.cells.array


def _gauss_rules(points: NDArray[Any], weights: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """For each row, the few points and shares that have its moments (Golub and Welsch 1969)."""
    shares = weights / weights.sum(axis=1, keepdims=True)
    centred = points - points.mean(axis=1, keepdims=True)
    powers = centred[..., None] ** np.arange(FACETS)
    polynomials = np.linalg.qr(np.sqrt(shares)[..., None] * powers).Q
    nodes, vectors = np.linalg.eigh(polynomials.mT @ (points[..., None] * polynomials))
    return nodes, vectors[:, 0] ** 2
