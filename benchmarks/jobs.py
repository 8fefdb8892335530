"""The overhead of clusters and of batches.

python -m benchmarks.jobs [cluster] [batch]
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import distributed
import psutil

import sunlit
from benchmarks import scenes
from sunlit.rendering.film import Film
from tools.shapes import sphere, write_obj

SECONDS = 60
MODELS = 1000


def cluster() -> None:
    scene, tasks, add = scenes.load("studio"), [], Film.add
    options = {"threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
    local = sunlit.render(scene, device="cpu", threads=2, time_limit=SECONDS / 2).stats
    with (
        distributed.LocalCluster(n_workers=2, **options) as workers,
        workers.get_client() as client,
    ):
        renderer = sunlit.Renderer(scene, device="cpu", cluster=client)
        renderer.render(spp=4)
        process = psutil.Process()

        def note_and_add(film: Film, assignments, tallies) -> None:
            tasks.append((assignments.nbytes + tallies.nbytes, process.memory_info().rss))
            add(film, assignments, tallies)

        Film.add, start = note_and_add, time.process_time()
        remote = renderer.render(time_limit=SECONDS).stats
        spent = time.process_time() - start
    share = (remote.paths / remote.render_seconds) / (local.paths / local.render_seconds)
    print(f"two one-thread workers reach {share:.0%} of two local threads")
    print(
        f"{len(tasks)} tasks; client and scheduler spend {1e3 * spent / len(tasks):.1f} ms on each"
    )
    print(f"their MiB, by quarters: {[memory >> 20 for _, memory in tasks[:: len(tasks) // 4]]}")
    print(f"median payload {statistics.median(size for size, _ in tasks) / 1e3:.0f} kB")


def batch() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, memory = Path(name), {}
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
    for measurement in sys.argv[1:] or ["cluster", "batch"]:
        {"cluster": cluster, "batch": batch}[measurement]()
