"""Materials as rows of one table."""

from collections.abc import Sequence

from sunlit.compiler import types
from sunlit.compiler.language import Buffer, Flag
from sunlit.kernels import buffers
from sunlit.kernels.buffers import MaterialKind
from sunlit.scene.materials import Diffuse, Kiss, Material

_KINDS = {Diffuse: MaterialKind.DIFFUSE, Kiss: MaterialKind.KISS}
_FLAGS = {MaterialKind.KISS: {buffers.GLOSSY}}
_COLUMNS = {"albedo": "color", "base_color": "color"}
"""Where an input goes, if not to the column of its own name."""


def pack_materials(materials: Sequence[Material], flags: set[Flag]) -> Buffer[buffers.Material]:
    """The table of `materials`. Adds to `flags` what they need."""
    table = types.zeros(buffers.Material, len(materials))
    for row, material in zip(table.array, materials, strict=True):
        row["kind"] = kind = _KINDS[type(material)]
        flags |= _FLAGS.get(kind, set())
        for name, value in vars(material).items():
            row[_COLUMNS.get(name, name)] = value
    return table
