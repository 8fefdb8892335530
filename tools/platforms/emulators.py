"""Another platform's Python and wheels, run on Linux x86-64. The Pythons are conda-forge's."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sunlit.images.reading import read_image
from sunlit.rendering.comparison import compare
from tools.platforms.wheels import PLATFORMS, ROOT, install

_RENDER = "render", "examples/spheres/scene.xml", "--width", "96", "--spp", "4"
_MOST_LEVELS = 0.25  # The seed is the same. Another seed's picture is several levels away.
# Wine's own C runtime lacks functions that NumPy calls, so it takes Microsoft's, beside python.exe.
_WINE_LIBRARIES = "ucrtbase,msvcp140,vcruntime140,vcruntime140_1=n,b;winedbg.exe=d"


class Guest(NamedTuple):
    """The command that starts its Python."""

    command: list[str]
    variables: dict[str, str]

    def run(self, *arguments: object) -> bool:
        """Its streams are pipes, since Python under Wine starts with no other kind."""
        with subprocess.Popen(
            [*self.command, *map(str, arguments)], cwd=ROOT, env=os.environ | self.variables,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        ) as process:  # fmt: skip
            process.stdin.close()
            for line in process.stdout:
                print(line.decode(errors="replace").rstrip(), flush=True)
        return process.returncode == 0


@contextmanager
def arm64(folder: Path, extras: tuple[str, ...]) -> Iterator[Guest]:
    home = _python(folder, "linux-aarch64", "libstdcxx", "sysroot_linux-aarch64=2.34")
    install(folder / "site", PLATFORMS["Linux arm64"], extras)
    system = home / "aarch64-conda-linux-gnu/sysroot"
    libraries = f"LD_LIBRARY_PATH={home / 'lib'}"
    command = ["qemu-aarch64", "-L", str(system), "-E", libraries, str(home / "bin/python3.11")]
    search_path = f"{ROOT / 'src'}:{folder / 'site'}"
    yield Guest(command, {"PYTHONPATH": search_path, "SUNLIT_CACHE": str(folder / "cache")})


@contextmanager
def windows(folder: Path, extras: tuple[str, ...]) -> Iterator[Guest]:
    home = _python(folder, "win-64")
    shutil.rmtree(home / "lib", ignore_errors=True)  # Wine would take it for `Lib`.
    install(home / "Lib/site-packages", PLATFORMS["Windows x86-64"], extras)
    wine = {"WINEPREFIX": str(folder / "wine"), "WINEDEBUG": "-all"}
    variables = wine | {
        "WINEDLLOVERRIDES": _WINE_LIBRARIES,
        "PYTHONPATH": f"Z:{ROOT / 'src'}",
        "SUNLIT_CACHE": f"Z:{folder / 'cache'}",
    }
    # Wine's services start first, or they would hold the guest's pipes open.
    options = {"env": os.environ | wine, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    (folder / "wine").mkdir(exist_ok=True)
    subprocess.run(["wineserver", "--persistent"], **options)
    try:
        subprocess.run(["wineboot", "--init"], check=True, **options)
        yield Guest(["wine", str(home / "python.exe")], variables)
    finally:
        subprocess.run(["wineserver", "--kill"], **options)


def renders_alike(guest: Guest, folder: Path) -> bool:
    """Whether it gives this machine's picture."""
    host = Guest([sys.executable], {})
    pictures = []
    for name, python in ("guest", guest), ("host", host):
        file = folder / f"{name}.exr"
        if not python.run("-m", "sunlit", *_RENDER, "-o", os.path.relpath(file, ROOT)):
            return False
        pictures.append(read_image(file)[..., :3])
    levels = compare(*pictures).block_mean
    equal = np.isclose(*pictures, rtol=1e-3).all(axis=2).mean()
    print(f"The pictures differ by {levels:.4f} levels; {equal:.2%} of pixels agree to 0.1%")
    return levels < _MOST_LEVELS


def _python(folder: Path, subdir: str, *packages: str) -> Path:
    home = folder / "python"
    if not home.exists():
        place = "--prefix", home, "--platform", subdir, "--channel", "conda-forge"
        create = "micromamba", "create", "--yes", "--quiet"
        subprocess.run([*create, *place, "python=3.11", *packages], check=True)
    return home
