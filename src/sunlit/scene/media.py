"""What fills space: even media, and volumes whose density varies."""

import reprlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sunlit.errors import FieldError
from sunlit.scene import arrays, checks, transforms
from sunlit.scene.checks import MAX_RADIANCE, Check, Color
from sunlit.scene.transforms import Matrix

MAX_VOXELS = 2**30
"""The most numbers in a grid, and in all of a scene's grids together."""
MAX_ANISOTROPY = 0.999
MAX_COEFFICIENT = 1e12
INTERPOLATIONS = "linear", "nearest"

Stop: TypeAlias = tuple[float, Color, float]
"""A value of a field, with the colour and the density that it is given."""

_coefficient = checks.channels(MAX_COEFFICIENT)


@dataclass(frozen=True)
class Medium:
    """Smoke, haze or a cloudy liquid, the same throughout. `Medium()` is a vacuum.

    `absorption` and `scattering` are optical depths, and `emission` is radiance, all for each unit
    of length. `anisotropy` is the mean cosine of the angle by which light turns when it scatters
    (Henyey and Greenstein): positive is forward.
    """

    tag = "Medium"

    absorption: Color = 0.0
    scattering: Color = 0.0
    anisotropy: float = 0.0
    emission: Color = 0.0

    def __post_init__(self) -> None:
        checks.check_fields(
            self,
            absorption=_coefficient,
            scattering=_coefficient,
            anisotropy=checks.number(-MAX_ANISOTROPY, MAX_ANISOTROPY),
            emission=checks.color(MAX_RADIANCE),
        )

    def moved(self, transform: Matrix) -> Self:
        """Itself, since it is the same everywhere."""
        return self


@dataclass(frozen=True, eq=False)
class Volume(arrays.HoldsArrays):
    """A `medium`, scaled by a [z, y, x] array of `density` that fills the cube from 0 to 1.

    Values lie at the centres of their cells, and there is nothing outside the cube. `to_world`
    places it in the world, and leaves the medium's coefficients in the world's units.

    `color` is a grid that tints what the medium scatters and emits; what it does not scatter it
    absorbs. An `emission` grid alone scales the medium's emission. Grids may differ in size, and
    each may have a last axis of red, green and blue.

    With a `transfer` function, the first array is any scalar field. Rising stops of
    (value, colour, density) say what each of its values looks like.

    It can be one of a scene's objects, where `priority` is as for a mesh, or stand for a `Medium`.
    """

    tag = "Volume"

    density: NDArray[np.float32]
    medium: Medium
    to_world: Matrix = field(default_factory=transforms.identity)
    color: NDArray[np.float32] | None = None
    emission: NDArray[np.float32] | None = None
    transfer: Sequence[Stop] | None = None
    interpolation: str = "linear"
    name: str = ""
    priority: int = 0

    def __post_init__(self) -> None:
        is_field = self.transfer is not None
        checks.check_fields(
            self,
            medium=checks.instance_of(Medium, "a Medium"),
            to_world=_invertible,
            transfer=checks.optional(_stops),
            interpolation=checks.one_of(INTERPOLATIONS),
            name=checks.text,
            priority=checks.integer(-(2**31), 2**31 - 1),
            density=_grid(-MAX_RADIANCE, MAX_RADIANCE) if is_field else _grid(0, MAX_COEFFICIENT),
            color=checks.optional(_grid(0, 1)),
            emission=checks.optional(_grid(0, MAX_RADIANCE)),
        )
        if is_field and self.density.ndim != 3:
            shape = f"shape {self.density.shape}"
            raise FieldError("density", "a [z, y, x] array, to have a transfer function", shape)

    def moved(self, transform: Matrix) -> Self:
        """A copy with a further transform. Copies share their arrays."""
        return replace(self, to_world=transforms.affine("transform", transform) @ self.to_world)


Filling: TypeAlias = Medium | Volume

filling = checks.optional(checks.instance_of(Filling, "a Medium or a Volume"))


def medium_of(given: Filling) -> Medium:
    return given.medium if isinstance(given, Volume) else given


def _grid(low: float, high: float) -> Check:
    requirement = "an array of numbers with shape (z, y, x) or (z, y, x, 3)"

    def check(name: str, value: Any) -> NDArray[np.float32]:
        try:
            given = np.asarray(value)
        except ValueError:
            raise FieldError(name, requirement, reprlib.repr(value)) from None
        if given.dtype.kind not in "biuf":
            raise FieldError(name, requirement, f"an array of {given.dtype}")
        if given.ndim < 3 or given.shape[3:] not in ((), (1,), (3,)) or not given.size:
            raise FieldError(name, requirement, f"shape {given.shape}")
        if given.size > MAX_VOXELS:
            raise FieldError(name, f"a grid of up to {MAX_VOXELS:,} numbers", f"{given.size:,}")
        grid = arrays.frozen(given[..., 0] if given.shape[3:] == (1,) else given, np.float32)
        for extreme in arrays.extremes(grid):
            if not low <= extreme <= high:
                raise FieldError(name, f"from {low:g} to {high:g} everywhere", extreme)
        return grid

    return check


def _stops(name: str, value: Any) -> tuple[Stop, ...]:
    requirement = "two or more stops of (value, colour, density), with rising values"
    level = checks.number(-MAX_RADIANCE, MAX_RADIANCE)
    density = checks.number(0, MAX_COEFFICIENT)
    try:
        given = [(at, tint, amount) for at, tint, amount in value]
    except (TypeError, ValueError):
        raise FieldError(name, requirement, reprlib.repr(value)) from None
    stops = tuple(
        (level(name, at), checks.color(1)(name, tint), density(name, amount))
        for at, tint, amount in given
    )
    levels = [stop[0] for stop in stops]
    if len(stops) < 2 or levels != sorted(levels) or levels[0] == levels[-1]:
        raise FieldError(name, requirement, reprlib.repr(value))
    return stops


def _invertible(name: str, value: Any) -> Matrix:
    matrix = transforms.affine(name, value)
    if np.linalg.matrix_rank(matrix[:3, :3]) < 3:
        raise FieldError(name, "a transform that leaves the cube some volume", "a flat one")
    return matrix
