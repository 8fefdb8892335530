"""The numbers of a parameter, of which there may be a few or many millions."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.files.sources import Location
from sunlit.formats.pbrt.scanner import COMMENT, Parameter, named, unquoted
from sunlit.formats.text.blocks import Block
from sunlit.formats.text.words import Mask, Words

_CHUNK_BYTES = 1 << 18
_LARGEST_FLOAT = float(np.finfo(np.float32).max)
_LARGEST_INTEGER = np.iinfo(np.int32).max
_FEW_BYTES = 2048  # Below this, splitting in Python is quicker than in NumPy.

_COMMENTS = re.compile(COMMENT)
_REST_OF_LINE = re.compile(rb"[^\n\r]*+")
_REST_OF_WORD = re.compile(rb"[^\0- #]*+")


def read_numbers(parameter: Parameter, dtype: type[np.number[Any]]) -> NDArray[Any]:
    """A new flat array. Each number must be finite, and must fit 32 bits."""
    pieces = []
    line = parameter.line
    for chunk in _chunks(parameter.text):
        values = _values(chunk, parameter.location)
        is_right = _fits(values, dtype)
        if np.count_nonzero(is_right) < len(values):
            word = _words(chunk, parameter.location)[np.flatnonzero(~is_right)[:1]]
            line += chunk.count(b"\n", 0, word.starts[0])
            meaning = "whole numbers" if issubclass(dtype, np.integer) else "finite numbers"
            cause = f"takes {meaning}, not {named(unquoted(word.texts()[0]))}"
            raise parameter._replace(line=line).error(cause)
        pieces.append(values.astype(dtype, copy=False))
        line += chunk.count(b"\n")
    return pieces[0] if len(pieces) == 1 else np.concatenate([np.empty(0, dtype), *pieces])


def count_numbers(texts: list[bytes], where: Location) -> NDArray[np.intp]:
    """How many numbers each of many short texts holds. They must have no comments."""
    ends = np.cumsum(np.fromiter(map(len, texts), np.intp, len(texts)) + 1)
    return np.diff(np.searchsorted(_words(b" ".join(texts), where).starts, ends), prepend=0)


def without_comments(text: bytes) -> bytes:
    return _COMMENTS.sub(b"", text) if b"#" in text else text


def _chunks(text: bytes | memoryview) -> Iterator[bytes]:
    """Stretches of whole words, small enough for the processor's cache."""
    start = 0
    while start < len(text):
        end = start + _CHUNK_BYTES
        chunk = bytes(text[start:end])
        if end < len(text):
            is_in_comment = chunk.rfind(b"#") > max(chunk.rfind(b"\n"), chunk.rfind(b"\r"))
            rest = (_REST_OF_LINE if is_in_comment else _REST_OF_WORD).match(text, end)
            chunk += rest[0] if rest else b""
        start += len(chunk)
        yield without_comments(chunk)


def _values(text: bytes, where: Location) -> NDArray[Any]:
    """With NaN for a word that is no number."""
    if len(text) < _FEW_BYTES:
        try:
            return np.array(text.split(), np.float64)
        except ValueError:
            pass
    words = _words(text, where)
    if b"." not in text:
        integers, is_integer = words.integers()
        if is_integer.all():
            return integers
    values, is_number = words.floats()
    return np.where(is_number, values, np.nan)


def _words(text: bytes, where: Location) -> Words:
    block = Block(text, where)
    edges = np.flatnonzero(np.diff(block.codes > ord(" "), prepend=False))
    return Words(block, edges[::2].copy(), edges[1::2].copy())


def _fits(values: NDArray[Any], dtype: type[np.number[Any]]) -> Mask:
    if not issubclass(dtype, np.integer):
        return np.asarray(np.abs(values) <= _LARGEST_FLOAT)
    fits: Mask = np.abs(values) <= _LARGEST_INTEGER
    return fits & (values == np.floor(values)) if values.dtype.kind == "f" else fits
