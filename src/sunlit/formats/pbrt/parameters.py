"""A statement's parameter list, read by name and type."""

import re
from collections.abc import Callable, Collection, Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from sunlit.errors import FieldError, SceneError
from sunlit.files.sources import Location
from sunlit.formats.assets import IMAGE_SUFFIXES
from sunlit.formats.pbrt.numbers import read_numbers
from sunlit.formats.pbrt.scanner import Parameter, named, unquoted
from sunlit.formats.ptex.sheets import Sheet
from sunlit.scene.checks import Channels, Triple
from sunlit.scene.materials import Material
from sunlit.scene.textures import ColorInput, NumberInput

SPECTRUM_TYPES = "rgb", "xyz", "spectrum", "blackbody"

Default = TypeVar("Default")

_FEW_NUMBERS = 1024
_HAS_PLACE = re.compile(r":\d+: ")


class Purpose(NamedTuple):
    """pbrt makes a texture anew for each. An image takes the `gain` before it is inverted."""

    is_float: bool = False
    is_albedo: bool = False
    gain: float = 1.0


class Scope(Protocol):
    """What the names in a statement refer to."""

    @property
    def version(self) -> int: ...

    def file(self, reference: str, suffixes: Collection[str], where: Location) -> Path: ...

    def ptex(self, path: Path, where: Location) -> Sheet: ...

    def once(self, key: Hashable, make: Callable[[], Default]) -> Default: ...

    def texture(self, name: str, where: Location, purpose: Purpose) -> ColorInput | None: ...

    def material(self, name: str, where: Location) -> Material | None: ...

    def reflectance(self, parameter: Parameter) -> Channels: ...

    def emission(self, parameter: Parameter | None) -> Channels: ...


class Parameters:
    """Remembers which were asked for, so that the rest can be reported.

    `inherited` ones come from `Attribute` statements. They yield to the statement's own, and may
    go unused.
    """

    def __init__(
        self,
        own: dict[str, Parameter],
        location: Location,
        scope: Scope,
        inherited: dict[str, Parameter] | None = None,
    ) -> None:
        self.location = location
        self.scope = scope
        self._all = inherited | own if inherited else own
        self._unused = dict(own)

    @property
    def version(self) -> int:
        """Of pbrt: 3 or 4."""
        return self.scope.version

    def __contains__(self, name: str) -> bool:
        return name in self._all

    def type_of(self, name: str) -> str | None:
        """All points, vectors and normals are "point2" or "point3", and "color" is "rgb"."""
        return self._all[name].type if name in self._all else None

    def find(self, name: str, *types: str) -> Parameter | None:
        parameter = self._all.get(name)
        if parameter is None:
            return None
        if parameter.type in types:
            self._unused.pop(name, None)
            return parameter
        if name in self._unused and self.version > 3:
            raise parameter.error(f"must be of type {' or '.join(types)}, not {parameter.type}")
        return None

    def number(self, name: str, default: Default) -> float | Default:
        parameter = self.find(name, "float", "integer")
        return float(exactly(1, parameter)[0]) if parameter else default

    def integer(self, name: str, default: Default) -> int | Default:
        parameter = self.find(name, "integer")
        return int(exactly(1, parameter, np.int32)[0]) if parameter else default

    def vector(self, name: str, default: Triple) -> NDArray[np.float64]:
        """A point, a vector or a normal."""
        parameter = self.find(name, "point3")
        return exactly(3, parameter) if parameter else np.array(default, np.float64)

    def numbers(self, name: str, count: int) -> list[float] | None:
        parameter = self.find(name, "float", "integer")
        return [*map(float, exactly(count, parameter))] if parameter else None

    def rows(
        self, name: str, width: int, dtype: type[np.number[Any]], *types: str
    ) -> NDArray[Any] | None:
        """A new array of `width` columns."""
        parameter = self.find(name, *types)
        if parameter is None:
            return None
        values = read_numbers(parameter, dtype)
        if len(values) % width:
            raise parameter.error(f"has {len(values):,} numbers, not a multiple of {width}")
        rows = values.reshape(-1, width)
        return rows.copy() if len(values) < _FEW_NUMBERS else rows  # A view is a second object.

    def boolean(self, name: str, default: bool) -> bool:
        parameter = self.find(name, "bool")
        if parameter is None:
            return default
        if (word := one_string(parameter)) not in ("true", "false"):
            raise parameter.error(f"must be true or false, not {named(word)}")
        return word == "true"

    def text(self, name: str, default: Default) -> str | Default:
        parameter = self.find(name, "string")
        return one_string(parameter) if parameter else default

    def texts(self, name: str) -> list[str]:
        parameter = self.find(name, "string")
        return [*map(unquoted, parameter.items())] if parameter else []

    def choice(self, name: str, choices: Collection[str], default: str) -> str:
        word = self.text(name, default)
        if word not in choices:
            raise self.error(name, f"must be one of {', '.join(choices)}, not {named(word)}")
        return word

    def color(self, name: str, default: Default) -> Channels | Default:
        """Any spectrum that is not a light's, in linear sRGB."""
        parameter = self.find(name, *SPECTRUM_TYPES)
        return self.scope.reflectance(parameter) if parameter else default

    def emission(self, name: str) -> Channels:
        """A light's spectrum, as its version scales it. The default is white."""
        return self.scope.emission(self.find(name, *SPECTRUM_TYPES))

    def number_or_texture(self, name: str, default: Default) -> NumberInput | Default:
        return self.value_or_texture(name, default, Purpose(is_float=True))  # type: ignore[return-value]

    def color_or_texture(self, name: str, default: Default) -> ColorInput | Default:
        """A reflectance or a transmittance."""
        return self.value_or_texture(name, default, Purpose(is_albedo=True))

    def index_or_texture(self, name: str, default: Default) -> ColorInput | Default:
        return self.value_or_texture(name, default, Purpose())

    def value_or_texture(
        self, name: str, default: Default, purpose: Purpose
    ) -> ColorInput | Default:
        """The `gain` acts only on a texture."""
        types = ("float", "integer") if purpose.is_float else SPECTRUM_TYPES
        parameter = self.find(name, *types, "texture")
        if parameter is None or parameter.type != "texture":
            return self.number(name, default) if purpose.is_float else self.color(name, default)
        texture = self.scope.texture(one_string(parameter), parameter.location, purpose)
        return default if texture is None else texture

    def file(self, name: str, suffixes: Collection[str]) -> Path | None:
        """None if no file is named. One that is named and missing is an error."""
        reference = self.text(name, "")
        return self.scope.file(reference, suffixes, self.where(name)) if reference else None

    def image(self, name: str) -> Path | None:
        return self.file(name, (*IMAGE_SUFFIXES, ".pfm", ".qoi"))

    def ignore(self, *names: str) -> None:
        """Accept parameters that do not change the picture."""
        for name in names:
            self._unused.pop(name, None)

    def unused(self) -> dict[str, Parameter]:
        return self._unused

    def report_unused(self) -> None:
        """pbrt-v4 stops at a parameter that nothing reads, and pbrt-v3 warns of it."""
        for parameter in self._unused.values():
            cause = f"unknown or unused parameter {named(parameter.name)}"
            if self.version > 3:
                raise parameter.location.error(cause)
            parameter.location.warn(cause)
        self._unused = {}

    def where(self, name: str) -> Location:
        return self._all[name].location if name in self._all else self.location

    def error(self, name: str, cause: str) -> SceneError:
        """An error at a parameter, whose name starts the sentence."""
        return self.where(name).error(f"{named(name)} {cause}")

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Put the statement's place on what the scene's classes find wrong."""
        try:
            yield
        except FieldError as error:
            raise self.where(error.field).error(str(error)) from None
        except SceneError as error:
            if _HAS_PLACE.search(str(error)):
                raise
            raise self.location.error(str(error)) from None


def unsupported(where: Location, what: str, name: str, known: Collection[str]) -> SceneError:
    return where.error(
        f"the {what} {named(name)} is not supported; Sunlit reads {', '.join(known)}"
    )


def exactly(
    count: int, parameter: Parameter, dtype: type[np.number[Any]] = np.float64
) -> NDArray[Any]:
    values = read_numbers(parameter, dtype)
    if len(values) != count:
        wanted = "one number" if count == 1 else f"{count} numbers"
        raise parameter.error(f"takes {wanted}, not {len(values):,}")
    return values


def one_string(parameter: Parameter) -> str:
    items = parameter.items()
    if len(items) != 1:
        raise parameter.error(f"takes one value, not {len(items):,}")
    if parameter.type != "bool" and not items[0].startswith('"'):
        raise parameter.error(f"takes a name in quotation marks, not {named(items[0])}")
    return unquoted(items[0])
