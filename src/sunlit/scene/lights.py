"""Sources of light."""

from dataclasses import dataclass

from sunlit.scene import checks
from sunlit.scene.checks import Color


@dataclass(frozen=True)
class AreaLight:
    """Makes the front of a mesh glow.

    Camera rays pass through a light that is not `visible`. It still casts shadows and shows in
    reflections.
    """

    radiance: Color = 1.0
    visible: bool = True

    def __post_init__(self) -> None:
        checks.check_fields(
            self, radiance=checks.color(checks.MAX_RADIANCE), visible=checks.boolean
        )
