"""Typed access to a plugin's properties and children, which notices what nobody asked for."""

import math
from collections.abc import Callable, Collection, Hashable, Mapping
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from sunlit.errors import SceneError
from sunlit.files.sources import UnreadableFileError, quote
from sunlit.formats.mitsuba.document import Child, Document, Plugin
from sunlit.formats.mitsuba.transforms import read_transform, read_xyz
from sunlit.formats.xml.elements import Element
from sunlit.formats.xml.values import BOOLEAN, STRING, Kind, Numbers, Written, create, nearest_name
from sunlit.scene import checks, transforms
from sunlit.scene.transforms import Matrix

T = TypeVar("T")

Builders: TypeAlias = Mapping[str, Callable[["Node"], T]]
"""For each value of a tag's `type`, the function that makes the object. "*" takes any other."""

MAX_REFERENCE_DEPTH = 48
MAX_GRAPH_SIZE = 1000

_GRAPH_TAGS = "bsdf", "texture"


def _finite(text: str) -> float:
    if not abs(number := float(text)) < 1e38:
        raise ValueError(text)
    return number


NUMBER = Kind("a finite number", _finite)


class Workshop:
    """Builds each plugin once, however often it is referred to, and reads each file once."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self._made: dict[Hashable, Any] = {}
        self._open: list[Plugin] = []
        self._sizes: dict[Plugin, int] = {}

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._made:
            self._made[key] = make()
        made: T = self._made[key]
        return made

    def build(self, plugin: Plugin, builders: Builders[T]) -> T:
        return self.once((plugin, id(builders)), lambda: self._build(plugin, builders))

    def _build(self, plugin: Plugin, builders: Builders[T]) -> T:
        node = Node(plugin, self)
        if plugin in self._open:
            raise node.error("refers to itself")
        if len(self._open) >= MAX_REFERENCE_DEPTH:
            raise node.error(f"passes the limit of {MAX_REFERENCE_DEPTH} nested plugins")
        builder = builders.get(node.kind) or builders.get("*")
        if builder is None:
            raise node.error(f"is not supported here; Sunlit reads {', '.join(builders)}")
        self._open.append(plugin)
        built = builder(node)
        self._open.pop()
        node.finish()
        if plugin.tag in _GRAPH_TAGS:  # Shared parts can double the work at each level.
            parts = map(self.document.target, plugin.children)
            self._sizes[plugin] = 1 + sum(self._sizes.get(each, 0) for each in parts)
            if self._sizes[plugin] > MAX_GRAPH_SIZE:
                raise node.error(f"passes the limit of {MAX_GRAPH_SIZE:,} parts")
        return built


class Node:
    """A plugin being built. Its builder takes properties and children; `finish` checks the rest."""

    def __init__(self, plugin: Plugin, workshop: Workshop) -> None:
        self.workshop = workshop
        self.element = plugin.element
        self.location = plugin.element.location
        self.kind = plugin.kind
        self.tag = plugin.tag
        self.is_legacy = plugin.is_legacy
        self.search_path = plugin.search_path
        self._properties = dict(plugin.properties)
        self._children = list(plugin.children)
        self._known: set[str] = set()

    def error(self, cause: str) -> SceneError:
        """`cause` goes on from the plugin's name."""
        return self.location.error(f"{self.element} {cause}")

    def has(self, name: str) -> bool:
        """Whether a property or a child of this name is there, and not yet taken."""
        return name in self._properties or any(each.name == name for each in self._children)

    def is_animated(self) -> bool:
        """Whether its "to_world" is an `<animation>`, and is not yet taken."""
        return "to_world" in self._properties and self._properties["to_world"].tag == "animation"

    def take(self, name: str) -> Element | None:
        """A property's own element."""
        self._known.add(name)
        return self._properties.pop(name, None)

    def ignore(self, *names: str) -> None:
        """Accept properties that do not change the picture."""
        for name in names:
            self.take(name)

    def ignore_rest(self) -> None:
        self._properties.clear()
        self._children.clear()

    def note(self, cause: str) -> None:
        """Warn that the plugin is read only roughly. `cause` goes on from its name."""
        self.location.warn(f"{self.element} {cause}")

    def label(self) -> str:
        """A name for the tables of the ID passes."""
        return self.element.attributes.get("id", f"{self.kind} (line {self.location.line})")

    def refuse(self, *names: str) -> None:
        """Raise an error if any of these inputs is given."""
        for name in filter(self.has, names):
            element = self.take(name) or next(c.element for c in self._children if c.name == name)
            raise element.location.error(f"{element} is not supported in {self.element}")

    def get(self, name: str, kind: Kind[T]) -> Written[T] | None:
        """A property, if it is there."""
        if (element := self.take(name)) is None:
            return None
        text = element.attribute("value")
        element.allow_attributes("name", "value")
        return kind.read(element.attributes["name"], text, element.location)

    def get_or(self, name: str, kind: Kind[T], default: object) -> Written[T]:
        return self.get(name, kind) or kind.read(name, str(default), self.location)

    def require(self, name: str, kind: Kind[T]) -> Written[T]:
        if (written := self.get(name, kind)) is None:
            raise self.error(f'needs the property "{name}"')
        return written

    def number(
        self, name: str, default: float, low: float = -math.inf, high: float = math.inf
    ) -> float:
        """A finite number from `low` to `high`."""
        written = self.get_or(name, NUMBER, default)
        return float(self.create(checks.number(low, high), field="value", value=written))

    def flag(self, name: str, default: bool = False) -> bool:
        written = self.get(name, BOOLEAN)
        return default if written is None else written.value

    def word(self, name: str, choices: Collection[str], default: str) -> str:
        """One of some lower-case words, in any letter case."""
        written = self.get_or(name, STRING, default)
        if (word := written.value.strip().lower()) not in choices:
            raise written.error(f"one of {', '.join(choices)}")
        return word

    def vector(self, name: str) -> Written[Numbers] | None:
        """A `<point>` or a `<vector>`, if it is there."""
        if (element := self.take(name)) is None:
            return None
        written = read_xyz(element, 0, "name")
        self.create(checks.point, field="value", value=written)
        return written

    def transform(self, name: str = "to_world") -> Matrix:
        """A `<transform>`, or the identity."""
        if (element := self.take(name)) is None:
            return transforms.identity()
        return read_transform(element, is_legacy=self.is_legacy)

    def file(self, suffixes: Collection[str], read: Callable[[Path], T]) -> T:
        """What `read` makes of the file that "filename" names."""
        return self.read_file(self.require("filename", STRING), suffixes, read)

    def read_file(
        self, name: Written[str], suffixes: Collection[str], read: Callable[[Path], T]
    ) -> T:
        path = self.search_path.find(name, suffixes)
        try:
            return self.workshop.once((read, path), lambda: read(path))
        except UnreadableFileError as error:
            raise name.location.error(f"cannot read {quote(name.text)}: {error.reason}") from None

    def child(self, tag: str, builders: Builders[T], name: str | None = None) -> T | None:
        """The one child with this tag, and this name if one is given, if it is there."""
        found = self.take_children(tag, name)
        if len(found) > 1:
            second = found[1].element
            raise second.location.error(f"{second} is a second {name or tag} in {self.element}")
        return self.build(found[0], builders) if found else None

    def children(self, tag: str, builders: Builders[T]) -> list[T]:
        return [self.build(each, builders) for each in self.take_children(tag)]

    def child_names(self, tag: str) -> list[str]:
        """As they are written, of the children that `take_children` would give."""
        target = self.workshop.document.target
        found = (each for each in self._children if target(each).tag == tag)
        return [each.element.attributes.get("name", "") for each in found]

    def take_children(self, tag: str, name: str | None = None) -> list[Child]:
        """Children that are not built, so that nothing in them can be an error."""
        if name is not None:
            self._known.add(name)
        taken: list[Child] = []
        left: list[Child] = []
        for child in self._children:
            matches = name in (None, child.name) and self.workshop.document.target(child).tag == tag
            (taken if matches else left).append(child)
        self._children = left
        return taken

    def build(self, child: Child, builders: Builders[T]) -> T:
        return self.workshop.build(self.workshop.document.target(child), builders)

    def create(self, make: Callable[..., T], /, **fields: Any) -> T:
        """Call `make` with the fields that are there; see `values.create`."""
        return create(self.location, make, **fields)

    def finish(self) -> None:
        """What was not taken is an error, though for a property of 0.6 it is only a warning."""
        for child in self._children:
            raise child.element.misplaced_in(self.element)
        for name, element in self._properties.items():
            cause = f"unknown or unused property {quote(element.attributes['name'])}"
            cause += f" of {self.element}"
            if not self.is_legacy:
                nearest = nearest_name(name, self._known)
                hint = f'; the nearest known is "{nearest}"' if nearest else ""
                raise element.location.error(cause + hint)
            element.location.warn(f"{cause} is ignored")
