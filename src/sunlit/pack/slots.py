"""What materials, textures and lights share: inputs as slots, and recipes as cases."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler.language import Cases, Flag, Kernel, Switch
from sunlit.scene.inputs import Form, Input

Slot: TypeAlias = tuple[float, float, float, float]


def constant_slot(value: Any, declared: Input, origin: NDArray[np.float64]) -> Slot:
    if isinstance(value, float | int | np.bool_):
        return float(value), 0, 0, 0
    if isinstance(value, str):
        return declared.choices.index(value), 0, 0, 0
    x, y, z = value - origin if declared.form is Form.POSITION else value
    return x, y, z, 1


class CaseNumbers:
    """Numbers the kernels that a scene needs of a switch."""

    def __init__(self, switch: Switch[Any], expected: Iterable[Kernel] = ()) -> None:
        """The `expected` are sorted, so that scenes with the same ones share their code."""
        self._switch = switch
        self._numbers = {kernel: number for number, kernel in enumerate(switch.kernels)}
        for kernel in sorted(dict.fromkeys(expected), key=lambda each: each.__name__):
            self.of(kernel)

    def of(self, kernel: Kernel) -> int:
        return self._numbers.setdefault(kernel, len(self._numbers))

    def flags(self) -> set[Flag]:
        added = tuple(self._numbers)[len(self._switch.kernels) :]
        return {Cases(self._switch.name, added)} if added else set()
