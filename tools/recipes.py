"""The manual's recipes: programs that each save the picture shown above them."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"
PAGES = ["curves", "media", "motion", "subsurface", "hair"]


def run_recipes(page: str) -> None:
    """Their pictures go to the working directory."""
    text = (DOCS / f"{page}.md").read_text("utf-8")
    for code in re.findall(r"```python\n(.*?)```", text, re.S):
        exec(code, {})
