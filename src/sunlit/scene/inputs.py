"""Declaring the fields of materials, textures and lights.

A declaration gives a field its default and its check. It also tells the packer how to hand the
field to the kernel that `kernels.recipes.recipe` has paired with the class.
"""

import dataclasses
import enum
import functools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import MISSING, dataclass
from typing import Any, ClassVar, NamedTuple, TypeAlias

from sunlit.errors import SceneError
from sunlit.scene import checks
from sunlit.scene.checks import Check

MAX_NESTING = 64


class NestingError(SceneError):
    """A texture graph is too deep. A reader restates this at the line that made it so."""


class Form(enum.Enum):
    """What a recipe gets for an input."""

    NUMBER = enum.auto()
    COLOR = enum.auto()
    BOOLEAN = enum.auto()
    CHOICE = enum.auto()  # The word's index.
    NORMAL = enum.auto()  # A unit vector in the shading frame.
    POSITION = enum.auto()
    DIRECTION = enum.auto()


class Range(NamedTuple):
    """What an input accepts. A material clamps a texture's values to it."""

    low: float
    high: float
    is_color: bool


@dataclass(frozen=True)
class Input:
    form: Form
    low: float = -checks.MAX_RADIANCE
    high: float = checks.MAX_RADIANCE
    is_data: bool = True  # Its images hold neither sRGB nor anything that can be averaged.
    choices: tuple[str, ...] = ()
    strength: str = ""  # The field that scales a normal map's slopes.


class Declared:
    """The base of dataclasses whose fields come from this module."""

    tag: ClassVar[str]
    """The name that checkpoints know one of Sunlit's own classes by. It never changes."""

    def __post_init__(self) -> None:
        checks.check_fields(self, **self._checks())

    @classmethod
    def inputs(cls) -> Mapping[str, Input]:
        """The fields that its recipe takes."""
        return cls._declared("input")

    @classmethod
    def ranges(cls) -> dict[str, Range]:
        """The inputs that are numbers or colours, by name."""
        return {
            name: Range(each.low, each.high, each.form is Form.COLOR)
            for name, each in cls.inputs().items()
            if each.form in (Form.NUMBER, Form.COLOR)
        }

    @classmethod
    @functools.cache
    def _checks(cls) -> dict[str, Check]:
        found = dict(cls._declared("check"))
        if cls.__eq__ is not object.__eq__:  # Compared by value, which an array cannot be.
            for name, each in cls.inputs().items():
                if each.form in (Form.POSITION, Form.DIRECTION):
                    found[name] = _as_tuple(found[name])
        return found

    @classmethod
    @functools.cache
    def _declared(cls: Any, key: str) -> dict[str, Any]:
        fields = dataclasses.fields(cls)
        return {field.name: field.metadata[key] for field in fields if key in field.metadata}


@dataclass(frozen=True, eq=False)
class Texture(Declared):
    """The base of all textures. A texture gives RGBA; an input that needs a number takes red.

    `+`, `-`, `*`, `/`, `**` and `abs` act on each channel, and take numbers and colours too.
    """

    __array_ufunc__ = None  # NumPy's values leave their operators to these.

    _depth: int = dataclasses.field(default=1, init=False, repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        depth = 1 + _depth_within([*self._operands()])
        if depth > MAX_NESTING:
            raise NestingError(f"textures are nested past the limit of {MAX_NESTING}")
        object.__setattr__(self, "_depth", depth)

    def _operands(self) -> Iterable[object]:
        return vars(self).values()

    def __add__(self, other: "Operand") -> "Texture":
        return _combined("+", self, other)

    def __radd__(self, other: "Operand") -> "Texture":
        return _combined("+", other, self)

    def __sub__(self, other: "Operand") -> "Texture":
        return _combined("-", self, other)

    def __rsub__(self, other: "Operand") -> "Texture":
        return _combined("-", other, self)

    def __mul__(self, other: "Operand") -> "Texture":
        return _combined("*", self, other)

    def __rmul__(self, other: "Operand") -> "Texture":
        return _combined("*", other, self)

    def __truediv__(self, other: "Operand") -> "Texture":
        return _combined("/", self, other)

    def __rtruediv__(self, other: "Operand") -> "Texture":
        return _combined("/", other, self)

    def __pow__(self, other: "Operand") -> "Texture":
        return _combined("**", self, other)

    def __rpow__(self, other: "Operand") -> "Texture":
        return _combined("**", other, self)

    def __neg__(self) -> "Texture":
        return _combined("-", 0, self)

    def __pos__(self) -> "Texture":
        return self

    def __abs__(self) -> "Texture":
        return _combined("abs", self, self)


Operand: TypeAlias = Texture | checks.Color


def nodes_of(root: object) -> Iterator[Declared]:
    """The materials, lights and textures within one, and itself, each once."""
    seen = set[int]()
    waiting = [root]
    while waiting:
        if isinstance(each := waiting.pop(), tuple):
            waiting += each
        elif isinstance(each, Declared) and id(each) not in seen:
            seen.add(id(each))
            waiting += vars(each).values()
            yield each


def texture_or(constant: Check) -> Check:
    return lambda name, value: value if isinstance(value, Texture) else constant(name, value)


def setting(check: Check, default: Any = MISSING) -> Any:
    """A field that is checked, and that the recipe does not take."""
    return dataclasses.field(default=default, metadata={"check": check})


def number_input(
    default: Any = MISSING, low: float = 0, high: float = 1, *, textured: bool = True
) -> Any:
    check = checks.number(low, high)
    return _input(default, texture_or(check) if textured else check, Input(Form.NUMBER, low, high))


def color_input(
    default: Any = MISSING, low: float = 0, high: float = 1, *,
    textured: bool = True, is_data: bool = False,
) -> Any:  # fmt: skip
    """With `is_data`, the three channels are numbers, such as indices of refraction."""
    check = (checks.channels if is_data else checks.color)(high, low=low)
    declared = Input(Form.COLOR, low, high, is_data)
    return _input(default, texture_or(check) if textured else check, declared)


def boolean_input(default: Any = MISSING) -> Any:
    return _input(default, checks.boolean, Input(Form.BOOLEAN))


def choice_input(*choices: str, default: Any = MISSING) -> Any:
    return _input(default, checks.one_of(choices), Input(Form.CHOICE, choices=choices))


def normal_input(*, strength: str = "") -> Any:
    """A material's further normal map, or `None` for the surface's own normal."""
    return _input(None, optional_texture, Input(Form.NORMAL, strength=strength))


def position_input() -> Any:
    return _input(MISSING, checks.point, Input(Form.POSITION))


def direction_input() -> Any:
    return _input(MISSING, checks.direction, Input(Form.DIRECTION))


optional_texture = checks.optional(checks.instance_of(Texture, "a texture"))


def _input(default: Any, check: Check, declared: Input) -> Any:
    return dataclasses.field(default=default, metadata={"check": check, "input": declared})


def _as_tuple(check: Check) -> Check:
    return lambda name, value: tuple(check(name, value).tolist())


def _combined(operator: str, first: Operand, second: Operand) -> Texture:
    from sunlit.scene.formulas import combined  # A formula is itself a texture.

    formula: Texture = combined(operator, first, second)
    return formula


def _depth_within(value: object) -> int:
    if isinstance(value, list | tuple):
        return max(map(_depth_within, value), default=0)
    return value._depth if isinstance(value, Texture) else 0
