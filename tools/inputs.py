"""Remakes docs/inputs.md from the declarations of materials.

python -m tools.inputs
"""

import dataclasses
import inspect
from pathlib import Path
from typing import Any

import sunlit
from sunlit.scene.inputs import Form, Input

PAGE = Path(__file__).parents[1] / "docs/inputs.md"

_HEAD = """\
# The inputs of each material

`python -m tools.inputs` writes this page from the materials' own declarations.
[Materials and textures](materials.md) has pictures and methods. An input with a range also takes a
texture, whose values are clamped to that range.
"""


def page() -> str:
    public = (getattr(sunlit, name) for name in sunlit.__all__)
    kinds = [each for each in public if sunlit.Material in getattr(each, "__bases__", ())]
    return "\n".join([_HEAD, *map(_section, [sunlit.Material, *kinds])])


def _section(kind: Any) -> str:
    shared = () if kind is sunlit.Material else sunlit.Material.__dataclass_fields__
    fields = [field for field in dataclasses.fields(kind) if field.name not in shared]
    lines = [f"## {kind.__name__}", "", inspect.getdoc(kind), ""]
    lines += ["| Input | Default | Range |", "|---|---|---|"]
    for field in fields:
        span = _range(kind.inputs().get(field.name))
        lines.append(f"| `{field.name}` | {_shown(field.default)} | {span} |")
    return "\n".join([*lines, ""])


def _range(declared: Input | None) -> str:
    if declared is None or declared.form not in (Form.NUMBER, Form.COLOR):
        return ""
    span = f"{declared.low:,.10g} to {declared.high:,.10g}"
    return f"RGB, {span}" if declared.form is Form.COLOR else span


def _shown(default: object) -> str:
    if default is dataclasses.MISSING:
        return "Required"
    if isinstance(default, tuple):
        return ", ".join(map(_shown, default))
    return f"{default:.5g}" if isinstance(default, float) else f"{default!r}"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
