"""The limits on includes, objects and compressed data."""

import contextlib
import gzip
import io
import zlib
from pathlib import Path

import numpy as np
import pytest

from sunlit import SceneError
from sunlit.files.sources import Location
from sunlit.formats import limits
from sunlit.formats.limits import Includes, Inflater

PLACE = Location(Path("scene.pbrt"), 7)
NOISE = np.random.default_rng(0).bytes(50_000)


@pytest.fixture
def small_allowance(monkeypatch):
    monkeypatch.setattr(limits, "FREE_BYTES", 1 << 20)


def include(includes, *names, size=10):
    """Each within the one before."""
    with contextlib.ExitStack() as stack:
        for name in names:
            stack.enter_context(includes.entering(Path(name), size, PLACE))


def test_a_loop_of_includes_is_named():
    with pytest.raises(SceneError, match=r'pbrt:7: .*"a", which includes "b", which includes "a"'):
        include(Includes(PLACE.path), "a", "b", "x/../a")


def test_includes_nest_up_to_the_limit():
    includes = Includes(PLACE.path)
    include(includes, *map(str, range(limits.MAX_INCLUDE_DEPTH)))
    with pytest.raises(SceneError, match="32 includes within one another"):
        include(includes, *map(str, range(limits.MAX_INCLUDE_DEPTH + 1)))


@pytest.mark.parametrize(
    ("size", "allowed", "message"),
    [(10, 501, "repeated includes"), (1 << 20, 165, "repeated text")],
)
def test_a_file_may_be_included_only_so_often(monkeypatch, size, allowed, message):
    monkeypatch.setattr(limits, "MAX_REPEATED_INCLUDES", 500)
    includes = Includes(PLACE.path)
    for _ in range(allowed):
        include(includes, "a", size=size)
    with pytest.raises(SceneError, match=message):
        include(includes, "a", size=size)


def test_objects_are_limited():
    limits.check_object_count(limits.MAX_OBJECTS, PLACE)
    with pytest.raises(SceneError, match=r"pbrt:7: .*1,000,000"):
        limits.check_object_count(limits.MAX_OBJECTS + 1, PLACE)


def test_gzip_members_are_joined_and_a_zlib_stream_ends():
    members = gzip.compress(NOISE) + gzip.compress(b"") + gzip.compress(b"end") + bytes(9)
    assert Inflater().inflate(io.BytesIO(members)) == NOISE + b"end"
    assert Inflater().inflate(zlib.compress(NOISE) + gzip.compress(b"next")) == NOISE


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "cut short"),
        (gzip.compress(NOISE)[:-3], "cut short"),
        (gzip.compress(NOISE)[:-8] + bytes(8), "damaged"),
        (b"plain text", "damaged"),
    ],
    ids=["empty", "cut", "checksum", "plain"],
)
def test_bad_data_is_an_error(data, message):
    with pytest.raises(SceneError, match=message):
        Inflater().inflate(data)


def test_a_bomb_is_refused_near_its_start():
    bomb = io.BytesIO(gzip.compress(bytes(1 << 20)) * 4000)
    with pytest.raises(SceneError, match="64 MiB plus 200 times"):
        sum(map(len, Inflater().pieces(bomb)))
    assert bomb.tell() < 150_000


@pytest.mark.usefixtures("small_allowance")
def test_small_bombs_add_up():
    inflater = Inflater()
    bomb = zlib.compress(bytes(1 << 20))
    inflater.inflate(bomb)
    with pytest.raises(SceneError, match="inflates past"):
        inflater.inflate(bomb)


@pytest.mark.usefixtures("small_allowance")
def test_a_repetitive_scene_inflates_up_to_the_limit_on_size(monkeypatch):
    block = 'AttributeBegin\n  Translate {} 0 0\n  ObjectInstance "a tree"\nAttributeEnd\n'
    text = "".join(map(block.format, range(40_000))).encode() + b"0 1 0 " * 400_000
    stored = gzip.compress(text)
    assert len(text) > 40 * len(stored)
    assert Inflater().inflate(stored) == text
    monkeypatch.setattr(limits, "MAX_INFLATED_BYTES", 2 << 20)
    with pytest.raises(SceneError, match="limit of 2 MiB"):
        Inflater().inflate(stored)
