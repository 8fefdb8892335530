"""The examples on the pages about procedural textures and about checking."""

import re
import runpy
from pathlib import Path

import sunlit
from sunlit.images.reading import read_pixels
from tools import patterns, recipes


def test_the_procedural_examples_make_pictures(monkeypatch):
    render = sunlit.render
    sketch = {"width": 32, "spp": 2, "integrator": "path_mis"}
    monkeypatch.setattr(sunlit, "render", lambda scene, **_: render(scene, **sketch))
    recipes.run_recipes("procedural")
    assert min(read_pixels(Path(name)).std() for name in ("wood.png", "rocks.png")) > 5


def test_the_contact_sheet_has_a_tile_for_each_scene():
    rows = len(patterns.scenes()) // patterns.COLUMNS
    assert len(read_pixels(patterns.IMAGES / "procedural.jpg")) == rows * (
        patterns.SIDE + patterns.CAPTION
    )


def test_the_check_prints_what_its_page_shows():
    page = (recipes.DOCS / "checking.md").read_text("utf-8")
    code, shown = re.findall(r"```\w*\n(.*?)```", page, re.S)
    Path("wrong.py").write_text(code, "utf-8")
    Path("right.py").write_text(code.replace("(1 / 3)", "(1 / 4)"), "utf-8")
    found = str(runpy.run_path("wrong.py")["report"])
    assert re.findall("[a-zA-Z]+", found) == re.findall("[a-zA-Z]+", shown)
    assert runpy.run_path("right.py")["report"]
