"""Sources of light. A white matte surface under an irradiance of π has a pixel value of 1."""

import math
import numbers
import os
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, TypeGuard

import numpy as np
from numpy.typing import ArrayLike

from sunlit.errors import FieldError, SceneError
from sunlit.scene import checks, transforms
from sunlit.scene.checks import Color, Triple
from sunlit.scene.color import parse_color
from sunlit.scene.inputs import (
    Declared,
    Form,
    choice_input,
    color_input,
    direction_input,
    number_input,
    optional_texture,
    position_input,
    setting,
    texture_or,
)
from sunlit.scene.patterns import Coordinates, Mapped, slide_coordinates
from sunlit.scene.textures import ColorInput, ImageTexture, NumberInput, Texture
from sunlit.scene.transforms import Matrix

MAX_PORTALS = 64

_SLIDE_ANGLES = 1e-3, 80  # From the axis, in degrees.
_FLAT = 1e-2  # Of a portal's shorter side.
_EVEN_SCALE = 0.97  # It lets through a rotation that was written with two decimals.

_strength = checks.color(checks.MAX_RADIANCE)
_factor = checks.number(0, checks.MAX_RADIANCE)
_radius = checks.number(0, checks.MAX_COORDINATE)


@dataclass(frozen=True)
class AreaLight(Declared):
    """Makes the front of a mesh or a sphere glow; the back too if it is `two_sided`.

    Camera rays pass through a light that is not `visible`. It still casts shadows and shows in
    reflections. A clear `coat` over the glow holds back that share of what it would reflect.

    No ray at all meets one that is not `tangible`. Like a cloud of point lights, it casts no shadow
    and shows in no mirror, and its shape's material is not used.

    A `beam` multiplies the radiance in each direction. It is a solid texture, read at the sine of
    the angle from the normal as x, and at its cosine as z.
    """

    tag = "AreaLight"

    radiance: ColorInput = setting(texture_or(_strength), 1.0)
    visible: bool = setting(checks.boolean, True)
    two_sided: bool = setting(checks.boolean, False)
    coat: NumberInput = setting(texture_or(checks.fraction), 0.0)
    tangible: bool = setting(checks.boolean, True)
    beam: Texture | None = setting(optional_texture, None)


@dataclass(frozen=True, eq=False)
class Light(Declared):
    """The base of lights that have no surface. Each has its recipe in `kernels.lights.punctual`.

    One with a position is sampled by its distance and its colours, and one without is a sun.
    `name` is for `Scene.edit`.
    """

    _: KW_ONLY
    name: str = setting(checks.text, "")

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in self.inputs():
            if isinstance(getattr(self, name), Texture):
                raise SceneError(f"{name} of a {type(self).__name__} cannot be a texture")

    def color(self) -> Triple:
        """Its strongest intensity or irradiance."""
        return max(self._values(Form.COLOR), key=sum, default=(1, 1, 1))

    def place(self) -> Triple | None:
        return next(iter(self._values(Form.POSITION)), None)

    def facing(self) -> Triple:
        """A direction that it never shines away from, or zero."""
        return 0, 0, 0

    def _values(self, form: Form) -> list[Triple]:
        return [getattr(self, name) for name, each in self.inputs().items() if each.form is form]


def strength_input(default: Color) -> Any:
    return color_input(default, high=checks.MAX_RADIANCE, textured=False)


@dataclass(frozen=True, eq=False)
class Lamp(Light):
    """A light whose intensity may be multiplied by a `pattern`, in each direction.

    A solid texture is read at that direction, as a point on the unit sphere.
    """

    _: KW_ONLY
    pattern: Texture | None = setting(optional_texture, None)

    def mapped_pattern(self) -> Texture | None:
        return self.pattern and Mapped(self.pattern, self._pattern_uvs())

    def _pattern_uvs(self) -> Texture:
        return Coordinates("spherical")


@dataclass(frozen=True, eq=False)
class PointLight(Lamp):
    """Shines all ways from one point. `intensity` is the irradiance at unit distance.

    With a `max_distance`, the light fades by 1 - (distance / `max_distance`)⁴, and ends there.
    With a `radius`, it is a glowing ball that gives soft shadows and shows in reflections. Camera
    rays pass through the ball, and it blocks other light. A `pattern` lies as it would on a
    `Sphere` around the light.
    """

    tag = "PointLight"

    position: Triple = position_input()
    intensity: Color = strength_input(1.0)
    max_distance: float = number_input(math.inf, 1e-9, math.inf, textured=False)
    radius: float = setting(_radius, 0.0)


@dataclass(frozen=True, eq=False)
class SpotLight(Lamp):
    """A point light that fades out between two angles from `direction`, in degrees.

    The `falloff` between them is "linear" in the angle, or a function of a ramp in its cosine:
    "squared", "quartic", or a "smooth" step.

    A `pattern` is a square slide, with its top toward `up`. Its sides are at the outer angle, or at
    80° if that is less.
    """

    tag = "SpotLight"

    position: Triple = position_input()
    direction: Triple = direction_input()
    intensity: Color = strength_input(1.0)
    inner_angle: float = number_input(0.0, high=180, textured=False)
    outer_angle: float = number_input(45.0, high=180, textured=False)
    max_distance: float = number_input(math.inf, 1e-9, math.inf, textured=False)
    radius: float = setting(_radius, 0.0)
    falloff: str = choice_input("squared", "quartic", "smooth", "linear", default="squared")
    _: KW_ONLY
    up: Triple = setting(checks.direction, (0, 1, 0))

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.check_fields(self, inner_angle=checks.number(0, self.outer_angle))

    def facing(self) -> Triple:
        return self.direction if self.outer_angle <= 90 else super().facing()

    def _pattern_uvs(self) -> Texture:
        half = math.tan(math.radians(np.clip(self.outer_angle, *_SLIDE_ANGLES)))
        axes = transforms.look_at((0, 0, 0), self.direction, self.up)
        return slide_coordinates(axes, -half, half)


@dataclass(frozen=True, eq=False)
class SunLight(Light):
    """Distant light that travels along `direction`. A surface that faces it gets `irradiance`.

    With an `angle`, it is a disc that many degrees across, which gives soft shadows and shows in
    reflections. Camera rays see the disc only if it is `visible`.
    """

    tag = "SunLight"

    direction: Triple = direction_input()
    irradiance: Color = strength_input(3.0)
    angle: float = setting(checks.number(0, 180), 0.0)
    visible: bool = setting(checks.boolean, False)


@dataclass(frozen=True, eq=False)
class Environment:
    """Light from all directions: a colour, a texture, or the name of an image file.

    An image is latitude-longitude, with +Y at the top, +Z in the middle and -X three quarters
    across. `rotation` turns it about +Y, in degrees counter-clockwise as seen from above.
    `to_world` then turns or mirrors it in any way. `intensity` may be a colour, which tints it.
    With `rows_at_poles`, its first and last rows are centred on the poles, and do not end there.

    Camera rays see black where it is not `visible`. One that is not `sampled` gets no shadow rays,
    which suits a smooth one beside a strong light.

    With `portals`, it shines through those alone, and shadow rays are aimed at them. Each is the
    four corners of a parallelogram, counter-clockwise as seen from the side that it lights.
    """

    tag = "Environment"

    radiance: ColorInput | str | os.PathLike[str] = 1.0
    intensity: Color = 1.0
    rotation: float = 0.0
    _: KW_ONLY
    to_world: Matrix = field(default_factory=transforms.identity)
    rows_at_poles: bool = False
    visible: bool = True
    sampled: bool = True
    portals: ArrayLike = ()

    def __post_init__(self) -> None:
        if is_file_name(self.radiance):
            object.__setattr__(self, "radiance", ImageTexture(self.radiance))
        checks.check_fields(
            self,
            radiance=texture_or(_strength),
            intensity=_factor if isinstance(self.intensity, numbers.Real) else _strength,
            rotation=checks.number(exclusive=True),
            to_world=orientation,
            rows_at_poles=checks.boolean,
            visible=checks.boolean,
            sampled=checks.boolean,
            portals=_portals,
        )

    def axes(self) -> Matrix:
        """Its own X, Y and Z in the world, as columns."""
        return axes_of(self.to_world, self.rotation)

    def rows_between_poles(self, height: int) -> int:
        """For an image of this height."""
        return max(height - 1, 1) if self.rows_at_poles else height


def is_file_name(radiance: object) -> TypeGuard[str | os.PathLike[str]]:
    """Whether an environment is given by a file, and not by a colour or a texture."""
    if isinstance(radiance, str):
        return parse_color(radiance) is None
    return isinstance(radiance, os.PathLike)


def _portals(field: str, value: Any) -> Any:
    if isinstance(value, list | tuple | np.ndarray) and np.iterable(value) and not len(value):
        return ()
    corners = checks.array(np.float64, None, 4, 3, limit=checks.MAX_COORDINATE)(field, value)
    if len(corners) > MAX_PORTALS:
        raise FieldError(field, f"at most {MAX_PORTALS} in number", len(corners))
    a, b, c, d = corners.transpose(1, 0, 2)
    areas = np.linalg.norm(np.cross(b - a, d - a), axis=1)
    longest = np.linalg.norm([b - a, d - a], axis=2).max(axis=0)
    is_sound = np.linalg.norm(a - b + c - d, axis=1) * longest < _FLAT * areas
    if not is_sound.all():
        requirement = "parallelograms, each with its corners in turn"
        raise FieldError(field, requirement, corners[~is_sound][0].tolist())
    return corners


def orientation(field: str, value: Any) -> Matrix:
    """Check that a transform keeps angles, so that it can place a light that is far away."""
    matrix = transforms.affine(field, value)
    most, _, least = np.linalg.svd(matrix[:3, :3], compute_uv=False)
    if least <= _EVEN_SCALE * most:
        requirement = "a turn or a mirroring, with the same scale along all axes"
        raise FieldError(field, requirement, matrix[:3, :3].round(4).tolist())
    return matrix


def axes_of(to_world: Matrix, rotation: float) -> Matrix:
    """The orthogonal 3x3 matrix that turns about +Y by `rotation`, and then as `to_world` does."""
    left, _, right = np.linalg.svd(to_world[:3, :3])
    return np.asarray(left @ right @ transforms.rotate((0, 1, 0), rotation)[:3, :3])
