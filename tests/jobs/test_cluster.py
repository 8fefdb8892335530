"""One frame on a real Dask cluster."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import sunlit
from sunlit import DeviceError
from sunlit.images.reading import read_image
from sunlit.rendering.checkpoints.file import read_checkpoint
from sunlit.rendering.executors import cluster as cluster_module
from support import outsiders
from support.commands import EXAMPLE, start, wait_for
from support.commands import sunlit as command
from support.scenes import assert_same_light, picture, still_life

SIZE = {"width": 80, "spp": 600}


@pytest.fixture(autouse=True)
def short_tasks(monkeypatch):
    monkeypatch.setattr(cluster_module, "TASK_SECONDS", 0.05)


def test_the_picture_is_the_local_one_though_workers_come_and_go(cluster):
    expected = picture(still_life(), **SIZE)
    workers = [cluster.add_worker(), cluster.add_worker()]
    renderer = sunlit.Renderer(still_life(), cluster=cluster.client)
    np.testing.assert_allclose(renderer.render(**SIZE).rgb, expected, rtol=1e-4)
    assert all(
        cluster.client.run(lambda dask_worker: dask_worker.state.executed_count > 5).values()
    )

    def kill_all_and_add_one(progress):
        if progress.fraction > 0.3 and workers:
            while workers:
                workers.pop().kill()
            cluster.add_worker(wait=False)

    result = renderer.render(**SIZE, progress=kill_all_and_add_one)
    assert not workers
    assert result.stats.spp == 600
    assert result.stats.device.startswith("cpu")
    np.testing.assert_allclose(result.rgb, expected, rtol=1e-4)


def test_mixed_devices_agree_and_need_no_shared_files(cluster):
    shutil.copytree(Path(__file__).parent / "fixtures", "here")
    cluster.add_worker()
    cluster.add_worker(SUNLIT_DEVICE="opencl")
    arguments = ["render", "here/scene.xml", "-w", 64, "--spp", 512, "--passes", "depth"]
    command(*arguments, "-o", "far.exr", "--cluster", cluster.address)
    command(*arguments, "-o", "near.exr", "--device", "cpu")
    assert_same_light(read_image(Path("far.exr")), read_image(Path("near.exr")), tolerance=1e-3)


def test_another_version_is_refused(cluster, tmp_path_factory):
    other = tmp_path_factory.mktemp("other")
    shutil.copytree(Path(sunlit.__file__).parent, other / "sunlit")
    (other / "sunlit/feature.py").write_text("NEW = True")
    cluster.add_worker(PYTHONPATH=str(other))
    with pytest.raises(DeviceError, match=r"it has Sunlit version .* but the client has"):
        sunlit.render(still_life(), cluster=cluster.address)


def test_losing_the_scheduler_ends_the_render_with_a_checkpoint(cluster):
    cluster.add_worker()

    def kill_the_scheduler(progress):
        if progress.paths:
            cluster.scheduler.kill()

    with pytest.raises(DeviceError, match="the cluster failed"):
        sunlit.render(
            still_life(),
            cluster=cluster.address,
            spp=10**6,
            checkpoint="a.ckpt",
            progress=kill_the_scheduler,
        )
    assert read_checkpoint(Path("a.ckpt")).film.counts.any()


def test_an_unreachable_scheduler_is_a_clear_error(monkeypatch):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 0.5)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(DeviceError, match="cannot reach a Dask scheduler at 127"):
            sunlit.render(still_life(), cluster=f"127.0.0.1:{reserved.getsockname()[1]}")


@pytest.mark.skipif(os.name == "nt", reason="it needs POSIX signals")
def test_ctrl_c_works_though_the_scheduler_is_silent(cluster):
    cluster.add_worker()
    with start(
        "render", EXAMPLE, "a.exr", 10**6, "-w", 64, "--cluster", cluster.address
    ) as process:
        wait_for(process, "left")
        cluster.scheduler.send_signal(signal.SIGSTOP)
        time.sleep(2.5)
        process.send_signal(signal.SIGINT)
        try:
            assert process.wait(30) == 130
        finally:
            process.kill()
            cluster.scheduler.send_signal(signal.SIGCONT)
    assert read_image(Path("a.exr")).any()


def test_a_material_that_a_script_defines_reaches_the_workers(cluster):
    cluster.add_worker()
    render = """
import os, sunlit
os.remove(__file__)
scene = sunlit.Scene(sunlit.Sphere(material=Sequins(0.2, 0.5)), environment=sunlit.Environment(1))
print(sunlit.render(scene, width=4, fov=1, look_from=(0, 0, 5), cluster={!r}).rgb.mean())
"""
    source = Path(outsiders.__file__).read_text()
    Path("script.py").write_text(source + render.format(cluster.address))
    output = subprocess.run([sys.executable, "script.py"], capture_output=True, check=True).stdout
    assert float(output) == pytest.approx(0.5 + 0.5 * 0.2, abs=0.01)
