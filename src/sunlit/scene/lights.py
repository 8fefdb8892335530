"""Sources of light. A white matte surface under an irradiance of π has a pixel value of 1."""

import os
from dataclasses import dataclass
from typing import TypeAlias

from sunlit.scene import checks
from sunlit.scene.checks import Color, Triple
from sunlit.scene.textures import ColorInput, ImageTexture, texture_or

_strength = checks.color(checks.MAX_RADIANCE)


@dataclass(frozen=True)
class AreaLight:
    """Makes the front of a mesh or a sphere glow; the back too if it is `two_sided`.

    Camera rays pass through a light that is not `visible`. It still casts shadows and shows in
    reflections.
    """

    tag = "AreaLight"

    radiance: ColorInput = 1.0
    visible: bool = True
    two_sided: bool = False

    def __post_init__(self) -> None:
        checks.check_fields(
            self, radiance=texture_or(_strength), visible=checks.boolean, two_sided=checks.boolean
        )


@dataclass(frozen=True, eq=False)
class PointLight:
    """Shines all ways from one point. `intensity` is the irradiance at unit distance."""

    tag = "PointLight"

    position: Triple
    intensity: Color = 1.0

    def __post_init__(self) -> None:
        checks.check_fields(self, position=checks.point, intensity=_strength)


@dataclass(frozen=True, eq=False)
class SpotLight:
    """A point light that fades out between two angles from `direction`, in degrees."""

    tag = "SpotLight"

    position: Triple
    direction: Triple
    intensity: Color = 1.0
    inner_angle: float = 0.0
    outer_angle: float = 45.0

    def __post_init__(self) -> None:
        checks.check_fields(
            self,
            position=checks.point,
            direction=checks.direction,
            intensity=_strength,
            outer_angle=checks.number(0, 90),
        )
        checks.check_fields(self, inner_angle=checks.number(0, self.outer_angle))


@dataclass(frozen=True, eq=False)
class SunLight:
    """Parallel light that travels along `direction`."""

    tag = "SunLight"

    direction: Triple
    irradiance: Color = 3.0

    def __post_init__(self) -> None:
        checks.check_fields(self, direction=checks.direction, irradiance=_strength)


Light: TypeAlias = PointLight | SpotLight | SunLight


@dataclass(frozen=True, eq=False)
class Environment:
    """Light from all directions: a colour, a texture, or the name of an image file.

    An image is latitude-longitude, with +Y at the top, +Z in the middle and -X three quarters
    across. `rotation` turns it about +Y, in degrees counter-clockwise as seen from above.
    """

    tag = "Environment"

    radiance: ColorInput | str | os.PathLike[str] = 1.0
    intensity: float = 1.0
    rotation: float = 0.0

    def __post_init__(self) -> None:
        if isinstance(self.radiance, str | os.PathLike):
            object.__setattr__(self, "radiance", ImageTexture(self.radiance))
        checks.check_fields(
            self,
            radiance=texture_or(_strength),
            intensity=checks.number(0, checks.MAX_RADIANCE),
            rotation=checks.number(exclusive=True),
        )
