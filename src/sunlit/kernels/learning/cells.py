"""Finding the cell of the cache that a surface is in."""

from sunlit.compiler.language import Buffer, kernel
from sunlit.kernels.learning.records import Place, Split
from sunlit.kernels.maths.vectors import Vec3, component


@kernel
def cell_at(splits: Buffer[Split], place: Place) -> int:
    split = splits[0]
    while split.child >= 0:
        split = splits[split.child + int(coordinate(place, split.axis) >= split.threshold)]
    return ~split.child


@kernel
def coordinate(place: Place, axis: int) -> float:
    spatial = component(position_of(place), axis) if axis < 3 else place.finality
    facing = component(normal_of(place), axis - 3) if axis < 6 else place.gloss
    return facing if 3 <= axis < 7 else spatial


@kernel
def position_of(place: Place) -> Vec3:
    return Vec3(place.x, place.y, place.z)


@kernel
def normal_of(place: Place) -> Vec3:
    return Vec3(place.normal_x, place.normal_y, place.normal_z)
