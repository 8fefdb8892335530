"""Optical flow as Middlebury's `.flo` files (Baker et al. 2011)."""

import struct
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sunlit.files.atomic import replacing

SUFFIX = ".flo"

_UNKNOWN = 1e10  # Readers take anything over 1e9 for "no flow here".


def write_flow(path: Path, flow: NDArray[np.float32], is_valid: NDArray[np.bool_]) -> None:
    height, width, _ = flow.shape
    values = np.where(is_valid[..., None], flow, _UNKNOWN).astype("<f4")
    with replacing(path) as draft:
        draft.write_bytes(struct.pack("<4sii", b"PIEH", width, height) + values.tobytes())
