import pytest

from sunlit.compiler import cache


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SUNLIT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_each_key_is_built_once():
    assert cache.cached(["a"], lambda: b"first") == b"first"
    assert cache.cached(["a"], lambda: b"second") == b"first"
    assert cache.cached(["b"], lambda: b"third") == b"third"


def test_a_damaged_entry_is_rebuilt(folder):
    cache.cached(["a"], lambda: b"first")
    [entry] = folder.iterdir()
    entry.write_bytes(entry.read_bytes()[:-1])
    assert cache.cached(["a"], lambda: b"second") == b"second"


def test_a_cache_that_cannot_be_written_is_done_without(folder):
    folder.write_text("a file is in the way")
    assert cache.cached(["a"], lambda: b"built") == b"built"
