"""The manual's pages about figures, and about `Principled`."""

import dataclasses
import re
from pathlib import Path

import numpy as np
import pytest

import sunlit
from benchmarks.references import resized
from sunlit.images.reading import read_image
from tools import figures, principled, recipes


def test_there_are_ten_short_recipes():
    assert len(figures.RECIPES) == 10
    assert max(len(code.splitlines()) for code in figures.RECIPES.values()) < 15


@pytest.mark.parametrize("name", figures.RECIPES)
def test_a_recipe_saves_the_figure_on_the_page(name, monkeypatch):
    render = sunlit.render

    def sketch(scene, width=800, height=None, **settings):
        size = {"width": width // 5, "height": height and height // 5}
        return render(scene, **settings | size | {"spp": 4, "denoise": False})

    monkeypatch.setattr(sunlit, "render", sketch)
    figures.run(name)
    file = Path(f"figure-{name}.jpg")
    found, shown = (resized(read_image(each), 12) for each in (file, figures.IMAGES / file))
    assert np.abs(found - shown).mean() < 0.15 * (1 - shown).mean()


@pytest.mark.parametrize("page", ["figure-shapes", "principled"])
def test_the_examples_make_scene_objects(page):
    made = recipes.run_as_script(page).values()
    assert sum(map(dataclasses.is_dataclass, made)) >= 6


def test_each_input_of_principled_is_shown_with_its_default():
    page = (recipes.DOCS / "principled.md").read_text("utf-8")
    own = sunlit.Principled.__dataclass_fields__.keys() - sunlit.Material.__dataclass_fields__
    stated = {name: text for name, text in re.findall(r"`(\w+)=([^`]+)`", page) if name in own}
    assert stated.keys() == own
    defaults = {name: eval(text, {"inf": np.inf}) for name, text in stated.items()}
    assert sunlit.Principled(**defaults) == sunlit.Principled()
    strips = re.findall(r"\(images/(.*?)\)", page)
    assert sorted(strips) == sorted(map(principled.file_of, principled.STRIPS))
