"""The manual's page against the namespace. `test_manual` runs its examples."""

import re

import sunlit
from sunlit import shading
from support.shaders import module_of
from tools.recipes import DOCS

PAGE = (DOCS / "shaders.md").read_text("utf-8")


def test_each_example_is_under_25_lines():
    examples = re.findall(r"```python\n(.*?)```", PAGE, re.S)
    assert len(examples) == 3
    assert max(len(each.splitlines()) for each in examples) < 25


def test_every_name_of_the_namespace_is_listed():
    assert [name for name in shading.__all__ if not re.search(rf"`{name}[`(]", PAGE)] == []


def test_the_lobe_of_the_page_passes_the_checks():
    code = re.findall(r"```python\n(.*?)```", PAGE, re.S)[-1].partition("sunlit.render")[0]
    assert sunlit.check(module_of(code).brushed())
