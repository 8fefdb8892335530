"""Times the loading of Mitsuba scenes, against Mitsuba's own `load_file`.

python -m benchmarks.loading [NAME...]

`sunlit.load` reads the XML and the meshes. Packing also decodes the textures. Mitsuba's time has
both, and the building of its BVH, as has the time until a `Renderer` is ready.
"""

import statistics
import sys
import time
from collections.abc import Callable

import mitsuba

import sunlit
from benchmarks.scenes import data_folder
from sunlit.rendering.prepared import PreparedScene

RUNS = 5
LIMIT = 2


def seconds(work: Callable[[], object]) -> tuple[float, float]:
    """The medians by the clock and of processor time, after a run that warms the caches."""
    work()
    clock = []
    processor = []
    for _ in range(RUNS):
        start = time.perf_counter()
        used = time.process_time()
        work()
        clock.append(time.perf_counter() - start)
        processor.append(time.process_time() - used)
    return statistics.median(clock), statistics.median(processor)


def holds(name: str) -> bool:
    file = data_folder() / "scenes/mitsuba" / name / "scene.xml"
    times = {
        "Mitsuba": seconds(lambda: mitsuba.load_file(str(file))),
        "sunlit.load": seconds(lambda: sunlit.load(file)),
        "and packed": seconds(lambda: PreparedScene(sunlit.load(file), sunlit.TextureBudget())),
        "and ready": seconds(lambda: sunlit.Renderer(sunlit.load(file), device="cpu")),
    }
    ratios = {step: clock / times["Mitsuba"][0] for step, (clock, _) in times.items()}
    for step, (clock, processor) in times.items():
        print(f"{name}, {step}: {clock:.2f} s, {ratios[step]:.2f}x; processor {processor:.2f} s")
    return ratios["and ready"] <= LIMIT


def main() -> None:
    mitsuba.set_variant("scalar_rgb")
    mitsuba.set_log_level(mitsuba.LogLevel.Error)
    outcomes = [holds(name) for name in sys.argv[1:] or ["kitchen"]]
    sys.exit(0 if all(outcomes) else 1)


if __name__ == "__main__":
    main()
