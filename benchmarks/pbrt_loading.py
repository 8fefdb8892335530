"""Time and peak memory of loading large pbrt files, in the forms that real ones take.

    python -m benchmarks.pbrt_loading [--megabytes 100] [FORM ...]

Each file is loaded by a new process. Its peak memory includes Python and Sunlit's imports.
"""

import argparse
import itertools
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

MAX_SECONDS = 10
MAX_MEMORY = 5  # Times the file's size.

_HEADER = 'Camera "perspective"\nWorldBegin\nLightSource "infinite"\n'
_PATTERN = 'Texture "t" "spectrum" "checkerboard" Material "diffuse" "texture reflectance" "t"\n'
_CHILD = """
import json, re, resource, sys, time
from sunlit import load
start = time.perf_counter()
cpu_start = time.process_time()
meshes = load(sys.argv[1]).objects
times = time.perf_counter() - start, time.process_time() - cpu_start
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
if sys.platform == "linux":  # There, that figure may be the parent's.
    peak = 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
triangles = sum(len(getattr(each, "triangles", ())) for each in meshes)
print(json.dumps([*times, peak, len(meshes), triangles]))
"""


def grid(
    side: int, *, form: str = "%.6g", gap: str = " ", end: str = "\n", without: str = ""
) -> Iterator[str]:
    """A mesh of side² vertices, in pieces. With "%d" as the `form`, it has only small integers."""
    random = np.random.default_rng(side)
    row, column = np.divmod(np.arange(side**2), side)
    corners = np.flatnonzero((row < side - 1) & (column < side - 1))[:, None]
    is_whole = form == "%d"
    noise = random.random((side**2, 3)) * (not is_whole)
    columns = [
        ("point3 P", form, np.column_stack([row, column, (row + column) % 3]) + noise),
        ("normal N", form, noise + np.array([0, 0, 1])),
        ("point2 uv", form, np.column_stack([row, column]) / side),
        (
            "integer indices",
            "%d",
            (corners + np.array([0, 1, side, 1, side + 1, side])).reshape(-1, 3),
        ),
    ]
    yield 'Shape "trianglemesh"\n'
    for declaration, each, rows in columns:
        if declaration.split()[1] in without.split():
            continue
        yield f'  "{declaration}" ['
        line = gap.join([each] * rows.shape[1]) + end
        for block in np.array_split(rows, 1 + len(rows) // 10_000):
            yield line * len(block) % tuple(block.ravel().tolist())
        yield "]\n"


def one_mesh(size: int, **style: str) -> Iterator[str]:
    side = 300
    for _ in range(2):  # Larger meshes have longer indices.
        side = round(side * (size / sum(map(len, grid(side, **style)))) ** 0.5)
    return grid(side, **style)


def repeated(size: int, make: Callable[[int], str]) -> Iterator[str]:
    for index in itertools.count():
        yield (text := make(index))
        if (size := size - len(text)) <= 0:
            return


def many_meshes(size: int, side: int, materials: int = 10, **style: str) -> Iterator[str]:
    mesh = "".join(grid(side, **style))
    return repeated(size, lambda index: placed(index, mesh, materials))


def placed(index: int, shape: str, materials: int) -> str:
    material = f'Material "diffuse" "rgb reflectance" [ 0.{index % materials} 0.5 0.5 ]'
    transform = f"Translate {index % 997} {index / 997:.4f} 0"
    return f"AttributeBegin\n{material}\n{transform}\n{shape}AttributeEnd\n"


def triangle(index: int) -> str:
    points = " ".join(f"{index * 0.0137 + 1.31 * each**2:.6g}" for each in range(9))
    return f'Shape "trianglemesh" "point3 P" [ {points} ] "integer indices" [ 0 1 2 ]\n'


def strand(index: int) -> str:
    points = " ".join(f"{index * 0.0137 + 1.31 * each**2:.6g}" for each in range(12))
    widths = '"float width0" [ 0.004 ] "float width1" [ 0.001 ]'
    return f'Shape "curve" "string type" [ "cylinder" ] "point3 P" [ {points} ] {widths}\n'


FORMS: dict[str, Callable[[int], Iterator[str]]] = {
    "one-mesh": one_mesh,
    "one-line": lambda size: one_mesh(size, end=" "),
    "number-a-line": lambda size: one_mesh(size, gap="\n"),
    "comments": lambda size: one_mesh(size, end=' # a "row" ]\n'),
    "integers": lambda size: one_mesh(size, form="%d"),
    "no-uvs": lambda size: itertools.chain([_PATTERN], one_mesh(size, without="N uv")),
    "middling": lambda size: many_meshes(size, 18),
    "middling-integers": lambda size: many_meshes(size, 21, form="%d"),
    "small": lambda size: many_meshes(size, 5),
    "small-integers": lambda size: many_meshes(size, 13, form="%d"),
    "own-materials": lambda size: many_meshes(size, 5, materials=size),
    "quads": lambda size: many_meshes(size, 2),
    "triangles": lambda size: repeated(size, triangle),
    "curves": lambda size: repeated(size, strand),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("forms", nargs="*", metavar="FORM", help=", ".join(FORMS))
    parser.add_argument("--megabytes", type=float, default=100)
    arguments = parser.parse_args()
    print("| Form | MB | Objects | Triangles | Seconds | CPU seconds | Memory / size | Passes |")
    print("|---|---|---|---|---|---|---|---|")
    for name in arguments.forms or FORMS:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "scene.pbrt")
            with path.open("w") as file:
                file.writelines(
                    itertools.chain([_HEADER], FORMS[name](round(arguments.megabytes * 1e6)))
                )
            size = path.stat().st_size
            output = subprocess.check_output([sys.executable, "-c", _CHILD, path])
        seconds, cpu, peak, objects, triangles = json.loads(output)
        is_within = seconds < MAX_SECONDS and peak <= MAX_MEMORY * size
        cells = name, f"{size / 1e6:.0f}", f"{objects:,}", f"{triangles:,}", f"{seconds:.1f}"
        cells += f"{cpu:.1f}", f"{peak / size:.1f}", "yes" if is_within else "no"
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
