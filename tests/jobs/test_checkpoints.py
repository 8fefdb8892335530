import contextlib
import json
import os
import shutil
import signal
import time
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sunlit
from sunlit import SceneError
from sunlit.images.reading import read_image
from sunlit.rendering.checkpoints import looks
from sunlit.rendering.checkpoints.file import read_checkpoint
from support.commands import start, wait_for
from support.commands import sunlit as command
from support.scenes import picture, still_life

FIXTURES = Path(__file__).parent / "fixtures"
CHECKPOINT = Path("a.ckpt")
RENDER = ["render", "here/scene.xml", "-o", "a.exr", "--device", "cpu", "--checkpoint", CHECKPOINT]

needs_signals = pytest.mark.skipif(os.name == "nt", reason="it needs POSIX signals and limits")


@pytest.fixture(autouse=True)
def scene_files(in_an_empty_folder):
    shutil.copytree(FIXTURES, "here")


def unbroken(**settings):
    return picture(sunlit.load("here/scene.xml"), **settings)


def test_a_higher_count_continues_and_stats_count_this_run():
    for spp, paths in (5, 5), (40, 35), (40, 0), (8, 0):
        command(
            *RENDER,
            "--spp",
            spp,
            "--stats",
            "s.json",
            "--exposure",
            spp % 3,
            "--threads",
            1 + spp % 2,
        )
        assert json.loads(Path("s.json").read_text())["paths"] == paths * 192
    np.testing.assert_allclose(read_image(Path("a.exr")), unbroken(spp=40), rtol=1e-5)


def saved_samples():
    return read_checkpoint(CHECKPOINT).film.counts.max() if CHECKPOINT.exists() else 0


@needs_signals
def test_twenty_kills_change_nothing():
    arguments = [*RENDER, "-w", 96, "--checkpoint-every", 0.01, "--threads", 1, "--spp"]
    counts = []
    for kill, delay in enumerate(np.random.default_rng(0).uniform(0, 0.3, 20)):
        with start(*arguments, 1_000_000) as process:
            wait_for(process, "Rendering")
            # On a busy machine, the delays alone may all be too short for any progress.
            while kill % 5 == 4 and saved_samples() == counts[-1]:
                time.sleep(0.05)
            time.sleep(delay)
            process.kill()
        counts.append(saved_samples())
    assert counts == sorted(counts)
    assert len(set(counts)) > 3
    command(*arguments, spp := counts[-1] + 7)
    np.testing.assert_allclose(read_image(Path("a.exr")), unbroken(spp=spp, width=96), rtol=1e-4)
    assert not [*Path().glob(".sunlit-*.ckpt")]


@needs_signals
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_saves_the_checkpoint(number):
    with start(*RENDER, "--spp", 10_000_000) as process:
        wait_for(process, "left")
        process.send_signal(number)
        process.stderr.read()
    assert process.returncode == 130
    np.testing.assert_array_equal(read_checkpoint(CHECKPOINT).film.rgb(), read_image(Path("a.exr")))


def test_an_exception_saves_the_checkpoint_and_previews_come_on_the_way():
    previews = []

    def fail(progress):
        if len(previews) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sunlit.render(
            still_life(),
            device="cpu",
            spp=10**6,
            checkpoint=CHECKPOINT,
            checkpoint_every=0.05,
            preview=previews.append,
            progress=fail,
        )
    assert previews[0].stats.spp <= previews[1].stats.spp == read_checkpoint(CHECKPOINT).film.spp()


def edit(name, old, new):
    path = Path("here", name)
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda: ["--seed", 1], "its seed is 0, not 1"),
        (lambda: ["-w", 32], "its width is 16, not 32"),
        (lambda: ["--max-depth", 2], "its max depth is None, not 2"),
        (lambda: ["--filter", "box"], "the camera and filter differ"),
        (lambda: ["--env", "1,1,1"], "the lights and environment differ"),
        (lambda: edit("scene.xml", 'value="4"/></light>', 'value="5"/></light>'), "the objects"),
        (lambda: edit("square.obj", "v 1 1 0", "v 1 1.0000001 0"), "the objects"),
        (
            lambda: sunlit.render(still_life(), spp=1, device="cpu").save("here/tiles.png"),
            "textures differ",
        ),
    ],
)
def test_a_checkpoint_of_another_render_is_refused_and_kept(change, cause):
    command(*RENDER, "--spp", 2)
    before = CHECKPOINT.read_bytes()
    assert cause in command(*RENDER, *(change() or []), status=2).stderr
    assert CHECKPOINT.read_bytes() == before


def test_comments_names_and_places_do_not_count_as_changes():
    command(*RENDER, "--spp", 2)
    edit("scene.xml", "<scene>", "<scene>\n<!-- note -->")
    edit("scene.xml", "square.obj", "renamed.obj")
    Path("here/square.obj").rename("here/renamed.obj")
    Path("here").rename("there")
    command(
        "render", "there/scene.xml", *RENDER[2:], "--spp", 3, "--view", "aces", "--passes", "id"
    )
    assert read_checkpoint(CHECKPOINT).film.spp() == 3


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-9], lambda data: data[:2000] + b"?" + data[2001:]],
)
def test_a_damaged_checkpoint_is_refused_and_kept(damage):
    CHECKPOINT.write_bytes(damaged := damage((FIXTURES / "version1.ckpt").read_bytes()))
    assert "a.ckpt: not a checkpoint, or a damaged one" in command(*RENDER, status=2).stderr
    assert CHECKPOINT.read_bytes() == damaged


@given(st.data())
def test_no_damage_goes_unnoticed(data):
    stored = bytearray((FIXTURES / "version1.ckpt").read_bytes())
    place = data.draw(st.integers(0, 700) | st.integers(-400, -1) | st.integers(0, len(stored) - 1))
    stored[place] ^= data.draw(st.integers(1, 255))
    CHECKPOINT.write_bytes(stored)
    with contextlib.suppress(SceneError):
        found = read_checkpoint(CHECKPOINT)
        whole = read_checkpoint(FIXTURES / "version1.ckpt")
        assert found.identity == whole.identity
        np.testing.assert_array_equal(found.film.rgb(), whole.film.rgb())


def test_a_checkpoint_of_a_later_format_says_so():
    with zipfile.ZipFile(CHECKPOINT, "w") as archive:
        archive.writestr("header.json", '{"format": "sunlit checkpoint", "version": 99}')
    assert "format version 99" in command(*RENDER, status=2).stderr


@needs_signals
def test_the_last_good_checkpoint_survives_a_full_disk():
    import resource

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000))

    command(*RENDER, "--spp", 2)
    before = CHECKPOINT.read_bytes()
    with start(*RENDER, "--spp", 4, preexec_fn=limit_file_size) as process:
        assert "the last good checkpoint is kept" in process.stderr.read()
    assert process.returncode == 1
    assert CHECKPOINT.read_bytes() == before
    np.testing.assert_allclose(read_image(Path("a.exr")), unbroken(spp=4), rtol=1e-5)


def test_merging_weighs_by_sample_counts_and_refuses_equal_seeds():
    for seed, spp in (1, 2), (2, 6):
        command(*RENDER[:-1], f"{seed}.ckpt", "--seed", seed, "--spp", spp)
    assert "8 spp" in command("merge", "1.ckpt", "2.ckpt", "-o", "m.exr", "-o", "m.ckpt").stderr
    expected = 0.25 * unbroken(seed=1, spp=2) + 0.75 * unbroken(seed=2, spp=6)
    np.testing.assert_allclose(read_image(Path("m.exr")), expected, rtol=1e-5)
    assert (
        "both have seed 2" in command("merge", "m.ckpt", "2.ckpt", "-o", "n.exr", status=2).stderr
    )
    command(*RENDER, "-w", 8, "--spp", 1)
    assert (
        "its width is 8" in command("merge", "1.ckpt", CHECKPOINT, "-o", "n.exr", status=2).stderr
    )


def test_a_version_1_checkpoint_opens_whole_and_resumes():
    shutil.copy(FIXTURES / "version1.ckpt", CHECKPOINT)
    film = read_checkpoint(CHECKPOINT).film
    assert (film.width, film.height, film.spp()) == (16, 12, 64)
    np.testing.assert_allclose(
        film.rgb().mean(axis=(0, 1)), (0.225251, 0.297172, 0.390944), rtol=1e-5
    )
    command(*RENDER, "--spp", 1024, "--stats", "s.json")
    assert json.loads(Path("s.json").read_text())["paths"] == 960 * 192
    np.testing.assert_allclose(read_image(Path("a.exr")), unbroken(spp=1024), rtol=0.05)


def test_a_version_2_checkpoint_resumes():
    shutil.copy(FIXTURES / "version2.ckpt", CHECKPOINT)
    command(*RENDER, "--seed", 7, "--spp", 20, "--stats", "s.json")
    assert json.loads(Path("s.json").read_text())["paths"] == 4 * 192


@pytest.mark.parametrize(("name", "seed"), [("version1.ckpt", 0), ("version2.ckpt", 7)])
def test_older_checkpoints_resume_under_plain_path_mis_too(name, seed):
    shutil.copy(FIXTURES / name, CHECKPOINT)
    command(*RENDER, "--seed", seed, "--spp", 65, "--integrator", "path_mis")
    assert read_checkpoint(CHECKPOINT).identity.look == looks.LOOK


def with_header(source, target, **entries):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            data = old.read(name)
            new.writestr(name, json.dumps(json.loads(data) | entries) if "." in name else data)


def test_version_1_checkpoints_merge_with_each_other_and_with_new_ones():
    with_header("here/version1.ckpt", "other.ckpt", seeds=[1])
    command("merge", "here/version1.ckpt", "other.ckpt", "-o", "old.ckpt")
    for pair in ("old.ckpt", "here/version2.ckpt"), ("here/version2.ckpt", "old.ckpt"):
        assert "144 spp" in command("merge", *pair, "-o", "all.ckpt").stderr
        identity = read_checkpoint(Path("here/version2.ckpt")).identity
        assert read_checkpoint(Path("all.ckpt")).identity == identity


def test_a_checkpoint_of_another_look_serves_only_if_its_picture_is_the_same(monkeypatch):
    resumed = [*RENDER, "--seed", 7, "--spp", 16]
    later = {"look": looks.LOOK + 1}
    with_header("here/version2.ckpt", CHECKPOINT, **later)
    command(*resumed)
    with_header("here/version2.ckpt", CHECKPOINT, **later, changes=[later | {"what": "Kiss"}])
    assert "changed Kiss" in command(*resumed, status=2).stderr
    refusal = command("merge", "here/version1.ckpt", CHECKPOINT, "-o", "m.exr", status=2)
    assert "changed Kiss" in refusal.stderr

    monkeypatch.setitem(looks.CHANGES, looks.Change(2, "everything"), lambda _: True)
    shutil.copy("here/version1.ckpt", CHECKPOINT)
    assert "look 2 changed everything" in command(*RENDER, status=2).stderr
    assert CHECKPOINT.read_bytes() == Path("here/version1.ckpt").read_bytes()
