"""What a render gives back."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sunlit.formats.image import check_writable, write_image


@dataclass(frozen=True)
class Stats:
    """Figures on one render. `spp` is the mean number of samples in a pixel."""

    device: str
    width: int
    height: int
    spp: float
    paths: int
    rays: int
    nonfinite_samples: int
    load_seconds: float
    compile_seconds: float
    render_seconds: float


@dataclass(frozen=True, eq=False)
class Result:
    """A picture. `rgb` is (height, width, 3) linear Rec.709, with the top row first."""

    rgb: NDArray[np.float32]
    stats: Stats

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write EXR, PNG, JPEG or PPM, by the extension. An old file is replaced atomically."""
        check_writable(Path(path))
        write_image(Path(path), self.rgb)
