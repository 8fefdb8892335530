"""What a render has learned, as a part of its checkpoint.

It changes only the noise of samples to come. So a lesson of another `EDITION` is left unread, and
the render learns anew.
"""

import zipfile
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer
from sunlit.kernels.learning.records import BEAMS, Beam, Cache, Cell, Split
from sunlit.rendering.film import Film
from sunlit.rendering.learning.fitting import MOST_GUIDING
from sunlit.rendering.learning.lesson import MOST_RATE, TILE, Lesson, Score
from sunlit.rendering.learning.terms import Tiling
from sunlit.rendering.photons.tuning import SHARES, Tuning
from sunlit.scene import checks

EDITION = 1
MAX_LESSON_BYTES = 64 << 20

_CACHE = {"splits": Split, "cells": Cell, "beams": Beam, "gains": float}
_TUNING = "chances", "fluxes"
_at_least_zero = checks.number(0)


def lesson_entries(lesson: Lesson) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """For the header, and for the archive."""
    header = {
        "edition": EDITION,
        "number": lesson.number,
        "is last": lesson.is_last,
        "weight": lesson.weight,
        "bar": lesson.bar,
        "plain": asdict(lesson.plain),
        "has cache": lesson.cache is not None,
        "photons": lesson.tuning.share if lesson.tuning else None,
    }
    arrays = {"tiles": lesson.tiles}
    if lesson.cache:
        arrays |= {name: getattr(lesson.cache, name).array for name in _CACHE}
    if lesson.tuning:
        arrays |= {name: getattr(lesson.tuning, name) for name in _TUNING}
    return header, {f"lesson/{name}": array for name, array in arrays.items()}


def read_lesson(archive: zipfile.ZipFile, header: dict[str, Any], film: Film) -> Lesson | None:
    """Kernels index by what is in it, so all is checked. Damage raises `ValueError`."""
    if header["edition"] != EDITION:
        return None

    def read(name: str, dtype: np.dtype[Any]) -> NDArray[Any]:
        with archive.open(f"lesson/{name}") as file:
            return np.frombuffer(file.read(MAX_LESSON_BYTES), dtype).copy()

    cache = None
    if header["has cache"]:
        buffers = {name: Buffer[Any](read(name, types.dtype_of(of))) for name, of in _CACHE.items()}
        cache = types.emptied(Cache, **buffers)
    tuning = None
    if header["photons"] is not None:
        share = checks.number(*SHARES)("photons", header["photons"])
        tuning = Tuning(share, *(read(name, np.dtype("<f8")) for name in _TUNING))
    tiling = Tiling(film.width, film.height)
    lesson = Lesson(
        tiling,
        checks.integer(1, len(tiling.terms()) - 1)("number", header["number"]),
        read("tiles", TILE),
        cache,
        tuning,
        checks.number(1)("weight", header["weight"]),
        _at_least_zero("bar", header["bar"]),
        bool(header["is last"]),
        Score(
            **{name: _at_least_zero(name, value) for name, value in dict(header["plain"]).items()}
        ),
    )
    is_sound = _suits(lesson, film) and (not cache or _is_whole(cache, lesson.plain))
    if not is_sound or (tuning and not _can_aim(tuning)):
        raise ValueError("a broken lesson")
    return lesson


def _suits(lesson: Lesson, film: Film) -> bool:
    tiles = lesson.tiles
    if len(tiles) != lesson.tiling.count or film.counts.min() < lesson.term.start:
        return False
    counts = (
        tiles["done"] > 0,
        tiles["done"] <= tiles["goal"],
        tiles["goal"] <= MOST_RATE * lesson.horizon,
    )
    finite = [np.isfinite(tiles[name]) for name in ("brightness", "deviation", "cost")]
    return bool(np.all([*counts, *finite, tiles["cost"] > 0, tiles["worth"] >= 0]))


def _is_whole(cache: Cache, plain: Score) -> bool:
    """Each split leads on to later ones, or to a cell."""
    children = cache.splits.array["child"]
    is_split = (np.arange(len(children)) < children) & (children < len(children) - 1)
    is_leaf = (children < 0) & (~children < len(cache.cells))
    guiding = cache.cells.array["guiding"]
    return bool(
        (is_split | is_leaf).all()
        and len(cache.beams) == BEAMS * len(cache.cells)
        and ((guiding >= 0) & (guiding <= MOST_GUIDING)).all()
        and min(plain.variance, plain.cost) > 0
    )


def _can_aim(tuning: Tuning) -> bool:
    return bool(((tuning.chances > 0) & (tuning.chances <= 1)).all() and (tuning.fluxes > 0).all())
