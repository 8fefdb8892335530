"""Resources that a kernel reads without its callers having to name them."""

from collections.abc import Iterable

from sunlit.compiler import types
from sunlit.compiler.builder import Builder
from sunlit.compiler.ir import Operand, Variable
from sunlit.compiler.language import T


def ambient(table: type[T]) -> T:
    """The table of resources that the nearest caller takes, itself or within another.

    The kernels in between get a hidden parameter, but only where this call is compiled.
    """
    raise TypeError("this belongs to the kernel language, and has meaning only in compiled code")


class Surroundings:
    """The resources that one function has, and those that it needs from its callers."""

    def __init__(self, build: Builder) -> None:
        self.parameters: list[Variable] = []
        self.hidden: dict[types.Type, Variable] = {}
        self._build = build

    def find(self, table: types.Type) -> Operand:
        return self._among(self.parameters, table) or self.hidden.setdefault(
            table, Variable(table, "ambient")
        )

    def _among(self, candidates: Iterable[Variable], table: types.Type) -> Operand | None:
        for each in candidates:
            if each.type == table:
                return each
            if isinstance(each.type, types.Resources):
                for name, field in each.type.fields.items():
                    if field == table:
                        return self._build.member(each, name)
        return None
