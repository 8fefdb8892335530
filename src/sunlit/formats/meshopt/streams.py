"""The three modes. Each gives a row of `stride` bytes for each of `count` elements."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler.language import Buffer
from sunlit.compiler.native import compile_once
from sunlit.errors import SceneError
from sunlit.formats.meshopt import unpacking
from sunlit.formats.meshopt.unpacking import FIFO, GROUP, Planes, Stream, Triangles

Bytes: TypeAlias = NDArray[np.uint8]

MAX_BYTES = 1 << 30  # Kernels count in 32 bits.

_BLOCK_BYTES = 8192
_BLOCK_ELEMENTS = 256
_TABLE_BYTES = 16
_RESERVED_BYTES = 4
_DAMAGED = "the compressed data is damaged, or cut short"


def _attributes(data: Bytes, count: int, stride: int) -> Bytes:
    if stride % 4 or not 4 <= stride <= 256:
        raise SceneError(f"byteStride must be a multiple of 4, up to 256, not {stride}")
    version = _version(data, 0xA0, 0xA1)
    tail = stride + version * stride // 4
    stream = _stream(data, 1, len(data) - max(tail, 24 if version else 32))
    block = min(_BLOCK_BYTES // stride // GROUP * GROUP, _BLOCK_ELEMENTS)
    deltas = np.zeros((stride, -(-count // GROUP) * GROUP), np.uint8)
    words: Buffer[Any] = Buffer(deltas.ravel().view(np.uint32))
    planes = Planes(stream, version, count, stride, block, deltas.shape[1], words)
    compile_once(unpacking.unpack_planes)(planes)
    _check_end(stream)
    baseline = data[-tail:][:stride].reshape(-1, 4)
    modes = data[-tail:][stride:].tolist() or [0] * len(baseline)
    channels = deltas[:, :count].reshape(len(baseline), 4, count)
    return np.hstack([*map(_integrated, channels, baseline, modes)])


def _integrated(deltas: Bytes, baseline: Bytes, mode: int) -> Bytes:
    """Four bytes of each element, from their four planes."""
    rows = np.ascontiguousarray(deltas.T)
    if mode & 15 == 2:
        words = rows.view("<u4")
        turn = mode >> 4
        words = words >> turn | words << (32 - turn) % 32
        return np.asarray(np.bitwise_xor.accumulate(words) ^ baseline.view("<u4")).view(np.uint8)
    if mode > 1:
        raise SceneError(_DAMAGED)
    kind = np.dtype("<u2" if mode else "u1")
    values = np.cumsum(_unzigzagged(rows.view(kind)), axis=0, dtype=kind) + baseline.view(kind)
    return np.asarray(values).view(np.uint8)


def _triangles(data: Bytes, count: int, stride: int) -> Bytes:
    if count % 3:
        raise SceneError(f"count must be a multiple of 3, not {count:,}")
    _version(data, 0xE1)
    stream = _stream(data, 1 + count // 3, len(data) - _TABLE_BYTES)
    indices, edges, vertices = (np.zeros(size, np.int32) for size in (count, 2 * FIFO, FIFO))
    mesh = Triangles(stream, Buffer(indices), Buffer(edges), Buffer(vertices))
    compile_once(unpacking.unpack_triangles)(mesh)
    _check_end(stream)
    return _as_indices(indices, stride)


def _indices(data: Bytes, count: int, stride: int) -> Bytes:
    """Each is a step from the last one of two sequences, in seven bits to a byte."""
    _version(data, 0xD1)
    body = data[1:-_RESERVED_BYTES]
    bounds = np.append(0, np.flatnonzero(body < 128) + 1)
    lengths = np.diff(bounds)
    if len(lengths) != count or bounds[-1] != len(body) or lengths.max() > 5:
        raise SceneError(_DAMAGED)
    places = np.arange(len(body)) - bounds[:-1].repeat(lengths)
    digits = (body & 127).astype(np.uint32) << (7 * places).astype(np.uint32)
    codes = np.bitwise_or.reduceat(digits, bounds[:-1])
    indices = _unzigzagged(codes >> 1)
    for sequence in codes & 1 == 0, codes & 1 == 1:
        indices[sequence] = np.cumsum(indices[sequence], dtype=np.uint32)
    return _as_indices(indices, stride)


def _as_indices(indices: NDArray[Any], stride: int) -> Bytes:
    if stride not in (2, 4):
        raise SceneError(f"byteStride must be 2 or 4, not {stride}")
    return indices.astype(f"<u{stride}")[:, None].view(np.uint8)


def _unzigzagged(codes: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(codes >> 1 ^ -(codes & 1))


def _version(data: Bytes, *headers: int) -> int:
    if not len(data) or data[0] not in headers:
        raise SceneError("the compressed data is damaged, or of an unknown version")
    return headers.index(data[0])


def _stream(data: Bytes, start: int, end: int) -> Stream:
    if end < start:
        raise SceneError(_DAMAGED)
    state = np.zeros(unpacking.STATE_SIZE, np.int32)
    state[unpacking.OFFSET] = start
    return Stream(Buffer(np.pad(data, (0, -len(data) % 4)).view(np.uint32)), end, Buffer(state))


def _check_end(stream: Stream) -> None:
    state = stream.state.array
    if state[unpacking.FAULT] or state[unpacking.OFFSET] != stream.end:
        raise SceneError(_DAMAGED)


MODES: dict[str, Callable[[Bytes, int, int], Bytes]] = {
    "ATTRIBUTES": _attributes,
    "TRIANGLES": _triangles,
    "INDICES": _indices,
}
