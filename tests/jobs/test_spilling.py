"""A Dask worker that is short of memory."""

import gc
import time

import numpy as np
import pytest

import sunlit
from sunlit.rendering.executors import cluster as cluster_module
from sunlit.rendering.executors import residents
from support.scenes import picture, still_life

SIZE = {"width": 24, "spp": 8}


def test_a_worker_that_spills_all_it_can_neither_writes_nor_reloads_its_scene(cluster):
    def spill(dask_worker):
        """What the worker does at 70% of its memory. Returns the bytes of the scene on disk."""
        while dask_worker.data.fast:
            assert dask_worker.data.evict() >= 0
        gc.collect()
        sizes = dask_worker.data.slow.data.weight_by_key
        return sum(size.disk for key, size in sizes.items() if key.startswith("WorkerScene"))

    def scenes():
        """For each that is alive, the mark on its executor."""
        gc.collect()
        found = [each for each in gc.get_objects() if type(each) is cluster_module.WorkerScene]
        if any(each._executor is None for each in found):
            return "not loaded"
        return [vars(each._executor).setdefault("mark", time.time()) for each in found]

    first = cluster.add_worker(memory="4GB")
    renderer = sunlit.Renderer(still_life(), cluster=cluster.client)
    renderer.render(**SIZE)
    [marks] = cluster.client.run(scenes).values()
    assert len(marks) == 1
    [written] = cluster.client.run(spill).values()
    assert 0 < written < 500
    renderer.render(**SIZE)
    assert [*cluster.client.run(scenes).values()] == [marks]

    # A spilled scene still reaches a newcomer whole.
    cluster.client.run(spill)
    [old] = cluster.client.nthreads()
    cluster.add_worker(memory="4GB")
    assert cluster.client.retire_workers([old])
    first.kill()
    expected = picture(still_life(), **SIZE)
    np.testing.assert_allclose(renderer.render(**SIZE).rgb, expected, rtol=1e-4)

    del renderer
    gc.collect()
    deadline = time.monotonic() + 30
    while any(cluster.client.run(scenes).values()):
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_a_worker_that_its_scene_fills_goes_on_and_unloads_only_an_older_one(cluster, monkeypatch):
    def overfill(dask_worker):
        residents.IDLE_SECONDS = 0.2
        dask_worker.memory_manager.memory_limit = 1 << 20

    def pause_threshold(dask_worker):
        return dask_worker.memory_manager.memory_pause_fraction

    def loaded():
        found = [x for x in residents._pinned.values() if type(x) is cluster_module.WorkerScene]
        return [
            each._executor and vars(each._executor).setdefault("mark", time.time())
            for each in found
        ]

    def ask(question):
        [answer] = cluster.client.run(question).values()
        return answer

    def until(question, answer):
        deadline = time.monotonic() + 30
        while ask(question) != answer:
            assert time.monotonic() < deadline
            time.sleep(0.1)

    monkeypatch.setattr(cluster_module, "PAUSED_SECONDS", 20)
    cluster.add_worker(memory="4GB")
    usual = ask(pause_threshold)
    older, newer = (sunlit.Renderer(still_life(), cluster=cluster.client) for _ in range(2))
    expected = older.render(**SIZE).rgb
    time.sleep(0.3)
    newer.render(**SIZE)
    _, mark = ask(loaded)
    ask(overfill)
    until(loaded, [None, mark])
    np.testing.assert_allclose(newer.render(**SIZE).rgb, expected, rtol=1e-4)
    assert ask(loaded) == [None, mark]
    np.testing.assert_allclose(older.render(**SIZE).rgb, expected, rtol=1e-4)

    del older, newer
    gc.collect()
    until(pause_threshold, usual)


def test_workers_too_small_for_their_work_are_an_error_and_no_hang(cluster, monkeypatch):
    def shrink(dask_worker):
        dask_worker.memory_manager.memory_limit = 1 << 20

    monkeypatch.setattr(cluster_module, "PAUSED_SECONDS", 0.2)
    monkeypatch.setattr(cluster_module, "_CENSUS_SECONDS", 0.1)
    cluster.add_worker(memory="4GB")
    cluster.client.run(shrink)
    while not cluster.client.run_on_scheduler(cluster_module._are_all_stuck):
        time.sleep(0.05)
    with pytest.raises(sunlit.DeviceError, match="out of memory"):
        sunlit.Renderer(still_life(), cluster=cluster.client).render(width=24, spp=1 << 16)
