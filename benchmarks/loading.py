"""Times the loading of Mitsuba scenes, against Mitsuba's own `load_file`.

python -m benchmarks.loading [NAME...]

`sunlit.load` reads the XML and the meshes. The time until a `Renderer` is ready also has the
decoding of textures and the building of the BVH, as Mitsuba's has.
"""

import statistics
import sys
import time
from collections.abc import Callable

import mitsuba

import sunlit
from benchmarks.scenes import data_folder

RUNS = 9
LIMIT = 2


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    _result = work()  # Freeing it is not loading.
    return time.perf_counter() - start


def holds(name: str) -> bool:
    """The steps take turns, after a round that warms the caches."""
    file = data_folder() / "scenes/mitsuba" / name / "scene.xml"
    steps = {
        "Mitsuba": lambda: mitsuba.load_file(str(file)),
        "sunlit.load": lambda: sunlit.load(file),
        "and ready": lambda: sunlit.Renderer(sunlit.load(file), device="cpu"),
    }
    rounds = [{step: seconds(work) for step, work in steps.items()} for _ in range(1 + RUNS)][1:]
    ratios = {}
    for step in steps:
        ratios[step] = statistics.median(each[step] / each["Mitsuba"] for each in rounds)
        middle = statistics.median(each[step] for each in rounds)
        print(f"{name}, {step}: {middle:.2f} s, {ratios[step]:.2f}x")
    return ratios["and ready"] <= LIMIT


def main() -> None:
    mitsuba.set_variant("scalar_rgb")
    mitsuba.set_log_level(mitsuba.LogLevel.Error)
    outcomes = [holds(name) for name in sys.argv[1:] or ["kitchen"]]
    sys.exit(0 if all(outcomes) else 1)


if __name__ == "__main__":
    main()
