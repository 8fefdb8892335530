"""What users' shaders need at run time: their tables, and a way to report mistakes.

A kernel cannot raise, and on a GPU it cannot be stopped. So a mistake leaves its number in
`Textures.faults`, which makes all later loops of shaders end at once, and the host raises it.
"""

from collections.abc import Collection, Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import ir
from sunlit.compiler.guests import Guest
from sunlit.compiler.language import Cases, Flag, kernel, struct, uint
from sunlit.errors import ShaderError
from sunlit.kernels.geometry.attributes import TexturePoint
from sunlit.kernels.maths.scalars import clamp
from sunlit.kernels.maths.vectors import Vec3, Vec4
from sunlit.kernels.textures.noise import PERMUTATION
from sunlit.kernels.textures.records import Textures
from sunlit.scene.checks import MAX_RADIANCE

MAX_LAPS = 1_000_000
"""Of all loops together, in one evaluation of a shader."""

_DIRECTORY = len(PERMUTATION)


@struct
class Laps:
    left: int


@struct
class Site:
    """Where a user's material is shaded."""

    point: TexturePoint
    view: Vec3  # Toward the viewer, in the world.
    seed: uint  # For `algebra`.


class ShaderKernel(Guest):
    """`digest` names its source, and lasts from one release to the next."""

    def __init__(
        self, function: ir.Function, digest: str, faults: Mapping[int, ShaderError],
        tables: Mapping[int, NDArray[np.int32]],
    ) -> None:  # fmt: skip
        super().__init__(function)
        self.digest = digest
        self.faults = faults
        self.tables = tables


def shaders_in(flags: Collection[Flag]) -> Iterator[ShaderKernel]:
    for flag in flags:
        if isinstance(flag, Cases):
            yield from (each for each in flag.kernels if isinstance(each, ShaderKernel))


def leading_tables(shaders: Collection[ShaderKernel]) -> NDArray[np.int32]:
    """How `Textures.tables` starts: the permutation, each table's key and start, and the tables."""
    tables = {key: words for each in shaders for key, words in each.tables.items()}
    starts = _DIRECTORY + 2 * len(tables) + np.cumsum([0, *map(len, tables.values())])
    directory = np.column_stack([[*tables], starts[:-1]]).ravel()
    return np.concatenate([PERMUTATION, directory, *tables.values()]).astype(np.int32)


def raise_fault(number: int, flags: Collection[Flag]) -> None:
    """Raise the mistake that a kernel with these flags has left in `Textures.faults`, if any."""
    for shader in shaders_in(flags) if number else ():
        if number in shader.faults:
            raise ShaderError(*shader.faults[number].args)


@kernel
def table_start(textures: Textures, key: int) -> int:
    entry = _DIRECTORY
    while textures.tables[entry] != key:
        entry += 2
    return textures.tables[entry + 1]


@kernel
def table_word(textures: Textures, index: int) -> int:
    return textures.tables[index]


@kernel
def checked_index(textures: Textures, index: int, count: int, fault: int) -> int:
    """A negative one counts from the end."""
    if index < -count or index >= count:
        _report(textures, fault)
    return min(count - 1, max(0, index + count if index < 0 else index))


@kernel
def spend_laps(textures: Textures, laps: Laps, count: int, before: int, fault: int) -> Laps:
    """It is negative once all loops must end. `before` were left when this one began.

    Of loops within each other, the innermost that has used most of the laps is to blame.
    """
    if laps.left >= count and textures.faults[0] == 0:
        return Laps(laps.left - count)
    if before > MAX_LAPS // 2:
        _report(textures, fault)
    return Laps(-1)


@kernel
def check_laps(textures: Textures, laps: Laps, fault: int) -> None:
    """For when no one loop is to blame."""
    if laps.left < 0:
        _report(textures, fault)


@kernel
def finite_color(color: Vec4) -> Vec4:
    return Vec4(finite(color.x), finite(color.y), finite(color.z), finite(color.w))


@kernel
def finite(x: float) -> float:
    """NaN gives 0."""
    return clamp(x, -MAX_RADIANCE, MAX_RADIANCE) if abs(x) >= 0.0 else 0.0


@kernel
def _report(textures: Textures, fault: int) -> None:
    """The first mistake is the one to tell, since it may cause the others."""
    if textures.faults[0] == 0:
        textures.faults[0] = fault
