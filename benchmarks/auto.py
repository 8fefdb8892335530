"""How much later than `--device cpu` the device `auto` ends, with GPUs that are of no use.

    python -m benchmarks.auto [--scene FILE] [--seconds 15] [--repeats 1] [CASE ...]

Each render is a new process that has no verdicts, and is timed from its start to its end. The fake
GPUs run on the CPU too, so the ratio includes all that they take from it. It needs an idle
machine, and takes under four minutes.

A processor's speed drifts by some percent from run to run. "At one speed" is the same ratio with
each time divided by the CPU time of the render's own process, which cancels that. It still shows
all waiting, but not work that the process itself adds.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

import sunlit
from sunlit.rendering.executors.auto import vetting
from sunlit.rendering.executors.auto.verdicts import Verdicts

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "tests"))

from support import fake_gpus  # noqa: E402
from support.fake_gpus import Fake, FakeDrivers  # noqa: E402

CASES = {
    "no-gpu": (),
    "slow": (Fake(fault=fake_gpus.dawdle),),
    "wrong": (Fake(spoil=fake_gpus.brighten),),
    "hanging-at-start": (Fake(fault=fake_gpus.hang, at="listing"),),
    "spinning-in-build": (Fake(fault=fake_gpus.spin, at="building"),),
    "hanging-midway": (Fake(fault=fake_gpus.hang, launches=10),),
    "crashing-in-build": (Fake(fault=fake_gpus.crash, at="building"),),
    "crashing-midway": (Fake(fault=fake_gpus.crash, launches=10),),
    "lost-midway": (Fake(fault=fake_gpus.refuse, launches=10),),
}
CARD = FakeDrivers((Fake(),)).cards()[0]
CASES_TO_A_BASELINE = 4


class Run(NamedTuple):
    seconds: float
    stretch: float  # Its seconds, for each second of the process's CPU time.
    picture: np.ndarray
    has_met: bool


def render_here(scene: Path, spp: int, case: str, folder: Path) -> None:
    if case != "cpu":
        fakes = FakeDrivers(CASES[case], folder / "diary")
        vetter = vetting.Vetter(fakes, Verdicts(folder / "verdicts"))
        vetting.vetter = lambda: vetter
    result = sunlit.render(
        scene, spp=spp, device="cpu" if case == "cpu" else "auto", progress=False
    )
    np.save(folder / "picture.npy", result.rgb)
    print(time.process_time())


def render_apart(scene: Path, spp: int, case: str) -> Run:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        command = [sys.executable, "-m", "benchmarks.auto", "--scene", str(scene), case]
        start = time.perf_counter()
        done = subprocess.run(
            [*command, "--one", str(spp), name], cwd=ROOT, check=True, capture_output=True
        )
        seconds = time.perf_counter() - start
        picture = np.load(folder / "picture.npy")
        return Run(seconds, seconds / float(done.stdout), picture, has_met(case, folder))


def has_met(case: str, folder: Path) -> bool:
    """Whether the render lasted until the fake showed its fault."""
    diary = folder / "diary"
    steps = diary.read_text() if diary.exists() else ""
    verdict = Verdicts(folder / "verdicts").of(CARD)
    if case == "wrong":
        return bool(verdict.wrong)
    if case.startswith(("slow", "crashing", "lost")) and not verdict.rests:
        return False
    return "listing" in steps and all(fake.at in steps for fake in CASES[case])


def samples_for(scene: Path, seconds: float) -> int:
    renderer = sunlit.Renderer(scene, device="cpu")
    return max(1, round(renderer.render(time_limit=seconds, progress=False).stats.spp))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--scene", type=Path, default=ROOT / "examples/spheres/scene.xml")
    parser.add_argument("--seconds", type=float, default=15, help="of the CPU's render")
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--one", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    scene = arguments.scene.absolute()
    if arguments.one:
        spp, folder = arguments.one
        render_here(scene, int(spp), arguments.cases[0], Path(folder))
        return
    spp = samples_for(scene, arguments.seconds)
    runs = {name: [] for name in ["cpu", *(arguments.cases or CASES)]}
    for number, name in enumerate([*runs][1:] * arguments.repeats):
        if number % CASES_TO_A_BASELINE == 0:
            runs["cpu"].append(render_apart(scene, spp, "cpu"))
        runs[name].append(render_apart(scene, spp, name))
    print_table(f"{scene.name} at {spp} spp", runs.pop("cpu"), runs)


def print_table(title: str, baselines: list[Run], runs: dict[str, list[Run]]) -> None:
    def medians(some: list[Run]) -> tuple[float, float]:
        return np.median([(each.seconds, each.stretch) for each in some], axis=0)

    usual_seconds, usual_stretch = medians(baselines)
    expected = baselines[0].picture
    times = ", ".join(f"{each.seconds:.1f}" for each in baselines)
    print(f"{title}: {times} s with --device cpu\n")
    print("| GPU | Seconds | Over the CPU's | At one speed | Largest difference | Fault met |")
    print("|---|---|---|---|---|---|")
    for name, own in runs.items():
        seconds, stretch = medians(own)
        error = max(np.abs((each.picture - expected) / (expected + 0.01)).max() for each in own)
        ratios = f"{seconds / usual_seconds:.3f} | {stretch / usual_stretch:.3f}"
        met = f"{sum(each.has_met for each in own)} of {len(own)}"
        print(f"| {name} | {seconds:.1f} | {ratios} | {error:.0e} | {met} |")


if __name__ == "__main__":
    main()
