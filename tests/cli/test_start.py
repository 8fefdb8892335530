"""Starting the command, and importing the package."""

import os
import signal
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import sunlit
from sunlit import api
from support.commands import EXAMPLE

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())
MODULE, FUNCTION = PROJECT["project"]["scripts"]["sunlit"].split(":")
STARTS = {
    "script": f"from {MODULE} import {FUNCTION}; {FUNCTION}()",
    "module": "import runpy; runpy.run_module('sunlit', run_name='__main__')",
}
INTERRUPT_AN_IMPORT = """
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts with it ignored.
def hook(event, arguments):
    if event == "import" and arguments[0] == {module!r}:
        signal.raise_signal({number})
sys.addaudithook(hook)
"""


@pytest.mark.skipif(os.name == "nt", reason="it needs POSIX signals")
@pytest.mark.parametrize("start", STARTS)
@pytest.mark.parametrize(
    ("module", "number"),
    [("click", signal.SIGINT), ("numpy", signal.SIGTERM), ("OpenImageIO", signal.SIGINT)],
)
def test_an_interrupt_during_the_imports_ends_quietly(start, module, number):
    program = INTERRUPT_AN_IMPORT.format(module=module, number=int(number)) + STARTS[start]
    ended = subprocess.run([sys.executable, "-c", program, "render", EXAMPLE], capture_output=True)
    assert (ended.returncode, ended.stderr) == (130, b"")


def test_the_package_offers_every_public_name():
    names = {}
    exec("from sunlit import *", names)
    assert names.keys() - {"__builtins__"} == set(api.__all__)
    assert set(api.__all__) <= set(dir(sunlit))
    assert not hasattr(sunlit, "Teapot")
