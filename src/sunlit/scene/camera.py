"""The camera and its pixel filters."""

import math
from dataclasses import dataclass, field, replace
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sunlit.errors import FieldError
from sunlit.scene import checks, transforms
from sunlit.scene.motion import Keys, checked_motion, checked_shutter, transforms_at, with_start
from sunlit.scene.transforms import Matrix

MAX_IMAGE_SIDE = 65_536
MAX_PIXELS = 2**28

_filter_radius = checks.number(0.01, 16)
_optional_length = checks.optional(checks.number(1e-9, checks.MAX_COORDINATE))

# How each convention's axes lie along the camera's own, and where its first pixel's centre is.
_CONVENTIONS = {"opencv": ((-1, -1, 1, 1), 0.0), "opengl": ((-1, 1, -1, 1), 0.5)}
_convention = checks.one_of(_CONVENTIONS)


@dataclass(frozen=True)
class BoxFilter:
    """Weighs a square evenly. The default radius covers exactly one pixel."""

    tag = "BoxFilter"

    radius: float = 0.5

    def __post_init__(self) -> None:
        checks.check_fields(self, radius=_filter_radius)


@dataclass(frozen=True)
class TentFilter:
    """Falls linearly to zero at `radius` pixels."""

    tag = "TentFilter"

    radius: float = 1.0

    def __post_init__(self) -> None:
        checks.check_fields(self, radius=_filter_radius)


@dataclass(frozen=True)
class GaussianFilter:
    """A Gaussian, lowered to reach zero at `radius` pixels."""

    tag = "GaussianFilter"

    radius: float = 2.0
    stddev: float = 0.5

    def __post_init__(self) -> None:
        checks.check_fields(self, radius=_filter_radius, stddev=_filter_radius)


@dataclass(frozen=True)
class MitchellFilter:
    """The cubic of Mitchell and Netravali (1988). Its negative lobes sharpen edges."""

    tag = "MitchellFilter"

    radius: float = 2.0
    b: float = 1 / 3
    c: float = 1 / 3

    def __post_init__(self) -> None:
        checks.check_fields(self, radius=_filter_radius, b=checks.fraction, c=checks.fraction)


@dataclass(frozen=True)
class LanczosFilter:
    """A sinc, windowed by one that is `tau` times as wide. It is sharp, and rings at edges."""

    tag = "LanczosFilter"

    radius: float = 3.0
    tau: float = 3.0

    def __post_init__(self) -> None:
        checks.check_fields(self, radius=_filter_radius, tau=_filter_radius)


PixelFilter: TypeAlias = BoxFilter | TentFilter | GaussianFilter | MitchellFilter | LanczosFilter

FILTERS: dict[str, type[PixelFilter]] = {
    "box": BoxFilter,
    "tent": TentFilter,
    "gaussian": GaussianFilter,
    "mitchell": MitchellFilter,
    "lanczos": LanczosFilter,
}


@dataclass(frozen=True, eq=False)
class Camera:
    """A camera that looks along its +Z, with +Y up and +X to the picture's left.

    `to_world` usually comes from `look_at`. `fov` is the angle in degrees across the picture's
    `fov_axis`, "x" or "y". With `ortho_width`, the camera is orthographic and that many units wide
    instead. With `aperture_radius`, it has a thin lens that is sharp at `focus_distance`.

    Only what lies between `near` and `far`, along the view axis, is seen directly. `shift` moves
    the axis right and down in the picture, by shares of its width and height. `pixel_aspect` is a
    pixel's height over its width.

    `motion` is what `to_world` has become at the end of the frame, or a list of what it is at even
    steps up to then. Time runs from 0 to 1 over the frame, and `shutter` is when the picture is
    taken: from one time to another, or from 0 to the one given.
    """

    tag = "Camera"

    to_world: Matrix = field(default_factory=transforms.identity)
    fov: float = 30.0
    width: int = 1280
    height: int = 720
    filter: PixelFilter = field(default_factory=GaussianFilter)
    near: float = 0.0
    far: float = math.inf
    aperture_radius: float = 0.0
    focus_distance: float | None = None
    ortho_width: float | None = None
    fov_axis: str = "x"
    shift: tuple[float, float] = (0.0, 0.0)
    pixel_aspect: float = 1.0
    motion: Keys | None = None
    shutter: float | tuple[float, float] = (0.0, 1.0)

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
            aperture_radius=checks.number(0, checks.MAX_COORDINATE),
            focus_distance=_optional_length,
            ortho_width=_optional_length,
            fov_axis=checks.one_of(("x", "y")),
            shift=checks.pair(checks.number(-MAX_IMAGE_SIDE, MAX_IMAGE_SIDE)),
            pixel_aspect=checks.number(1e-3, 1e3),
            shutter=checked_shutter,
        )
        if self.aperture_radius and self.focus_distance is None:
            raise FieldError("focus_distance", "given for a camera with an aperture", None)
        if self.width * self.height > MAX_PIXELS:
            requirement = f"at most {MAX_PIXELS // self.width} at a width of {self.width}"
            raise FieldError("height", requirement, self.height)
        if self.far <= self.near:
            raise FieldError("far", f"beyond the near distance of {self.near:g}", self.far)
        if np.linalg.matrix_rank(self.to_world[:3, :3]) < 3:
            raise FieldError("to_world", "invertible", self.to_world.tolist())
        object.__setattr__(self, "motion", checked_motion(self.to_world, self.motion))

    @classmethod
    def from_intrinsics(
        cls, k: ArrayLike, pose: ArrayLike, width: int, height: int, convention: str = "opencv"
    ) -> Self:
        """A camera from a 3x3 matrix K in pixels and a 4x4 camera-to-world `pose`.

        "opencv" looks along +Z with +Y down, and puts pixel centres at whole numbers. "opengl"
        looks along -Z with +Y up, and puts them at halves. Both count pixels from the top left.
        """
        flips, first_centre = _CONVENTIONS[_convention("convention", convention)]
        matrix = checks.array(np.float64, 3, 3, limit=checks.MAX_COORDINATE)("k", k)
        (fx, _, cx), (_, fy, cy), _ = matrix
        if not np.allclose(matrix, [[fx, 0, cx], [0, fy, cy], [0, 0, 1]]) or min(fx, fy) <= 0:
            requirement = "[[fx, 0, cx], [0, fy, cy], [0, 0, 1]] with positive fx and fy"
            raise FieldError("k", requirement, matrix.tolist())
        sized = cls(transforms.affine("pose", pose) * flips, width=width, height=height)
        shift = (cx + 0.5 - first_centre) / width - 0.5, (cy + 0.5 - first_centre) / height - 0.5
        fov = math.degrees(2 * math.atan(width / (2 * fx)))
        return replace(sized, fov=fov, shift=shift, pixel_aspect=fx / fy)

    def intrinsics(self, convention: str = "opencv") -> Matrix:
        """The matrix K, as `from_intrinsics` takes it. If orthographic, fx is in pixels a unit."""
        _, first_centre = _CONVENTIONS[_convention("convention", convention)]
        size = np.array([self.width, self.height])
        fx, fy = size / (2 * np.array(self.half_size()))
        cx, cy = size * (0.5 + np.array(self.shift)) - 0.5 + first_centre
        return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])

    def pose(self, convention: str = "opencv") -> Matrix:
        """The camera-to-world matrix, as `from_intrinsics` takes it."""
        pose: Matrix = self.to_world * _CONVENTIONS[_convention("convention", convention)][0]
        pose[:3, :3] /= np.linalg.norm(pose[:3, 2])
        return pose + 0.0

    def cropped(self, x: int, y: int, width: int, height: int) -> Self:
        """A camera that takes just these pixels, counted from the top left, of this one's."""
        checks.integer(0, self.width - 1)("x", x)
        checks.integer(0, self.height - 1)("y", y)
        checks.integer(1, self.width - x)("width", width)
        checks.integer(1, self.height - y)("height", height)
        if (width, height) == (self.width, self.height):
            return self
        share = width / self.width if self.fov_axis == "x" else height / self.height
        fov = 2 * math.degrees(math.atan(share * math.tan(math.radians(self.fov) / 2)))
        ortho_width = self.ortho_width and self.ortho_width * width / self.width
        right = (self.width * (0.5 + self.shift[0]) - x) / width - 0.5
        down = (self.height * (0.5 + self.shift[1]) - y) / height - 0.5
        return replace(
            self, width=width, height=height, fov=fov, ortho_width=ortho_width, shift=(right, down)
        )

    def exposure(self) -> tuple[float, float]:
        """The times at which its shutter opens and closes."""
        return checked_shutter("shutter", self.shutter)

    def at(self, time: float | None = None) -> Self:
        """A camera at rest where this one is at a time, or else half way through the exposure."""
        if self.motion is None:
            return self
        time = sum(self.exposure()) / 2 if time is None else time
        [to_world] = transforms_at(with_start(self.to_world, self.motion), time)
        return replace(self, to_world=to_world, motion=None)

    def half_size(self) -> tuple[float, float]:
        """Half of the picture's width and height, at unit distance."""
        shape = self.height * self.pixel_aspect / self.width
        half_width = math.tan(math.radians(self.fov) / 2) / (shape if self.fov_axis == "y" else 1)
        if self.ortho_width is not None:
            half_width = self.ortho_width / 2
        return half_width, half_width * shape


def heights_of(camera: Camera | None, up: str) -> NDArray[np.float64]:
    """Along the axis that is `up`, at each of its keys."""
    axis = "xyz".index(up)
    return with_start(camera.to_world, camera.motion)[:, axis, 3] if camera else np.zeros(0)
