"""Digests of scene objects, by their content. docs/long-jobs.md states the function.

Stored checkpoints depend on every byte that is hashed here.
"""

import dataclasses
import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sunlit.compiler.fingerprint import source_digest
from sunlit.kernels.recipes import recipe_of, recipe_owner
from sunlit.kernels.textures.shaders import ShaderKernel
from sunlit.scene.colormaps import scalars_of

_LABELS = "name", "origin"
_SMALL_ARRAY = 16
_PLAIN = str, int, float, tuple, type(None), np.generic


class Field(NamedTuple):
    name: str
    stored_name: str
    default: Any


class Kind(NamedTuple):
    """What a class is known by, and the fields that count, in the order of their stored names."""

    tag: str
    fields: list[Field]


class Digests:
    """`files` has the digest of each image file, or a list of them with their UDIM tiles.

    Whatever is shared is hashed once, with the same result as for copies.
    """

    def __init__(self, files: Mapping[Path, Any]) -> None:
        self.files = files
        self._known: dict[int, tuple[object, bytes]] = {}
        self._kinds: dict[type, Kind] = {}

    def of(self, value: Any) -> bytes:
        if value is None or isinstance(value, str):
            return sha256(repr(value).encode())
        if isinstance(value, int | float | np.generic):
            return sha256(f"{float(value) + 0.0:.10g}".encode())
        if id(value) not in self._known:
            self._known[id(value)] = value, self._compute(value)
        return self._known[id(value)][1]

    def of_fields(self, instance: object, fields: list[Field]) -> list[bytes]:
        """The names and values of those that are not at their defaults."""
        parts = []
        for field in fields:
            value = getattr(instance, field.name)
            if not self._is_default(value, field):
                parts += [field.stored_name.encode(), self.of(value)]
        return parts

    def _compute(self, value: Any) -> bytes:
        if isinstance(value, bytes):
            return sha256(value)
        if isinstance(value, Path):
            return self._of_file(self.files[value])
        if scalars := scalars_of(value):
            return sha256(b"scalars", self.of(scalars.places), self.of(scalars.palette.colors))
        if isinstance(value, np.ndarray):
            return self._of_array(value)
        if isinstance(value, list | tuple):
            return self._of_sequence(value)
        if type(value) not in self._kinds:
            self._kinds[type(value)] = self._kind(type(value))
        kind = self._kinds[type(value)]
        return sha256(kind.tag.encode(), *self.of_fields(value, kind.fields))

    def _kind(self, cls: type) -> Kind:
        return kind_of(cls)

    def _of_file(self, file: Any) -> bytes:
        if isinstance(file, list):
            tiles = (sha256(b"list", self.of(tile), self._of_file(each)) for tile, each in file)
            return sha256(b"list", *tiles)
        return bytes.fromhex(file) if file else self.of(None)

    def _of_array(self, array: Any) -> bytes:
        if array.size <= _SMALL_ARRAY and array.dtype == np.float64:
            # Transforms come from trigonometry, whose last digits differ between machines.
            exponent = np.frexp(np.abs(array).max(initial=0) * 1.1)[1]
            array = np.append(np.rint(np.ldexp(array, 42 - exponent)) + 0.0, exponent)
        return sha256(f"{array.dtype.str}{array.shape}".encode(), np.ascontiguousarray(array))

    def _of_sequence(self, items: Any) -> bytes:
        digests = [*map(self.of, items)]
        is_repeat = len(items) in (2, 3) and len(set(digests)) == 1
        if is_repeat and isinstance(items[0], str | int | float):  # Grey, or one value for u and v.
            return digests[0]
        return sha256(b"list", *digests)

    def _is_default(self, value: Any, field: Field) -> bool:
        default = field.default
        if default is dataclasses.MISSING:
            return False
        if not isinstance(default, _PLAIN):
            return self.of(value) == self.of(default)
        if isinstance(value, np.ndarray):
            return isinstance(default, tuple) and np.array_equal(value, default)
        if isinstance(value, tuple) and value and not isinstance(default, tuple):
            return all(isinstance(item, _PLAIN) and item == default for item in value)
        return isinstance(value, _PLAIN) and bool(value == default)


def kind_of(cls: type) -> Kind:
    """A class of Sunlit's is known by its `tag`, which outlives its name.

    One that a user has given a recipe is known by that, and by all the fields that it adds, since
    their defaults may be edited. Any other is the class that it derives from.
    """
    base = next(each for each in cls.__mro__ if each.__module__.startswith("sunlit."))
    fields = fields_of(base) if dataclasses.is_dataclass(base) else []
    owner = recipe_owner(cls)
    if owner is None or issubclass(base, owner):
        return Kind(getattr(base, "tag", ""), fields)
    inherited = {field.name for field in fields}
    own = (field for field in fields_of(owner) if field.name not in inherited)
    added = [field._replace(default=dataclasses.MISSING) for field in own]
    meanings = {
        name: (float(each.low), float(each.high), each.is_data, each.choices, each.strength)
        for name, each in sorted(owner.inputs().items())
        if name not in inherited
    }
    kernel = recipe_of(owner)
    digest = kernel.digest if isinstance(kernel, ShaderKernel) else source_digest(kernel)
    return Kind(f"{digest}{meanings}", sorted(fields + added, key=_stored_name))


def fields_of(cls: Any) -> list[Field]:
    """A class's `stored_names` maps each field that has been renamed to the name that it had.

    Its `unhashed` fields are left out, for an identity holds their effect instead.
    """
    unhashed = getattr(cls, "unhashed", ())
    renamed = getattr(cls, "stored_names", {})
    fields = [
        Field(each.name, renamed.get(each.name, each.name), _default(each))
        for each in dataclasses.fields(cls)
        if each.init
        and not (each.name in _LABELS and each.type is str)
        and each.name not in unhashed
    ]
    return sorted(fields, key=_stored_name)


def _stored_name(field: Field) -> str:
    return field.stored_name


def _default(field: dataclasses.Field[Any]) -> Any:
    return (
        field.default if field.default_factory is dataclasses.MISSING else field.default_factory()
    )


def sha256(*parts: Any) -> bytes:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.digest()
