"""The finest level of each face of a Ptex file."""

import enum
import struct
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from sunlit.errors import SceneError
from sunlit.formats.limits import Inflater
from sunlit.scene.textures import MAX_CELLS

_HEADER = np.dtype([
    ("magic", "S4"), ("version", "<u4"), ("mesh_type", "<u4"), ("data_type", "<u4"),
    ("alpha_channel", "<i4"), ("channels", "<u2"), ("levels", "<u2"), ("faces", "<u4"),
    ("extension_bytes", "<u4"), ("face_bytes", "<u4"), ("constant_bytes", "<u4"),
    ("level_info_bytes", "<u4"), ("minor_version", "<u4"), ("level_bytes", "<u8"),
    ("metadata_bytes", "<u4"), ("inflated_metadata_bytes", "<u4"),
])  # fmt: skip
_FACE = np.dtype([("log_size", "u1", 2), ("edges", "u1"), ("flags", "u1"), ("beside", "<i4", 4)])
_LEVEL = struct.Struct("<QII")  # Its bytes, those of its table of blocks, and its faces.
_TILING = struct.Struct("<BBI")  # The logarithms of a tile's size, and the bytes of their table.
_EDIT = struct.Struct("<BI")  # Its kind, and its bytes.
_EDITS_IN_EXTENSION = slice(24, 40)  # Their bytes and their place.
_DATA_TYPES = "u1", "<u2", "<f2", "<f4"
_TRIANGLES = 0
_IS_CONSTANT = 1
_IS_SUBFACE = 8
_FACE_EDIT = 0
_LARGEST_LOG_SIZE = 15
_SIZE_BITS = 30


class _Encoding(enum.IntEnum):
    CONSTANT = 0
    ZIPPED = 1
    DIFFERENCES = 2
    TILED = 3


class PtexFile:
    """Arrays have a row for each face. Edges count counter-clockwise, from the one where v is 0.

    `sizes` are along u and v; a face that `is_constant` has one texel. `neighbours` are -1 where
    there is none, and `neighbour_edges` are the numbers that they give to the shared edges. Errors
    name no place, so use it within `blaming`.
    """

    def __init__(self, contents: bytes, inflater: Inflater) -> None:
        self._contents = contents
        self._place = 0
        header = self._read_header()
        count = int(header["faces"])
        self.has_triangles = header["mesh_type"] == _TRIANGLES
        self.channels = int(header["channels"])
        self.dtype = np.dtype(_DATA_TYPES[header["data_type"]])
        inflater.count(len(contents), count * _FACE.itemsize)
        self._refuse_edits(self._take(header["extension_bytes"])[_EDITS_IN_EXTENSION])
        faces = self._inflate(header["face_bytes"], _FACE, count)
        constants = self._inflate(header["constant_bytes"], self.dtype, count * self.channels)
        self._constants = constants.reshape(count, 1, 1, self.channels)
        levels = self._take(header["level_info_bytes"]).ljust(_LEVEL.size, b"\0")
        self._table_bytes = _LEVEL.unpack_from(levels)[1]
        if faces["log_size"].max() > _LARGEST_LOG_SIZE:
            raise _damaged("a face has no valid size")
        self.is_constant = faces["flags"] & _IS_CONSTANT != 0
        self.is_subface = faces["flags"] & _IS_SUBFACE != 0
        self.stated_sizes = 1 << faces["log_size"].astype(np.int64)
        self.sizes = np.where(self.is_constant[:, None], 1, self.stated_sizes)
        self.neighbours = np.where(faces["beside"] < count, faces["beside"].clip(-1), -1)
        self.neighbour_edges = faces["edges"][:, None] >> np.arange(0, 8, 2) & 3
        if self.has_triangles and (self.sizes[:, 0] != self.sizes[:, 1]).any():
            raise _damaged("a triangle's texels are not a square")
        texels = int((self.sizes + 2).prod(axis=1).sum())
        inflater.count(0, texels * self.channels * self.dtype.itemsize)

    def texels(self) -> Iterator[NDArray[Any]]:
        """Each face's, once, as (v, u, channels)."""
        if self.is_constant.all():
            yield from self._constants
            return
        table = self._table(self._table_bytes, len(self.sizes))
        for face, (start, size, encoding) in enumerate(table):
            if self.is_constant[face]:
                yield self._constants[face]
                continue
            self._place = start
            width, height = self.sizes[face].tolist()
            if encoding == _Encoding.TILED:
                yield self._tiles(width, height)
            else:
                yield self._block(size, encoding, width, height)

    def _read_header(self) -> Any:
        if not self._contents.startswith(b"Ptex"):
            raise SceneError("it is not a Ptex file")
        header = np.frombuffer(self._take(_HEADER.itemsize), _HEADER)[0]
        if header["version"] != 1:
            raise SceneError(f"version {header['version']} of Ptex is not supported")
        if header["channels"] not in (1, 3):
            raise SceneError(f"the Ptex file has {header['channels']} channels, and not 1 or 3")
        if header["data_type"] >= len(_DATA_TYPES):
            raise _damaged("its type of data is unknown")
        if not 0 < header["faces"] <= MAX_CELLS:
            raise SceneError(f"a Ptex file must have from 1 to {MAX_CELLS:,} faces")
        return header

    def _refuse_edits(self, extent: bytes) -> None:
        size, place = struct.unpack("<QQ", extent.ljust(16, b"\0"))
        end = min(place + size, len(self._contents) - _EDIT.size)
        while place < end:
            kind, length = _EDIT.unpack_from(self._contents, place)
            if kind == _FACE_EDIT:
                raise SceneError("the Ptex file has edits appended to it; save it whole")
            place += _EDIT.size + length

    def _table(self, size: int, count: int) -> list[list[int]]:
        """The start, the bytes and the encoding of each of the blocks that follow it."""
        words = self._inflate(size, "<u4", count).astype(np.int64)
        encodings, sizes = np.divmod(words, 1 << _SIZE_BITS)
        starts = self._place + np.cumsum(sizes) - sizes
        rows: list[list[int]] = np.column_stack([starts, sizes, encodings]).tolist()
        return rows

    def _tiles(self, width: int, height: int) -> NDArray[Any]:
        log_width, log_height, table_bytes = _TILING.unpack(self._take(_TILING.size))
        columns = width >> log_width
        rows = height >> log_height
        if not (columns and rows):
            raise _damaged("a tile is larger than its face")
        texels = np.empty(
            (rows, height // rows, columns, width // columns, self.channels), self.dtype
        )
        for tile, (start, size, encoding) in enumerate(self._table(table_bytes, rows * columns)):
            self._place = start
            block = self._block(size, encoding, width // columns, height // rows)
            texels[tile // columns, :, tile % columns] = block
        return texels.reshape(height, width, self.channels)

    def _block(self, size: int, encoding: int, width: int, height: int) -> NDArray[Any]:
        if encoding == _Encoding.CONSTANT:
            texel = np.frombuffer(self._take(self.channels * self.dtype.itemsize), self.dtype)
            return np.broadcast_to(texel, (height, width, self.channels))
        planes = self._inflate(size, self.dtype, self.channels * height * width)
        if encoding == _Encoding.DIFFERENCES and self.dtype.kind == "u":
            planes = np.cumsum(planes, dtype=self.dtype)
        return planes.reshape(self.channels, height, width).transpose(1, 2, 0)

    def _inflate(self, size: int, dtype: DTypeLike, count: int) -> NDArray[Any]:
        length = count * np.dtype(dtype).itemsize
        try:
            data = zlib.decompressobj().decompress(self._take(size), length + 1)
        except zlib.error as error:
            raise _damaged(str(error)) from None
        if len(data) != length:
            raise _damaged("a block has the wrong length")
        return np.frombuffer(data, dtype)

    def _take(self, size: int) -> bytes:
        start = self._place
        self._place += int(size)
        if self._place > len(self._contents):
            raise _damaged("it is cut short")
        return self._contents[start : self._place]


def _damaged(cause: str) -> SceneError:
    return SceneError(f"the Ptex file is damaged: {cause}")
