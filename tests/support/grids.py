"""Writing files of voxels."""

import struct
from pathlib import Path

import numpy as np


def vol_header(shape, encoding=1, box=(0, 0, 0, 1, 1, 1), version=3):
    z, y, x, channels = (*shape, 1)[:4]
    return struct.pack("<3sB5i6f", b"VOL", version, encoding, x, y, z, channels, *box)


def write_vol(name, values, box=(0, 0, 0, 1, 1, 1), dtype="<f4"):
    encoding = {"<f4": 1, "<f2": 2, "u1": 3}[dtype]
    data = np.asarray(values, dtype).tobytes()
    Path(name).write_bytes(vol_header(np.shape(values), encoding, box) + data)
    return name


def lumps(*shape, seed=0):
    """From 0 to 1, with no symmetry."""
    return np.random.default_rng(seed).random(shape, np.float32)
