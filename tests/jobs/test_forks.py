"""Workers that are forked from a process which has already rendered."""

import subprocess
import sys

import numpy as np
import pytest

from sunlit.rendering.checkpoints.file import read_checkpoint
from support.commands import EXAMPLE

PROGRAM = f"""
import multiprocessing, os, sunlit

scene = sunlit.load({str(EXAMPLE)!r})

def job(name, device):
    try:
        result = sunlit.render(scene, device=device, width=16, spp=2, checkpoint=name + ".ckpt")
    except sunlit.DeviceError as error:
        return str(error)
    result.save(name + ".exr")
    return result.stats.device

job("parent", "cpu")
from sunlit.devices import open_device
open_device("opencl", None)
os.environ["SUNLIT_DEVICE"] = "opencl"
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(*pool.starmap(job, [(name, name) for name in ("cpu", "auto", "opencl")]), sep="\\n")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it needs fork")
def test_forked_workers_render_on_the_cpu_and_do_not_wait_for_opencl(tmp_path):
    ended = subprocess.run(
        [sys.executable, "-c", PROGRAM], check=True, timeout=200, capture_output=True, text=True
    )
    on_cpu, on_auto, on_opencl = ended.stdout.splitlines()
    assert on_cpu == on_auto
    assert "does not work in a fork" in on_opencl
    parent = read_checkpoint(tmp_path / "parent.ckpt")
    for name in "cpu", "auto":
        child = read_checkpoint(tmp_path / f"{name}.ckpt")
        assert child.identity == parent.identity
        np.testing.assert_allclose(child.film.rgb(), parent.film.rgb(), rtol=1e-6)
