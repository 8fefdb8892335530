"""Running the `sunlit` command, inside the test's process or outside it."""

import subprocess
import sys
from pathlib import Path

from click.testing import CliRunner

from sunlit.cli import main

EXAMPLES = Path(__file__).parents[2] / "examples"
EXAMPLE = EXAMPLES / "spheres/scene.xml"


def sunlit(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def start(*arguments, **options):
    command = [sys.executable, "-m", "sunlit", *map(str, arguments)]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options)


def wait_for(process, text):
    """Read a process's messages up to the first line that holds `text`."""
    assert any(text in line for line in process.stderr), f"it ended without saying {text!r}"
