"""The albedo tables, which are integrated on first use and kept with the compiled kernels."""

import functools
from collections.abc import Callable, Collection

import numpy as np

from sunlit.compiler import cache, types
from sunlit.compiler.fingerprint import fingerprint
from sunlit.compiler.language import Buffer
from sunlit.compiler.native import compile_native
from sunlit.kernels.materials.albedo import ASPECTS, AZIMUTHS, INDICES, SLICE
from sunlit.kernels.materials.lobes import FLAGS
from sunlit.kernels.materials.records import Albedos
from sunlit.kernels.maths.vectors import Vec4
from sunlit.kernels.precompute.albedos import Table, bake_glass, bake_reflection

_FLAGS = frozenset(FLAGS.values())


def pack_albedos(read: Collection[str], *, anisotropic: bool) -> Albedos:
    """The tables that are `read`, by names such as "Albedos.glass"."""
    glossy = "Albedos.reflection" in read
    glass = "Albedos.glass" in read
    reflection = _table(bake_reflection, int(glossy), 8192)
    if glossy and anisotropic:
        coarse = _table(bake_reflection, ASPECTS * AZIMUTHS, 512)
        reflection = Buffer(np.concatenate([reflection.array, coarse.array[SLICE:]]))
    return Albedos(reflection, _table(bake_glass, INDICES * glass, 1024))


@functools.cache
def _table(bake: Callable[[Table], None], slices: int, samples: int) -> Buffer[Vec4]:
    def integrate() -> bytes:
        table = Table(types.zeros(Vec4, slices * SLICE), samples)
        compile_native(bake, _FLAGS)(table)
        return table.cells.array.tobytes()

    if not slices:
        return types.zeros(Vec4, 0)
    data = cache.cached(["albedo", fingerprint(bake, _FLAGS), str(slices), str(samples)], integrate)
    return Buffer(np.frombuffer(data, types.dtype_of(Vec4)))
