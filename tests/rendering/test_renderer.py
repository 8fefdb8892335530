"""The Python interface, and what a picture may and may not depend on."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

import sunlit
from sunlit import Kiss, SceneError
from sunlit.compiler import native
from sunlit.rendering.executors import local
from sunlit.rendering.learning import terms
from support.scenes import picture, still_life


def test_threads_and_task_sizes_do_not_change_the_picture(monkeypatch):
    one = picture(still_life(), threads=1, spp=40)
    np.testing.assert_array_equal(picture(still_life(), threads=2, spp=40), one)
    monkeypatch.setattr(local, "TASK_SECONDS", 1e-4)
    np.testing.assert_array_equal(picture(still_life(), threads=3, spp=40), one)


def test_another_seed_gives_other_noise(device):
    a, b = (picture(still_life(), device, seed=seed, spp=2) for seed in (0, 1))
    assert np.mean(a[a > 0] == b[a > 0]) < 0.02


def test_the_result_and_its_figures(device):
    result = sunlit.render(still_life(), device=device, width=20, spp=5)
    assert (result.rgb.shape, result.rgb.dtype) == ((15, 20, 3), np.float32)
    assert result.stats.device.startswith(device)
    assert (result.stats.spp, result.stats.paths) == (5, 1500)
    assert result.stats.rays > result.stats.paths


def test_other_values_compile_nothing():
    picture(still_life(), spp=1)
    compiled = len(native._loaded)
    picture(still_life(Kiss(0.1, metallic=1)), spp=3, width=9, filter="tent")
    assert len(native._loaded) == compiled


def test_a_time_limit_still_samples_every_pixel():
    result = sunlit.render(still_life(), device="cpu", width=200, time_limit=1e-9)
    assert 1 <= result.stats.spp < 4


def test_a_time_limit_alone_goes_past_the_scenes_count():
    assert sunlit.render(still_life(spp=1), device="cpu", time_limit=0.5).stats.spp > 1


def test_progress_rises_to_one_and_can_stop_the_render():
    fractions = []
    sunlit.render(still_life(), device="cpu", progress=lambda p: fractions.append(p.fraction))
    assert fractions == sorted(fractions)
    assert fractions[-1] == 1
    stopped = sunlit.render(still_life(spp=10**6), device="cpu", progress=lambda _: True)
    assert stopped.stats.spp < 1000


def test_memory_does_not_grow_with_the_sample_count_once_learning_is_over(monkeypatch):
    monkeypatch.setattr(terms, "_FEWEST_PATHS", 1)
    monkeypatch.setattr(terms, "_MOST_PATHS", 1)
    renderer = sunlit.Renderer(still_life(), device="cpu", threads=1)
    peaks = []
    for spp in (1, 64, 1024):
        tracemalloc.start()
        renderer.render(spp=spp)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1]


def test_no_kernel_reads_outside_its_buffers(monkeypatch):
    expected = picture(still_life(), spp=4)
    monkeypatch.setenv("SUNLIT_DEBUG", "1")
    np.testing.assert_array_equal(picture(still_life(), spp=4), expected)


@pytest.mark.parametrize(
    "setting",
    [
        {"spp": 0},
        {"spp": 1.5},
        {"width": -1},
        {"width": 60_000},
        {"seed": -1},
        {"filter": "blackman"},
        {"integrator": "bdpt"},
        {"device": "tpu"},
        {"threads": 0},
        {"time_limit": float("nan")},
    ],
    ids=str,
)
def test_a_bad_setting_is_a_scene_error(setting):
    with pytest.raises(SceneError, match="must be"):
        sunlit.render(still_life(), **setting)


def test_a_mesh_keeps_its_own_copy_of_the_arrays():
    positions = np.eye(3)
    mesh = replace(still_life().objects[0], positions=positions, triangles=[[0, 1, 2]], uvs=None)
    positions[:] = 0
    assert mesh.positions.any()
