"""How much later than `--device cpu` the device `auto` ends, with GPUs that are of no use.

    python -m benchmarks.auto [--scene FILE] [--seconds 30] [--repeats 3] [CASE ...]

Each render is a new process that has no verdicts, and is timed from its start to its end. The fake
GPUs run on the CPU too, so the ratio includes all that they take from it. It needs an idle
machine.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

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


def render_here(scene: Path, spp: int, case: str, folder: Path) -> None:
    if case != "cpu":
        fakes = FakeDrivers(CASES[case], folder / "diary")
        vetter = vetting.Vetter(fakes, Verdicts(folder / "verdicts"))
        vetting.vetter = lambda: vetter
    result = sunlit.render(
        scene, spp=spp, device="cpu" if case == "cpu" else "auto", progress=False
    )
    np.save(folder / "picture.npy", result.rgb)


def render_apart(scene: Path, spp: int, case: str) -> tuple[float, np.ndarray, bool]:
    """The seconds, the picture, and whether the render lasted until the fake showed its fault."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        command = [sys.executable, "-m", "benchmarks.auto", "--scene", str(scene), case]
        start = time.perf_counter()
        subprocess.run([*command, "--one", str(spp), name], check=True, capture_output=True)
        seconds = time.perf_counter() - start
        diary = folder / "diary"
        steps = diary.read_text() if diary.exists() else ""
        is_met = "listing" in steps
        for fake in CASES.get(case, ()):
            is_met = (
                fake.at in steps if fake.fault else Verdicts(folder / "verdicts").of(CARD).wrong
            )
        return seconds, np.load(folder / "picture.npy"), bool(is_met)


def samples_for(scene: Path, seconds: float) -> int:
    renderer = sunlit.Renderer(scene, device="cpu")
    return max(1, round(renderer.render(time_limit=seconds, progress=False).stats.spp))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--scene", type=Path, default=ROOT / "examples/spheres/scene.xml")
    parser.add_argument("--seconds", type=float, default=30, help="of the CPU's render")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--one", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    scene = arguments.scene
    if arguments.one:
        spp, folder = arguments.one
        render_here(scene, int(spp), arguments.cases[0], Path(folder))
        return
    spp = samples_for(scene, arguments.seconds)
    names = ["cpu", *(arguments.cases or CASES)]
    runs = {name: [] for name in names}
    for _ in range(arguments.repeats):
        for name in names:
            runs[name].append(render_apart(scene, spp, name))
    medians = {name: statistics.median(each[0] for each in runs[name]) for name in names}
    expected = runs["cpu"][0][1]
    print(f"{scene.name} at {spp} spp: {medians['cpu']:.1f} s with --device cpu\n")
    print("| GPU | Seconds | Over the CPU's | Largest difference in a pixel | Fault met |")
    print("|---|---|---|---|---|")
    for name in names[1:]:
        error = max(np.abs((each[1] - expected) / (expected + 0.01)).max() for each in runs[name])
        met = f"{sum(each[2] for each in runs[name])} of {arguments.repeats}"
        ratio = medians[name] / medians["cpu"]
        print(f"| {name} | {medians[name]:.1f} | {ratio:.3f} | {error:.0e} | {met} |")


if __name__ == "__main__":
    main()
