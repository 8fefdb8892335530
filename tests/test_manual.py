"""The manual against the product."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import sunlit
from benchmarks.references import resized
from sunlit.cli import main
from sunlit.images.reading import read_image, read_pixels
from tools import inputs, recipes

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_tutorial_runs():
    shutil.copytree(ROOT / "examples", "examples")
    scope = {}
    for code in re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/tutorial.md").read_text("utf-8"), re.S
    ):
        exec(code, scope)
    assert read_pixels(Path("quick.png")).std() > 5
    assert 0.1 < scope["figure"].alpha.mean() < 0.9
    vase = sunlit.load("examples/brass/vase.obj").objects[0].positions
    assert np.hypot(*scope["points"].T[::2]).max() == pytest.approx(vase[:, 0].max(), rel=0.01)


@pytest.mark.parametrize("page", recipes.PAGES)
def test_a_recipe_saves_the_picture_on_its_page(page, monkeypatch):
    render = sunlit.render

    def sketch(scene, **_):
        return render(scene, width=120, spp=16, integrator="path_mis")

    monkeypatch.setattr(sunlit, "render", sketch)
    recipes.run_recipes(page)
    saved = sorted(Path().glob("*.jpg"))
    text = (recipes.DOCS / f"{page}.md").read_text("utf-8")
    assert [each.name for each in saved] == sorted(re.findall(r"\(images/(.*?)\)", text))
    for file in saved:
        shown = recipes.DOCS / "images" / file.name
        found, expected = (resized(read_image(each), 12) for each in (file, shown))
        assert np.abs(found - expected).mean() < 0.15 * expected.mean(), file.name


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


def test_the_page_of_inputs_is_up_to_date():
    assert inputs.PAGE.read_text("utf-8") == inputs.page(), "run python -m tools.inputs"


def test_the_example_of_editing_runs():
    [code] = re.findall(r"```python\n(.*?)```", (ROOT / "docs/editing.md").read_text("utf-8"), re.S)
    scope = {}
    exec(code, scope)
    fresh = sunlit.render(scope["scene"], spp=4, width=160)
    np.testing.assert_allclose(scope["result"].rgb, fresh.rgb, atol=1e-5)


def test_the_examples_of_colours_run():
    scope = recipes.run_as_script("colors")
    assert scope["result"].image()[0, 0].tolist() == [255, 255, 255]
    assert scope["figure"].axes[1].get_ylim() == (0, 20)


def test_every_option_is_in_the_manual():
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    options = [each for command in main.commands.values() for each in command.params]
    flags = [each.opts for each in options if each.opts[0].startswith("-")]
    assert [names for names in flags if not any(f"`{name}" in manual for name in names)] == []


def test_public_names_have_docstrings():
    docs = {name: getattr(sunlit, name).__doc__ or f"{name}(" for name in sunlit.__all__}
    assert [name for name, text in docs.items() if text.startswith(f"{name}(")] == []
