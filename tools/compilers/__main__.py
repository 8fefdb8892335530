"""Runs the device tests on PoCL, Intel's compiler and Rusticl, and under Oclgrind.

python -m tools.compilers [DRIVER...] [--part PART]... [--quick] [-k WORDS]
"""

import os
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import click
from rich.console import Console
from rich.table import Table

from tools.compilers.drivers import DRIVERS, Driver, MissingError

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / ".venv/drivers"

_KERNELS = "tests/kernels", "tests/procedural", "tests/shaders"
_RETRACED = "tests/rendering/test_retraced.py"
_REAL = "tests/rendering/test_retraced_real_scenes.py"
_OWN_PARTS = "tests/compiler", *_KERNELS, _RETRACED, _REAL
PARTS = {
    "planted": ("tests/compiler/planted_faults.py",),
    "language": ("tests/compiler",),
    "kernels": _KERNELS,
    "scenes": (_RETRACED,),
    "real": (_REAL,),
    "renders": ("tests", *(f"--ignore={each}" for each in _OWN_PARTS)),
}
# For each driver, its parts, and words that narrow each down.
_COMPILED = {part: "" for part in PARTS if part != "planted"}
WHOLE = {
    **dict.fromkeys(("pocl", "intel", "rusticl"), _COMPILED),
    "oclgrind": {"planted": "", "language": "", "scenes": ""},
}
QUICK = {  # The ordinary tests run on PoCL anyway.
    "intel": {"language": "", "scenes": "plain-single"},
    "rusticl": {"language": "", "scenes": "plain-single"},
    "oclgrind": {"planted": "", "language": "", "scenes": "plain"},
}
_TEST_SECONDS = 1800  # A driver may need minutes for one kernel.


class Outcome(NamedTuple):
    version: str
    summary: str
    is_good: bool


def run_part(driver: Driver, part: str, words: tuple[str, ...], report: Path) -> Outcome:
    """In a process of its own, which a driver may crash."""
    variables = driver.variables | {
        "SUNLIT_TEST_PLATFORM": driver.platform,
        "SUNLIT_ALL_TESTS": "1",
        "OCL_ICD_PLATFORM_SORT": "none",  # So it comes before the PoCL that pyopencl may bring.
    }
    selection = "-k", " and ".join(f"({each})" for each in ("opencl", *words) if each)
    patience = f"--timeout={_TEST_SECONDS}", "--timeout-method=thread"
    output = "-q", "--tb=no" if part == "planted" else "--tb=short", f"--junitxml={report}"
    report.unlink(missing_ok=True)
    command = [*driver.python, "-m", "pytest", *PARTS[part], *selection, *patience, *output]
    shown = subprocess.DEVNULL if part == "planted" else None
    code = subprocess.run(command, cwd=ROOT, env=os.environ | variables, stdout=shown).returncode
    if code not in (0, 1, 5) or not report.exists():  # Passed, failed, or had no such tests.
        return Outcome("", f"broke off with status {code}", False)
    return read_report(report, part == "planted")


def read_report(report: Path, should_fail: bool) -> Outcome:
    """Tests that `should_fail` must do so by Oclgrind's word, and in no other way."""
    root = ElementTree.parse(report).getroot()
    version = root.find(".//property[@name='driver']")
    counts = Counter(_verdict(case, should_fail) for case in root.iter("testcase"))
    summary = ", ".join(f"{count} {verdict}" for verdict, count in sorted(counts.items()))
    is_good = bool(counts) and not counts.keys() & {"FAILED", "MISSED"}
    return Outcome("" if version is None else version.attrib["value"], summary, is_good)


def _verdict(case: ElementTree.Element, should_fail: bool) -> str:
    faults = [*case.iter("failure"), *case.iter("error")]
    if should_fail:
        is_caught = any("Oclgrind reports" in (each.text or "") for each in faults)
        return "caught" if is_caught else "MISSED"
    if case.find("skipped") is not None:
        return "skipped"
    return "FAILED" if faults else "passed"


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(DRIVERS))
@click.option("--part", "parts", multiple=True, type=click.Choice(PARTS), help="May be repeated.")
@click.option("--quick", is_flag=True, help="Only what CI runs.")
@click.option("-k", "words", default="", help="Only the tests with these words, as for pytest.")
@click.option("--folder", default=FOLDER, type=Path, help="Where the drivers are kept.")
def main(
    names: tuple[str, ...], parts: tuple[str, ...], quick: bool, words: str, folder: Path
) -> None:
    folder = folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    table = Table("Driver", "Version", "Part", "Tests", "Seconds", box=None)
    is_good = True
    for name, plan in (QUICK if quick else WHOLE).items():
        if names and name not in names:
            continue
        try:
            driver = DRIVERS[name](folder / name)
        except MissingError as error:
            table.add_row(name, "", "", f"MISSING: {error}")
            is_good = False
            continue
        for part in (each for each in plan if each in parts or not parts):
            start = time.perf_counter()
            outcome = run_part(driver, part, (plan[part], words), folder / "report.xml")
            seconds = f"{time.perf_counter() - start:.0f}"
            if outcome.summary or not words:
                table.add_row(name, outcome.version, part, outcome.summary or "NONE", seconds)
                is_good &= outcome.is_good
    Console(width=120, markup=False).print(table)
    sys.exit(0 if is_good and table.row_count else 1)


if __name__ == "__main__":
    main()
