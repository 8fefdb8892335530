"""The manual's recipes: programs that each save the picture shown above them."""

import re
import runpy
import tempfile
from pathlib import Path
from typing import Any

DOCS = Path(__file__).parents[1] / "docs"
PAGES = ["curves", "media", "motion", "subsurface", "hair", "shaders"]


def run_recipes(page: str) -> None:
    """Their pictures go to the working directory."""
    for code in programs_of(page):
        _run(page, code)


def run_as_script(page: str) -> dict[str, Any]:
    """For a page whose programs build on each other. Returns its globals."""
    return _run(page, "\n".join(programs_of(page)))


def _run(page: str, code: str) -> dict[str, Any]:
    """From a file, since a shader is compiled from its source."""
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder) / f"{page}.py"
        script.write_text(code, "utf-8")
        return runpy.run_path(str(script))


def programs_of(page: str) -> list[str]:
    return re.findall(r"```python\n(.*?)```", (DOCS / f"{page}.md").read_text("utf-8"), re.S)
