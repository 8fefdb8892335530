"""Getting OpenCL drivers, each into a folder of its own, and starting Python with one of them.

Nothing is registered with the system, so no other program comes to see these drivers.
"""

import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

_OCLGRIND = Path("/usr/lib/oclgrind/liboclgrind-rt-icd.so")
_LIBCLC = Path("/usr/lib/clc/spirv64-mesa3d-.spv")  # Mesa looks for it nowhere else.
_DEBIAN_KEYS = "/usr/share/keyrings/debian-archive-keyring.gpg"
_MESA_SUITES = "trixie", "trixie-backports"


class MissingError(Exception):
    """Says what to install."""


class Driver(NamedTuple):
    platform: str  # Its name in OpenCL.
    variables: dict[str, str]
    python: tuple[str, ...] = (sys.executable,)


def pocl(folder: Path) -> Driver:
    vendors = _from_conda_forge("pocl-cpu", folder)
    return Driver("Portable Computing Language", {"OCL_ICD_VENDORS": str(vendors)})


def intel(folder: Path) -> Driver:
    vendors = _from_conda_forge("intel-opencl-rt", folder)
    # It needs a newer one than Python would have loaded by then.
    runtime = folder / "lib/libstdc++.so.6"
    return Driver("Intel(R) OpenCL", {"OCL_ICD_VENDORS": str(vendors), "LD_PRELOAD": str(runtime)})


def rusticl(folder: Path) -> Driver:
    """Older Mesas take many minutes over a kernel. This one comes with a C library of its own."""
    _require(_LIBCLC.exists(), "apt-get install libclc-15, or a later one")
    if not folder.exists():
        _unpack_mesa(folder)
    [library] = folder.glob("usr/lib/*/libRusticlOpenCL.so.1")
    [loader] = library.parent.glob("ld-linux*")
    [header] = folder.glob("usr/lib/llvm-*/lib/clang/*/include/opencl-c-base.h")
    variables = {
        "OCL_ICD_VENDORS": _registered(library, folder),
        "RUSTICL_ENABLE": "llvmpipe",
        "PYOPENCL_BUILD_OPTIONS": f"-I{header.parent}",
    }
    python = str(loader), "--library-path", str(library.parent), sys.executable
    return Driver("rusticl", variables, python)


def oclgrind(folder: Path) -> Driver:
    _require(_OCLGRIND.exists(), "apt-get install oclgrind")
    variables = {
        "OCL_ICD_VENDORS": _registered(_OCLGRIND, folder),
        "OCLGRIND_DATA_RACES": "1",
        "OCLGRIND_MAX_ERRORS": str(10**9),  # Past this many it is silent, also in later tests.
        # An optimiser would hide faults, and make instructions that Oclgrind cannot run.
        "OCLGRIND_BUILD_OPTIONS": "-cl-opt-disable -DINLINE=static -DEXPOSE_OVERRUNS",
        "PYOPENCL_NO_CACHE": "1",  # Its key would leave out those options.
    }
    return Driver("Oclgrind", variables)


DRIVERS: dict[str, Callable[[Path], Driver]] = {
    each.__name__: each for each in (pocl, intel, rusticl, oclgrind)
}


def _from_conda_forge(package: str, folder: Path) -> Path:
    vendors = folder / "etc/OpenCL/vendors"
    if not any(vendors.glob("*.icd")):
        _require(shutil.which("micromamba"), "install micromamba")
        _run("micromamba", "create", "-q", "-y", "-p", folder, "-c", "conda-forge", package)
    return vendors


def _unpack_mesa(folder: Path) -> None:
    """With all that it depends on, from this system's mirror, by an apt that has no other state."""
    _require(Path(_DEBIAN_KEYS).exists(), "use Debian, or a container of it")
    targets = "indextargets", "--no-release-info", "--format", "$(REPO_URI)", "Component: main"
    mirrors = [uri for uri in _run("apt-get", *targets).split() if uri.endswith("/debian/")]
    _require(mirrors, "give apt one of Debian's mirrors")
    apt = folder.with_suffix(".partial")
    for each in "lists/partial", "archives/partial":
        (apt / each).mkdir(parents=True, exist_ok=True)
    lines = [
        f"deb [signed-by={_DEBIAN_KEYS}] {mirrors[0]} {suite} main\n" for suite in _MESA_SUITES
    ]
    (apt / "sources.list").write_text("".join(lines))
    (apt / "status").touch()
    places = {
        "Etc::SourceList": apt / "sources.list", "Etc::SourceParts": "-", "Cache": apt,
        "State::Lists": apt / "lists", "State::Status": apt / "status",
    }  # fmt: skip
    command = ["apt-get", "-qy", *(f"-oDir::{name}={place}" for name, place in places.items())]
    _run(*command, "update")
    fetch = "install", "--download-only", "--no-install-recommends", "-t", _MESA_SUITES[-1]
    _run(*command, *fetch, "mesa-opencl-icd")
    for package in apt.glob("archives/*.deb"):
        _run("dpkg-deb", "--extract", package, apt / "root")
    (apt / "root").rename(folder)
    shutil.rmtree(apt)


def _registered(library: Path, folder: Path) -> str:
    vendors = folder / "vendors"
    vendors.mkdir(parents=True, exist_ok=True)
    (vendors / "driver.icd").write_text(f"{library}\n")
    return str(vendors)


def _require(is_there: object, remedy: str) -> None:
    if not is_there:
        raise MissingError(remedy)


def _run(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True)
    _require(done.returncode == 0, f"{command[0]} failed: {done.stderr.strip()}")
    return done.stdout
