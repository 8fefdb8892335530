"""With photons too, one seed gives one picture, however the work is shared or broken off."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sunlit
from sunlit.rendering.checkpoints.file import read_checkpoint
from sunlit.rendering.executors import cluster as cluster_module
from sunlit.rendering.photons import plan
from sunlit.rendering.rounds import round_of
from support.scenes import picture
from tools.glassware import ball_under_a_lamp

SCENE = replace(ball_under_a_lamp(), lights=[sunlit.PointLight((1, 3, 0), 5)])
SIZE = {"width": 96, "spp": 70}


@given(st.integers(0, 2**24), st.integers(0, 20), st.integers(0, 20))
def test_rounds_tile_the_samples_and_short_ones_divide_long_ones(sample, bits, fewer):
    samples = round_of(sample, 1 << bits)
    assert sample in samples
    assert len(samples) <= 1 << bits
    assert round_of(samples.start, 1 << bits) == round_of(samples.stop - 1, 1 << bits) == samples
    shorter = round_of(sample, 1 << min(bits, fewer))
    assert samples.start <= shorter.start < shorter.stop <= samples.stop


def test_any_number_of_threads_gives_the_same_bits():
    one, five = (picture(SCENE, threads=threads, **SIZE) for threads in (1, 5))
    np.testing.assert_array_equal(one, five)
    assert not np.array_equal(one, picture(SCENE, seed=1, **SIZE))


def test_a_render_resumes_from_the_middle_of_a_round(device):
    expected = picture(SCENE, device, **SIZE)
    sunlit.render(SCENE, device=device, checkpoint="a.ckpt", width=96, spp=21)
    sunlit.render(
        SCENE, device=device, checkpoint="a.ckpt", progress=lambda now: now.fraction > 0.35, **SIZE
    )
    assert read_checkpoint(Path("a.ckpt")).film.counts.min() < SIZE["spp"]
    np.testing.assert_allclose(picture(SCENE, device, checkpoint="a.ckpt", **SIZE), expected, 1e-4)


def test_workers_give_the_local_picture_though_one_is_lost(cluster, monkeypatch):
    monkeypatch.setattr(cluster_module, "TASK_SECONDS", 0.05)
    size = SIZE | {"spp": 700}
    workers = [cluster.add_worker(), cluster.add_worker()]

    def kill_one(progress):
        if progress.fraction > 0.1 and len(workers) == 2:
            workers.pop().kill()

    result = sunlit.render(SCENE, cluster=cluster.client, progress=kill_one, **size)
    assert len(workers) == 1
    np.testing.assert_allclose(result.rgb, picture(SCENE, **size), rtol=1e-4)


@pytest.mark.parametrize("pixels", [plan.FEWEST_PIXELS, 300 * 200, 3840 * 2160, 2**28])
@pytest.mark.parametrize("share", [1 / 64, 0.4])
def test_a_round_s_photons_are_bounded_and_their_radius_shrinks(pixels, share):
    learned = plan.Plan(None, np.ones(1), share, share / 10, pixels, None)
    rounds = [round_of(sample, learned.longest_round) for sample in (64, 4096, 2**20)]
    assert all(learned.bits(each) <= 21 for each in rounds)
    first, second, third = map(learned.radius, rounds)
    assert first > 2 * second > 4 * third


@pytest.mark.parametrize(("crowding", "pixels"), [(0.001, 4), (0.09, 3), (0.2, 2), (1, 2)])
def test_photons_blur_less_where_they_crowd(crowding, pixels):
    learned = plan.Plan(None, np.ones(1), 1, crowding, 500 * 500, None)
    assert 500 * learned.radius(range(80, 81)) == pytest.approx(pixels / 3, rel=0.01)
