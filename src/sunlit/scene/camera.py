"""The camera and its pixel filters."""

import math
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from sunlit.scene import checks, transforms
from sunlit.scene.errors import FieldError
from sunlit.scene.transforms import Matrix

MAX_IMAGE_SIDE = 65_536
MAX_PIXELS = 2**28

_filter_radius = checks.number(0.01, 16)


@dataclass(frozen=True)
class BoxFilter:
    """Weighs a square evenly. The default radius covers exactly one pixel."""

    radius: float = 0.5

    def __post_init__(self) -> None:
        checks.check_fields(self, radius=_filter_radius)


@dataclass(frozen=True)
class TentFilter:
    """Falls linearly to zero at `radius` pixels."""

    radius: float = 1.0

    def __post_init__(self) -> None:
        checks.check_fields(self, radius=_filter_radius)


@dataclass(frozen=True)
class GaussianFilter:
    """A Gaussian, lowered to reach zero at `radius` pixels."""

    radius: float = 2.0
    stddev: float = 0.5

    def __post_init__(self) -> None:
        checks.check_fields(self, radius=_filter_radius, stddev=_filter_radius)


@dataclass(frozen=True)
class MitchellFilter:
    """The cubic of Mitchell and Netravali (1988). Its negative lobes sharpen edges."""

    radius: float = 2.0
    b: float = 1 / 3
    c: float = 1 / 3

    def __post_init__(self) -> None:
        checks.check_fields(self, radius=_filter_radius, b=checks.fraction, c=checks.fraction)


PixelFilter: TypeAlias = BoxFilter | TentFilter | GaussianFilter | MitchellFilter

FILTERS: dict[str, type[PixelFilter]] = {
    "box": BoxFilter,
    "tent": TentFilter,
    "gaussian": GaussianFilter,
    "mitchell": MitchellFilter,
}


@dataclass(frozen=True, eq=False)
class Camera:
    """A perspective camera that looks along its +Z, with +Y up and +X to the picture's left.

    `to_world` usually comes from `look_at`. `fov` is the horizontal angle in degrees. Only what
    lies between `near` and `far`, along the view axis, is seen directly.
    """

    to_world: Matrix = field(default_factory=transforms.identity)
    fov: float = 30.0
    width: int = 1280
    height: int = 720
    filter: PixelFilter = field(default_factory=GaussianFilter)
    near: float = 0.0
    far: float = math.inf

    def __post_init__(self) -> None:
        checks.check_fields(
            self,
            to_world=transforms.affine,
            fov=checks.number(0, 180, exclusive=True),
            width=checks.integer(1, MAX_IMAGE_SIDE),
            height=checks.integer(1, MAX_IMAGE_SIDE),
            filter=checks.instance_of(PixelFilter, "a pixel filter, such as BoxFilter()"),
            near=checks.number(0),
            far=checks.number(0),
        )
        if self.width * self.height > MAX_PIXELS:
            requirement = f"at most {MAX_PIXELS // self.width} at a width of {self.width}"
            raise FieldError("height", requirement, self.height)
        if self.far <= self.near:
            raise FieldError("far", f"beyond the near distance of {self.near:g}", self.far)
        if np.linalg.matrix_rank(self.to_world[:3, :3]) < 3:
            raise FieldError("to_world", "invertible", self.to_world.tolist())
