"""The overhead of clusters and of batches.

python -m benchmarks.jobs [cluster] [tasks] [batch]
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import distributed
import psutil

import sunlit
from benchmarks import scenes
from sunlit.compiler.types import dtype_of
from sunlit.kernels.work import Assignment, Tally
from sunlit.rendering.film import Film
from tools.shapes import sphere, write_obj

ROUNDS = 2
TASKS = 6000
MODELS = 1000


@contextmanager
def two_workers(scene: str) -> Iterator[sunlit.Renderer]:
    """The scheduler runs in this process."""
    options = {"threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
    with (
        distributed.LocalCluster(n_workers=2, **options) as workers,
        workers.get_client() as client,
    ):
        renderer = sunlit.Renderer(scenes.load(scene), device="cpu", cluster=client)
        renderer.render(spp=4)
        yield renderer


def cluster() -> None:
    """On a scene that learns. The two take turns."""
    local = sunlit.Renderer(scenes.load("dining-room"), device="cpu", threads=2)
    with two_workers("dining-room") as remote:
        remote.render(spp=40)  # The workers compile.
        rounds = [
            [each.render(spp=1024).stats.render_seconds for each in (local, remote)]
            for _ in range(ROUNDS)
        ]
    share = statistics.median(here / there for here, there in rounds)
    print(f"two one-thread workers reach {share:.0%} of two local threads")


def tasks() -> None:
    """Tiny tasks, so that their overhead is all that is measured."""
    memory = []
    add = Film.add
    process = psutil.Process()

    def note_and_add(film: Film, assignments, tallies) -> None:
        memory.append(process.memory_info().rss >> 20)
        add(film, assignments, tallies)

    with (
        two_workers("studio") as renderer,
        patch("sunlit.rendering.executors.cluster.TASK_SECONDS", 1e-4),
    ):
        with patch.object(Film, "add", note_and_add):
            start = time.process_time()
            renderer.render(spp=10**6, progress=lambda _: len(memory) > TASKS)
        each = (time.process_time() - start) / len(memory)
    print(f"client and scheduler spend {1e3 * each:.1f} ms on a task")
    print(f"their MiB, after each 1,000 tasks: {memory[1000::1000]}")
    print(f"bytes a pixel: {dtype_of(Assignment).itemsize} out, {dtype_of(Tally).itemsize} back")


def batch() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        memory = {}
        for index in range(MODELS):
            write_obj(folder / f"{index}.obj", sphere(6 + index % 20))
        report = folder / "out/report.jsonl"
        command = ["batch", folder, "-o", report.parent, "-w", "64", "--spp", "1", "--jobs", "1"]
        start = time.perf_counter()
        with subprocess.Popen(
            [sys.executable, "-m", "sunlit", *command], stderr=subprocess.DEVNULL
        ) as run:
            parent = psutil.Process(run.pid)
            while run.poll() is None:
                done = len(report.read_bytes().splitlines()) if report.exists() else 0
                if done < MODELS - 20:
                    family = [parent, *parent.children()]
                    memory[done // 100 * 100] = sum(each.memory_info().rss for each in family) >> 20
                time.sleep(0.2)
        each = (time.perf_counter() - start) / MODELS
        assert [json.loads(line)["status"] for line in report.open()] == ["done"] * MODELS
    print(
        f"{MODELS} small models: {each:.3f} s each, in all; MiB by hundreds: {[*memory.values()]}"
    )


if __name__ == "__main__":
    for measurement in sys.argv[1:] or ["cluster", "tasks", "batch"]:
        {"cluster": cluster, "tasks": tasks, "batch": batch}[measurement]()
