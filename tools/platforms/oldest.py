"""The tests, with the oldest version of each library that Sunlit declares."""

import subprocess
import sys
from pathlib import Path

from tools.platforms.wheels import ROOT, USERS_EXTRAS, extra_options, uv

QUICK = [
    "tests/cli/test_render.py::test_compare_refuses_different_sizes",
    "tests/images/test_video.py::test_an_mp4_has_the_colours_the_tags_and_the_rate",
    "tests/models/test_gltf_geometry.py::test_draco",
    "tests/platforms/test_libraries.py",
]
_QUICK_TOOLS = "hypothesis", "pytest", "pytest-timeout", "pytest-xdist", "scipy", "trimesh"


def check(folder: Path, tests: list[str]) -> bool:
    """With no `tests`, the quick ones. The tests' own tools are the newest that fit."""
    python = folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    floors = folder / "floors.txt"
    lowest = "--resolution", "lowest-direct", *extra_options(USERS_EXTRAS), "-o", floors
    wheels = "--python", python, "--only-binary", ":all:"
    wanted = ["--extra=test"] if tests else [*extra_options(USERS_EXTRAS), *_QUICK_TOOLS]
    steps = [
        ("venv", "--clear", "--python", sys.executable, folder),
        ("pip", "compile", "pyproject.toml", "--no-deps", *lowest, *wheels),
        ("pip", "install", "-r", "pyproject.toml", *wanted, "-c", floors, *wheels),
        ("pip", "install", "--no-deps", "--editable", ".", "--python", python),
    ]
    for step in steps:
        done = uv(*step)
        if done.returncode:
            print(done.stderr)
            return False
    print(*(line for line in floors.read_text().split() if "==" in line), flush=True)
    # Old libraries use what the newest of their own dependencies deprecate.
    pytest = python, "-m", "pytest", "-q", "-W", "ignore::DeprecationWarning"
    return subprocess.run([*pytest, *(tests or QUICK)], cwd=ROOT).returncode == 0
