"""Typed access to an object's properties and children, which notices what nobody asked for."""

import difflib
import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from sunlit.files.sources import UnreadableFileError, quote
from sunlit.formats.nori.transforms import read_transform
from sunlit.formats.xml.elements import Element
from sunlit.formats.xml.values import STRING, Kind, Written, create, nearest_name
from sunlit.scene.materials import Material
from sunlit.scene.shapes import Mesh
from sunlit.scene.transforms import Matrix

T = TypeVar("T")

Builders: TypeAlias = Mapping[str, Callable[["Node"], T]]
"""For each value of a tag's `type`, the function that makes the object."""

_FileCache: TypeAlias = dict[tuple[Callable[[Path], Any], str], Any]

_PROPERTY_TAGS = {"float", "integer", "boolean", "string", "color", "point", "vector", "transform"}


class Node:
    """An object's element. Its builder takes properties and children; `finish` checks the rest."""

    def __init__(self, element: Element, files: _FileCache) -> None:
        self.element = element
        self.location = element.location
        self._files = files
        self._properties: dict[str, Element] = {}
        self._children: list[Element] = []
        self._known_properties: set[str] = set()
        self._known_ids: dict[str, str] = {}
        for child in element.children:
            if child.tag in _PROPERTY_TAGS:
                self._add_property(child)
            else:
                self._children.append(child)

    def get(self, name: str, kind: Kind[T]) -> Written[T] | None:
        """A property, if it is there."""
        element = self._take_property(name)
        if element is None:
            return None
        written = kind.read(name, element.attribute("value"), element.location)
        element.allow_attributes("name", "value")
        return written

    def get_or(self, name: str, kind: Kind[T], default: str) -> Written[T]:
        """A property, or the text that stands in for it."""
        return self.get(name, kind) or kind.read(name, default, self.location)

    def require(self, name: str, kind: Kind[T]) -> Written[T]:
        """A property that must be there."""
        written = self.get(name, kind)
        if written is None:
            similar = difflib.get_close_matches(name, self._properties, n=1)
            hint = f"; it has {quote(similar[0])}" if similar else ""
            raise self.location.error(f'{self.element} needs the property "{name}"{hint}')
        return written

    def transform(self, name: str) -> Written[Matrix] | None:
        """A `<transform>` property, if it is there."""
        element = self._take_property(name)
        return None if element is None else read_transform(element)

    def file(self, name: str, read: Callable[[Path], T]) -> T:
        """What `read` makes of the file that a property names. Each file is read once."""
        written = self.require(name, STRING)
        path = self.location.path.parent / written.value.replace("\\", "/")
        key = (read, os.path.realpath(path))
        if key not in self._files:
            try:
                self._files[key] = read(path)
            except UnreadableFileError as error:
                cause = f"cannot read {name} {quote(written.text)}: {error.reason}"
                raise written.location.error(cause) from None
        content: T = self._files[key]
        return content

    def child(self, tag: str, builders: Builders[T], *, id: str | None = None) -> T | None:
        """The one child with this tag, and this id if one is given, if it is there."""
        found = self._take_children(tag, id)
        if len(found) > 1:
            first, second = found[:2]
            raise second.location.error(
                f"{second} repeats the {tag} on line {first.location.line}; "
                f"{self.element} takes only one"
            )
        return self._build(found[0], builders) if found else None

    def children(self, tag: str, builders: Builders[T]) -> list[T]:
        """All children with this tag."""
        return [self._build(element, builders) for element in self._take_children(tag, None)]

    def create(self, make: Callable[..., T], /, **fields: Any) -> T:
        """Call `make` with the fields that are there; see `values.create`."""
        return create(self.location, make, **fields)

    def finish(self) -> None:
        """Refuse the children, and warn of the properties, that were not taken."""
        if self._children:
            child = self._children[0]
            if child.tag in self._known_ids.values():
                ids = ", ".join(self._known_ids)
                raise child.location.error(f"{child} in {self.element} needs an id among {ids}")
            raise child.misplaced_in(self.element)
        for name, element in self._properties.items():
            cause = f"unknown property {quote(name)} of {self.element} is ignored"
            nearest = nearest_name(name, [*self._known_properties, *self._known_ids])
            if nearest in self._known_ids:
                cause += f'; the nearest known is <{self._known_ids[nearest]} id="{nearest}">'
            elif nearest is not None:
                cause += f'; the nearest known is "{nearest}"'
            element.location.warn(cause)

    def _add_property(self, element: Element) -> None:
        name = element.attribute("name")
        if element.tag != "transform":
            element.allow_no_children()
        if name in self._properties:
            earlier = self._properties[name].location.line
            element.location.warn(f"property {quote(name)} replaces the one on line {earlier}")
        self._properties[name] = element

    def _take_property(self, name: str) -> Element | None:
        self._known_properties.add(name)
        return self._properties.pop(name, None)

    def _take_children(self, tag: str, id: str | None) -> list[Element]:
        if id is not None:
            self._known_ids[id] = tag
        taken: list[Element] = []
        left: list[Element] = []
        for child in self._children:
            matches = child.tag == tag and id in (None, child.attributes.get("id"))
            (taken if matches else left).append(child)
        self._children = left
        return taken

    def _build(self, element: Element, builders: Builders[T]) -> T:
        kind = element.attribute("type")
        if kind not in builders:
            known = ", ".join(builders)
            raise element.location.error(
                f"unknown {element.tag} type {quote(kind)}; known: {known}"
            )
        element.allow_attributes("type", "id")
        node = Node(element, self._files)
        built = builders[kind](node)
        node.finish()
        if isinstance(built, Material | Mesh):  # For the tables of the ID passes.
            label = (
                built.name if isinstance(built, Mesh) else f"{kind} (line {element.location.line})"
            )
            built = replace(built, name=element.attributes.get("id", label))
        return built
