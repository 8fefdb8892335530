"""What surfaces are made of. Opaque materials have two sides."""

from dataclasses import dataclass
from typing import TypeAlias

from sunlit.scene import checks
from sunlit.scene.checks import Color

_reflectance = checks.color(1)


@dataclass(frozen=True)
class Diffuse:
    """A matte, Lambertian surface."""

    albedo: Color = 0.5

    def __post_init__(self) -> None:
        checks.check_fields(self, albedo=_reflectance)


@dataclass(frozen=True)
class Kiss:
    """nano-kazen's standard material: Disney diffuse, sheen, GGX specular and a clear coat.

    `anisotropy` runs from -1 to 1, and stretches highlights along increasing u when positive.
    Everything else runs from 0 to 1.
    """

    base_color: Color = 0.8
    metallic: float = 0.0
    roughness: float = 0.5
    anisotropy: float = 0.0
    specular: float = 0.5
    specular_tint: float = 0.5
    clearcoat: float = 0.0
    clearcoat_roughness: float = 0.5
    sheen: float = 0.0
    sheen_tint: float = 0.5

    def __post_init__(self) -> None:
        checks.check_fields(
            self,
            base_color=_reflectance,
            metallic=checks.fraction,
            roughness=checks.fraction,
            anisotropy=checks.number(-1, 1),
            specular=checks.fraction,
            specular_tint=checks.fraction,
            clearcoat=checks.fraction,
            clearcoat_roughness=checks.fraction,
            sheen=checks.fraction,
            sheen_tint=checks.fraction,
        )


Material: TypeAlias = Diffuse | Kiss
