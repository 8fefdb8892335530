"""A scene's files as one graph of plugins, with includes, parameters and references resolved."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from sunlit.files.sources import UnreadableFileError, quote
from sunlit.formats.assets import AssetResolver
from sunlit.formats.limits import Includes
from sunlit.formats.mitsuba.files import SearchPath
from sunlit.formats.mitsuba.parameters import Parameters
from sunlit.formats.xml.elements import MAX_ELEMENTS, MAX_NESTING, Element, parse
from sunlit.formats.xml.values import STRING, Written

_PLUGIN_TAGS = {
    *("bsdf", "emitter", "film", "integrator", "medium", "phase", "rfilter", "sampler"),
    *("sensor", "shape", "subsurface", "texture", "volume"),
}
_PROPERTY_TAGS = {
    *("boolean", "integer", "float", "string", "point", "vector", "rgb", "spectrum", "transform"),
    *("srgb", "blackbody", "animation"),  # Of 0.6.
}
_VERSION = re.compile(r"\s*([0-9]{1,9})(\.[0-9]+){0,2}\s*")
_HUMP = re.compile(r"(?<=[a-z])[A-Z]+")


class Child(NamedTuple):
    """A nested plugin or a reference. `name` is the input of its parent that it fills, or ""."""

    name: str
    element: Element
    plugin: "Plugin | None"


@dataclass(eq=False, slots=True)
class Plugin:
    """An element with a `type`. Its properties have Mitsuba 3's names, whatever its version."""

    element: Element
    is_legacy: bool
    search_path: SearchPath
    properties: dict[str, Element] = field(default_factory=dict)
    children: list[Child] = field(default_factory=list)

    @property
    def tag(self) -> str:
        return "texture" if self.element.tag == "spectrum" else self.element.tag

    @property
    def kind(self) -> str:
        kind = self.element.attributes.get("type", "").strip()
        return kind.lower() if self.is_legacy else kind


class Document:
    """`is_legacy` is for files older than Mitsuba 2, and each file has its own version."""

    def __init__(self, root: Element, defines: Mapping[str, str]) -> None:
        path = root.location.path
        self.parameters = Parameters(defines)
        self._search_path = SearchPath(AssetResolver(path), (path.parent.resolve(),))
        self._ids: dict[str, Plugin] = {}
        self._includes = Includes(path)
        self._parsed: dict[Path, Element] = {}
        self._elements = 0
        self._references: list[Element] = []
        self._plugins: list[Plugin] = []
        self.scene = Plugin(root, _is_legacy(root, False), self._search_path)
        self._add_children(self.scene, root, self.scene.is_legacy, depth=0)
        for reference in self._references:
            self._named(reference)
        for plugin in self._plugins:
            if not plugin.is_legacy:  # Mitsuba 3 makes nothing until it has read every <path>.
                plugin.search_path = self._search_path

    def target(self, child: Child) -> Plugin:
        """The plugin itself, or the one that a reference names, even further on."""
        return child.plugin or self._named(child.element)

    def _named(self, element: Element) -> Plugin:
        if (name := element.attribute("id")) not in self._ids:
            raise element.location.error(f"{element} refers to an id that nothing has")
        return self._ids[name]

    def _add_children(self, parent: Plugin, source: Element, is_legacy: bool, depth: int) -> None:
        for child in source.children:
            self._add(parent, child, is_legacy, depth + 1)

    def _add(self, parent: Plugin, source: Element, is_legacy: bool, depth: int) -> None:
        element = self._substituted(source)
        if depth > MAX_NESTING:
            raise element.location.error(f"{element} passes the nesting limit of {MAX_NESTING}")
        tag = element.tag
        if tag in _PLUGIN_TAGS or (tag == "spectrum" and "type" in element.attributes):
            plugin = Plugin(element, is_legacy, self._search_path)
            self._plugins.append(plugin)
            element.allow_attributes("type", "id", "name", "version")
            element.attribute("type")
            if "id" in element.attributes:
                self._register(element.attributes["id"], plugin, element)
            parent.children.append(Child(_input_name(element, is_legacy), element, plugin))
            self._add_children(plugin, element, is_legacy, depth)
        elif tag in _PROPERTY_TAGS:
            self._add_property(parent, element, is_legacy)
        elif tag == "include":
            element.allow_no_children()
            self._include(parent, element, is_legacy, depth)
        else:
            self._follow_directive(parent, element, is_legacy)

    def _add_property(self, parent: Plugin, element: Element, is_legacy: bool) -> None:
        element.attribute("name")
        if element.tag == "transform":
            element = self._with_steps(element)
        elif element.tag == "animation":
            keys = [self._with_steps(self._substituted(each)) for each in element.children]
            element = replace(element, children=keys)
        else:
            element.allow_no_children()
        name = _input_name(element, is_legacy)
        if name in parent.properties:
            earlier = parent.properties[name].location.line
            element.location.warn(f"{element} replaces the one on line {earlier}")
        parent.properties[name] = element

    def _with_steps(self, transform: Element) -> Element:
        return replace(transform, children=[*map(self._substituted, transform.children)])

    def _follow_directive(self, parent: Plugin, element: Element, is_legacy: bool) -> None:
        if element.tag == "ref":
            self._references.append(element)
            parent.children.append(Child(_input_name(element, is_legacy), element, None))
        elif element.tag == "alias":
            self._register(element.attribute("as"), self._named(element), element)
        elif element.tag == "default":
            name = element.attribute("name")
            self.parameters.add_default(name, element.attribute("value"), element.location)
        elif element.tag == "path":
            self._search_path = self._search_path.with_named(_text(element, "value"))
        elif element.tag != "null":  # 0.6's placeholder.
            raise element.misplaced_in(parent.element)
        element.allow_no_children()

    def _include(self, parent: Plugin, element: Element, is_legacy: bool, depth: int) -> None:
        name = _text(element, "filename")
        path = self._search_path.find(name, (".xml",))
        if path not in self._parsed:
            try:
                self._parsed[path] = parse(path)
            except UnreadableFileError as error:
                raise name.location.error(f"cannot read {error}") from None
        root = self._parsed[path]
        is_legacy = _is_legacy(root, is_legacy)
        with self._includes.entering(path, path.stat().st_size, name.location):
            if root.tag == "scene":
                self._add_children(parent, root, is_legacy, depth)
            else:
                named = {key: value for key, value in element.attributes.items() if key == "name"}
                self._add(
                    parent, replace(root, attributes=root.attributes | named), is_legacy, depth + 1
                )

    def _register(self, name: str, plugin: Plugin, element: Element) -> None:
        if name in self._ids:
            earlier = self._ids[name].element.location
            raise element.location.error(f"the id {quote(name)} is already taken, at {earlier}")
        self._ids[name] = plugin

    def _substituted(self, element: Element) -> Element:
        """A copy, since a file may be included again with other values."""
        self._elements += 1
        if self._elements > MAX_ELEMENTS:
            limit = f"{MAX_ELEMENTS:,} elements, with those that are included"
            raise element.location.error(f"{element} passes the limit of {limit}")
        if not any("$" in text for text in element.attributes.values()):
            return element
        attributes = {
            name: self.parameters.substitute(text, element.location)
            for name, text in element.attributes.items()
        }
        return replace(element, attributes=attributes)


def _text(element: Element, attribute: str) -> Written[str]:
    return STRING.read(attribute, element.attribute(attribute), element.location)


def _is_legacy(root: Element, default: bool) -> bool:
    if "version" not in root.attributes:
        return default
    version = _text(root, "version")
    if not (match := _VERSION.fullmatch(version.value)):
        raise version.error("a version of Mitsuba, such as 3.0.0")
    return int(match[1]) < 2


def _input_name(element: Element, is_legacy: bool) -> str:
    name = element.attributes.get("name", "")
    return _HUMP.sub(lambda hump: f"_{hump[0].lower()}", name) if is_legacy else name
