"""Whether the README's commands find wheels, on each platform and for each Python."""

import itertools
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).parents[2]
PLATFORMS = {
    "Linux x86-64": "x86_64-manylinux_2_28",
    "Linux arm64": "aarch64-manylinux_2_28",
    "macOS arm64": "aarch64-apple-darwin",
    "Windows x86-64": "x86_64-pc-windows-msvc",
}
PYTHONS = "3.11", "3.12", "3.13", "3.14"
USERS_EXTRAS = "cluster", "denoise", "models", "plots", "usd", "video"
UNSUPPORTED = {
    "Intel Macs": ("x86_64-apple-darwin", "3.13"),
    "Windows arm64": ("aarch64-pc-windows-msvc", "3.13"),
    "Python 3.15": ("x86_64-manylinux_2_28", "3.15"),
}

_OLDEST_MACOS = "14.0"


def uv(*arguments: object) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-m", "uv", *map(str, arguments), "--quiet", "--no-python-downloads"]
    variables = os.environ | {"MACOSX_DEPLOYMENT_TARGET": _OLDEST_MACOS}
    return subprocess.run(command, cwd=ROOT, env=variables, capture_output=True, text=True)


def extra_options(extras: tuple[str, ...]) -> list[str]:
    return [f"--extra={extra}" for extra in extras]


def install(folder: Path, platform: str, extras: tuple[str, ...]) -> None:
    """Sunlit's libraries for Python 3.11 on another platform, and Sunlit's own version number."""
    target = "--target", folder, "--python-platform", platform, "--python-version", "3.11"
    wanted = "-r", "pyproject.toml", *extra_options(extras), "--only-binary", ":all:"
    for arguments in wanted, ("--no-deps", "."):
        done = uv("pip", "install", *target, *arguments)
        if done.returncode:
            sys.exit(done.stderr)


def obstacle(platform: str, python: str, extras: tuple[str, ...] = ()) -> str:
    """Why pip would not install it from wheels alone, or nothing."""
    target = "--python-platform", platform, "--python-version", python, *extra_options(extras)
    command = "pip", "compile", "pyproject.toml", "--no-header", "--no-annotate", *target
    wheels = uv(*command, "--only-binary", ":all:")
    if wheels.returncode or not extras:
        return wheels.stderr if wheels.returncode else ""
    # An older wheel is no help, since pip would rather build a newer version from its source.
    newest = uv(*command)
    built = sorted({*newest.stdout.split()} - {*wheels.stdout.split()})
    return newest.stderr if newest.returncode else "".join(f"{x} has no wheel\n" for x in built)


def check() -> bool:
    """The extra "test" includes all of the users' extras."""
    cases = [*itertools.product(PLATFORMS, PYTHONS, [(), ("test",)])]
    with ThreadPoolExecutor(4) as pool:
        obstacles = [*pool.map(lambda case: obstacle(PLATFORMS[case[0]], *case[1:]), cases)]
    for (platform, python, extras), found in zip(cases, obstacles, strict=True):
        if found:
            print(f"{platform}, Python {python}, extras {[*extras]}:\n{found}")
    print(f"{obstacles.count('')} of {len(cases)} installs resolve from wheels")
    for name, case in UNSUPPORTED.items():
        if not obstacle(*case):
            print(f"{name} now resolves too; docs/platforms.md says that it does not")
    return not any(obstacles)
