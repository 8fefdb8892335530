"""python -m tools.platforms wheels|oldest|arm64|windows [PYTEST'S ARGUMENTS]"""

import argparse
import sys
from pathlib import Path

from tools.platforms import emulators, oldest, wheels


def main() -> bool:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--folder", type=Path, default=wheels.ROOT / ".venv/platforms")
    parser.add_argument("check", choices=["wheels", "oldest", "arm64", "windows"])
    parser.add_argument("tests", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    if options.check == "wheels":
        return wheels.check()
    folder = options.folder.absolute() / options.check
    if options.check == "oldest":
        return oldest.check(folder, options.tests)
    folder.mkdir(parents=True, exist_ok=True)
    emulator = emulators.arm64 if options.check == "arm64" else emulators.windows
    with emulator(folder, ("test",) if options.tests else ()) as guest:
        if options.tests:
            return guest.run("-m", "pytest", "-q", *options.tests)
        return emulators.renders_alike(guest, folder)


if __name__ == "__main__":
    sys.exit(not main())
