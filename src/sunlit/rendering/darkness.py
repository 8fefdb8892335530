"""Telling a picture that is black by mistake from one that is meant to be, and saying why."""

import inspect
import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from sunlit.errors import SceneWarning
from sunlit.kernels.lights.records import ENVIRONMENT
from sunlit.kernels.maths.scalars import NONE
from sunlit.kernels.transport.view import Quantity, View
from sunlit.pack.needs import is_unlit
from sunlit.pack.view import through_pixel_centres
from sunlit.pack.world import PackedScene
from sunlit.rendering.film import Film
from sunlit.scene.presence import ImagePeaks, has_light
from sunlit.scene.scene import Scene

Glance: TypeAlias = Callable[[View], Film]
"""Renders one sample for each pixel of a view."""


class Darkness:
    """What a scene that may turn out black must keep of its description."""

    def __init__(self, staged: Scene, packed: PackedScene, images: ImagePeaks) -> None:
        sky_shines = ENVIRONMENT in packed.flags
        self._is_lit = sky_shines or has_light(staged, images)
        self._has_sky = staged.environment is not None
        self._is_unlit = np.array([is_unlit(o.material) for o in staged.objects], bool)

    def reason(self, film: Film, view: View, has_passes: bool, glance: Glance | None) -> str | None:
        """`None` unless the picture is black by mistake. With no `glance`, it is less exact."""
        if film.radiance.any() or not film.counts.all():
            return None
        # A scene with no light at all is rendered for its passes, if it has any.
        needs_light = view.quantity == NONE and (self._is_lit or not has_passes)
        if film.coverage.any() and (not needs_light or self._is_meant(view, glance)):
            return None
        lacks_light = needs_light and not self._is_lit
        if lacks_light and (film.coverage.any() or not self._is_unlit.any()):
            return "the scene has no light" + self._has_sky * ", and its environment is black"
        if not film.coverage.any():
            return "nothing is in the camera's view"
        if glance is None:
            return "no light reaches the camera"
        if not view.is_transparent and _sees_black(view, glance):
            return "no light reaches the camera, which sees only black surfaces"
        return (
            "no light reaches the camera from what it sees; possible causes are walls or a dome in "
            "the way, a light that is turned away or out of range, and mirrors of a black sky"
        )

    def _is_meant(self, view: View, glance: Glance | None) -> bool:
        """Whether what is in view would be black in any light, and was asked for so."""
        if view.max_depth == 0 and self._is_lit:
            return True
        if view.is_transparent:  # A black shape or a shadow shows in the alpha.
            return glance is None or _sees_black(view, glance)
        if not self._is_unlit.any():
            return False
        if glance is None:
            return True
        film = glance(replace(through_pixel_centres(view), quantity=Quantity.IDENTITY))
        numbers = film.radiance[film.coverage > 0, 0].astype(int)
        return bool(self._is_unlit[numbers - 1].all())


def warn_of_black(reason: str) -> None:
    """At the caller's own line, and each time: `warnings.warn` would tell of one picture only."""
    frame = inspect.currentframe()
    while frame and frame.f_back and frame.f_globals.get("__name__", "").startswith("sunlit."):
        frame = frame.f_back
    if frame:
        place = frame.f_code.co_filename, frame.f_lineno, frame.f_globals.get("__name__")
        warnings.warn_explicit(f"the picture is black: {reason}", SceneWarning, *place)


def _sees_black(view: View, glance: Glance) -> bool:
    return not glance(replace(view, quantity=Quantity.ALBEDO)).radiance.any()
