"""Writing files of voxels."""

import struct
import zlib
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


def nano_grid(leaves, tiles=(), voxel=1.0, shift=(0, 0, 0)):
    """A NanoVDB grid under one lower node, whose corner is at the index (-128, 0, 0).

    `leaves` are [z, y, x] arrays and `tiles` are numbers, by their (x, y, z) slots in that node.
    """
    tiles = dict(tiles)
    places = np.array([*leaves, *tiles]) * 8 - (128, 0, 0)
    header = bytearray(736)
    struct.pack_into("<9d72x3d", header, 384, *(voxel * np.eye(3)).flat, *shift)
    struct.pack_into("<q", header, 696, 64)
    bounds = *places.min(axis=0), *places.max(axis=0) + 7
    root = struct.pack("<6iIf32xQq16x", *bounds, 1, 0, (2**20 - 1) << 42, 96)
    upper = _nano_node(32, {(31, 0, 0): 270400}, {})
    lower = _nano_node(16, {slot: 33856 + 2144 * n for n, slot in enumerate(leaves)}, tiles)
    voxels = (bytes(96) + np.asarray(each, "<f4").T.tobytes() for each in leaves.values())
    return b"".join([header, root, upper, lower, *voxels])


def _nano_node(side, children, tiles):
    slots = np.zeros((side,) * 3, "<i8")
    for slot, offset in children.items():
        slots[slot] = offset
    mask = np.packbits(slots > 0, bitorder="little").tobytes()
    for slot, value in tiles.items():
        slots[slot] = np.float32(value).view("u4")
    return bytes(32 + len(mask)) + mask + bytes(32) + slots.tobytes()


def nano_file(*, is_zipped=False, **grids):
    listing = [struct.pack("<8sIHH", b"NanoVDB0", 32 << 21, len(grids), is_zipped)]
    bodies = []
    for name, grid in grids.items():
        stream = zlib.compress(grid)
        bodies.append(struct.pack("<Q", len(stream)) + stream if is_zipped else grid)
        sizes = len(grid), len(bodies[-1]), 1, len(name) + 1
        listing.append(struct.pack("<QQ16xI100xI36x", *sizes) + name.encode() + b"\0")
    return b"".join(listing + bodies)
