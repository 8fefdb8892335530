"""A plain background, which a picture is laid on as on a page."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sunlit.scene.checks import Triple


@dataclass(frozen=True, eq=False)
class Page:
    """A linear colour, and for each pixel the share of it that the picture covers."""

    color: Triple
    cover: NDArray[np.float32]

    def light(self) -> NDArray[np.float32]:
        """What it adds to the picture."""
        return np.asarray(
            (1 - self.cover[..., None]) * np.array(self.color, np.float32), np.float32
        )
