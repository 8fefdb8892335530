"""Native parsers in a child process."""

import os
import pickle
import queue
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from sunlit.errors import SceneError, SceneWarning
from sunlit.files.provenance import Search, file_digest, tracking
from sunlit.files.sources import files_read
from sunlit.formats import isolation
from sunlit.formats.isolation import Isolated, isolated
from support.native_parsers import parse

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="Linux alone enforces this")


def model(tmp_path, order):
    path = tmp_path / "model.bin"
    path.write_text(order)
    return path


@pytest.mark.parametrize(
    ("order", "cause"),
    [
        ("segfault", "(crashed|access violation)"),
        ("abort", "crashed"),
        ("exit", "crashed"),
        ("throw", "bad chunk"),
        ("refuse", "line 3 is wrong"),
        pytest.param("eat", "out of memory", marks=on_linux),
    ],
)
def test_a_failure_is_an_error_that_names_the_file(tmp_path, capfd, order, cause):
    path = model(tmp_path, order)
    with files_read() as read, pytest.raises(SceneError, match=f"model.bin: .*{cause}"):
        isolated(path, parse, path)
    assert read == {path}
    assert capfd.readouterr() == ("", "")


def test_the_parent_limits_memory_where_the_kernel_does_not(tmp_path, monkeypatch):
    monkeypatch.setattr(isolation, "KERNEL_GUARDS", False)
    monkeypatch.setattr(isolation, "MEMORY", 1 << 30)
    monkeypatch.setattr(isolation, "_spares", queue.SimpleQueue())
    path = model(tmp_path, "fine")
    assert isolated(path, parse, path)[0] == "fine"
    with pytest.raises(SceneError, match="out of memory"):
        isolated(path, parse, model(tmp_path, "nibble"))


def test_a_crash_leaves_no_scratch_folder(tmp_path):
    path = model(tmp_path, "litter")
    with pytest.raises(SceneError, match="crashed"):
        isolated(path, parse, path)
    folder = Path(path.read_text())
    assert folder.is_absolute()
    assert not folder.exists()


def test_a_parser_that_hangs_is_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr(isolation, "SECONDS", 0.3)
    path = model(tmp_path, "hang")
    with pytest.raises(SceneError, match="had not finished"):
        isolated(path, parse, path)


def test_warnings_and_records_come_back(tmp_path):
    path = model(tmp_path, "warn")
    with tracking() as record, pytest.warns(SceneWarning, match="a caveat"):
        isolated(path, parse, path)
    assert record.digests == {path: file_digest(path)}
    assert record.searches == {Search(tmp_path, "wood.png", False): []}


def test_one_child_serves_file_after_file_from_the_current_folder(tmp_path, monkeypatch):
    path = model(tmp_path, "fine")
    first = isolated(path, parse, path)
    monkeypatch.chdir(tmp_path)
    assert isolated(path, parse, path.relative_to(tmp_path)) == first
    assert first[1] != os.getpid()


def test_a_subject_is_kept_between_calls_and_made_anew_for_a_copy(tmp_path):
    kept = Isolated(tmp_path, list, "ab")
    kept.call(list.append, "c")
    assert kept.call(len) == 3
    assert pickle.loads(pickle.dumps(kept)).call(len) == 2


@pytest.mark.parametrize(
    ("order", "kernel_guards"), [pytest.param("hang", True, marks=on_linux), ("doze", False)]
)
def test_a_busy_child_ends_with_a_script_that_is_killed(tmp_path, order, kernel_guards):
    path = model(tmp_path, order)
    script = tmp_path / "script.py"
    script.write_text(
        f"import sys, pathlib; sys.path[:] = {sys.path}\n"
        f"from sunlit.formats import isolation; isolation.KERNEL_GUARDS = {kernel_guards}\n"
        "from sunlit.formats.isolation import isolated; from support.native_parsers import parse\n"
        "path = pathlib.Path(sys.argv[1]); isolated(path, parse, path)"
    )
    note = path.with_suffix(".pid")
    with subprocess.Popen([sys.executable, script, path]) as parent:
        while not (note.exists() and note.read_text()):
            assert parent.poll() is None
            time.sleep(0.02)
        child = psutil.Process(int(note.read_text()))
        parent.kill()
    deadline = time.monotonic() + 10
    with pytest.raises(psutil.NoSuchProcess):  # noqa: PT012
        while child.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.02)
        raise psutil.NoSuchProcess(child.pid)
