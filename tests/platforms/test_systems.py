"""What differs on Windows, macOS and Linux on arm64, played out on any system."""

import importlib.util
import os
import platform
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest
from packaging.requirements import Requirement

from sunlit import extras
from sunlit.errors import SceneError
from sunlit.files import atomic
from sunlit.files.destinations import check_destination
from sunlit.images import tiled_copies
from sunlit.jobs.batch.listing import read_listing
from sunlit.processes import describe_exit


def test_a_folder_that_refuses_files_but_claims_to_take_them_is_tried_once(tmp_path, monkeypatch):
    """On Windows `os.access` ignores a folder's permissions, and `tempfile` believes it."""
    attempts = []

    def refuse(*arguments, **_):
        attempts.append(arguments)
        raise PermissionError(13, "Access is denied")

    with monkeypatch.context() as patch:
        patch.setattr(os, "open", refuse)
        patch.setattr("tempfile._os", WindowsOs())
        patch.setattr("tempfile.TMP_MAX", 100)
        with pytest.raises(SceneError, match="Access is denied"):
            check_destination(tmp_path / "a.png")
        with pytest.raises(PermissionError), atomic.scratch_file(tmp_path):
            pass
    assert len(attempts) == 2


class WindowsOs:
    name = "nt"

    def __getattr__(self, name):
        return getattr(os, name)


@pytest.mark.parametrize("refusals", [3, 10**9])
def test_a_file_that_is_open_elsewhere_is_waited_for_a_while(tmp_path, monkeypatch, refusals):
    answers = iter(range(refusals))
    replace = Path.replace

    def refuse_at_first(draft, target):
        if next(answers, None) is not None:
            raise PermissionError(13, "Access is denied")
        replace(draft, target)

    monkeypatch.setattr(atomic, "PATIENCE_SECONDS", 60 if refusals == 3 else 0.1)
    monkeypatch.setattr(Path, "replace", refuse_at_first)
    (file := tmp_path / "a.txt").write_bytes(b"old")
    try:
        with atomic.replacing(file) as draft:
            draft.write_bytes(b"new")
    except PermissionError:
        assert file.read_bytes() == b"old"
    assert (file.read_bytes() == b"new") == (refusals == 3)
    assert [*tmp_path.iterdir()] == [file]


def test_a_tiled_copy_that_another_process_wrote_first_and_holds_open_serves(tmp_path, monkeypatch):
    def refuse(draft, target):
        raise PermissionError(13, "Access is denied")

    levels = [np.zeros((1, 1, 3), np.uint8)]
    tiled_copies.write(copy := tmp_path / "a.tx", levels)
    monkeypatch.setattr(atomic, "_replace", refuse)
    tiled_copies.write(copy, levels)
    assert [*tmp_path.iterdir()] == [copy]
    with pytest.raises(SceneError, match="Access is denied"):
        tiled_copies.write(tmp_path / "b.tx", levels)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_a_list_may_come_from_any_shell(encoding):
    content = "a b.glb\r\n\r\nstühle/椅子.obj\n".encode(encoding)
    assert read_listing(content) == [Path("a b.glb"), Path("stühle/椅子.obj")]


@pytest.mark.parametrize("content", [b"a.glb\0b.glb\0", "a.glb".encode("utf-16")[:-1]])
def test_a_list_that_is_no_text_is_an_error(content):
    with pytest.raises(SceneError, match="one input on each line"):
        read_listing(content)


def test_a_fault_on_windows_is_named():
    assert describe_exit(0xC0000005) == describe_exit(0xC0000005 - 2**32) == "Access violation"
    assert describe_exit(3) == "exit status 3"
    assert describe_exit(-1000) == "exit status -1000"


@pytest.mark.parametrize(
    ("machine", "message"),
    [("aarch64", "pyoidn, which has no wheel for Linux on arm64"), ("x86_64", "pip install")],
)
def test_an_extra_that_cannot_exist_is_not_recommended(monkeypatch, machine, message):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "linux")
        patch.setattr(platform, "machine", lambda: machine)
        patch.setattr(importlib.util, "find_spec", lambda _: None)
        with pytest.raises(SceneError, match=message):
            extras.require_extra("denoise", "denoising", "pyoidn")


def test_the_messages_know_what_the_extras_leave_out():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))
    groups = project["project"]["optional-dependencies"]
    wanted = [Requirement(line) for name in groups.keys() - {"test"} for line in groups[name]]
    arm = {"sys_platform": "linux", "platform_machine": "aarch64"}
    left_out = {each.name for each in wanted if each.marker and not each.marker.evaluate(arm)}
    assert {name.replace("-", "_") for name in left_out} == {*extras.NOT_ON_ARM_LINUX}
