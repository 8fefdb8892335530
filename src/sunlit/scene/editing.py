"""Finding things in a scene by name, and making changed copies of the scene."""

import dataclasses
import difflib
import numbers
import reprlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple, Self, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from sunlit.errors import SceneError
from sunlit.scene import checks, transforms
from sunlit.scene.camera import Camera
from sunlit.scene.checks import Triple
from sunlit.scene.lights import AreaLight, Environment, Light
from sunlit.scene.materials import Material
from sunlit.scene.media import Volume
from sunlit.scene.moving import centre_of, moved
from sunlit.scene.shapes import Shape
from sunlit.scene.sky import Sky
from sunlit.scene.upright import stood_upright

Key: TypeAlias = str | int
Kind: TypeAlias = Literal["object", "material", "light", "camera", "environment"]

_KINDS: tuple[Kind, ...] = get_args(Kind)
_kind = checks.optional(checks.one_of(_KINDS))


class _Match(NamedTuple):
    """The things of one kind that a key names. Objects and lights have their `places` in a list."""

    kind: Kind
    things: list[Any]
    places: Sequence[int] = ()


class Editable:
    """The methods of a `Scene` that change things in it. Each gives a copy that shares all else.

    A key is a name, and stands for all things of one kind that have it. "camera" and "environment"
    name those. A key may also be an index into `objects`, or with a `kind` into `materials` or
    `lights`. `kind` also says which is meant where things of several kinds share a name.
    """

    objects: Sequence[Shape]
    lights: Sequence[Light]
    camera: Camera | None
    up: str
    environment: Environment | Sky | str | None

    @property
    def materials(self) -> tuple[Material, ...]:
        """Those of its objects, each once, in the order of their first use."""
        return tuple({id(each.material): each.material for each in self.objects}.values())

    def find(self, key: Key, /, *, kind: Kind | None = None) -> Any:
        """The first object, material or light with this name, or at this index."""
        return self._only(key, self._matches(key, kind)).things[0]

    def edit(self, key: Key, /, *, kind: Kind | None = None, **changes: Any) -> Self:
        """With new values for the fields of an object, a material, a light, the camera or the sky.

        A material changes wherever it is used. An object passes on the fields that it lacks to its
        area light, and then to a copy of its material that it alone uses.
        """
        matches = self._matches(key, kind)
        owners = [each for each in matches if changes.keys() <= _fields(each.things[0])]
        match = self._only(key, owners or matches[:1])
        if match.kind == "object":
            return self._with(match, _object_editor(changes))
        return self._with(match, lambda thing: _edited(thing, changes))

    def move(
        self, key: Key, transform: ArrayLike, /, *,
        about: Triple | Literal["center"] = (0, 0, 0), kind: Kind | None = None,
    ) -> Self:  # fmt: skip
        """With an object, a light, the camera or the environment moved, turned or scaled.

        `transform` is an offset, or a 4x4 matrix that acts about the point `about`. That may be
        "center", for the middle of the thing's own box.
        """
        movable = [each for each in self._matches(key, kind) if each.kind != "material"]
        if not movable:
            raise SceneError(f"{key!r} is a material, which cannot be moved")
        match = self._only(key, movable)
        if isinstance(transform, Collection) and len(transform) == 3:
            matrix = transforms.translate(checks.point("transform", transform))
        else:
            matrix = transforms.affine("transform", transform)
        if isinstance(about, str):
            checks.one_of(["center"])("about", about)
            pivot = centre_of(match.things)
        else:
            pivot = checks.point("about", about)
        if np.any(pivot):
            matrix = transforms.translate(pivot) @ matrix @ transforms.translate(-pivot)
        return self._with(match, lambda thing: moved(stood_upright(thing, self.up), matrix))

    def swap(self, key: Key, new: Shape | Material | Light, /) -> Self:
        """With `new` in the place of the object, the material or the light that `key` names.

        A material is swapped wherever it is used. If `new` has no name, it takes the old one's.
        """
        checks.instance_of(Shape | Material | Light, "a shape, a material or a light")("new", new)
        kind: Kind = "object"
        if not isinstance(new, Shape):
            kind = "material" if isinstance(new, Material) else "light"
        [match] = self._matches(key, kind)
        named = new if new.name else replace(new, name=match.things[0].name)
        return self._with(match, lambda _: named)

    def add(self, *things: Shape | Volume | Light) -> Self:
        """With further objects and lights, after its own."""
        lights = [each for each in things if isinstance(each, Light)]
        objects = [each for each in things if not isinstance(each, Light)]
        return self._copy(objects=[*self.objects, *objects], lights=[*self.lights, *lights])

    def remove(self, key: Key, /, *, kind: Kind | None = None) -> Self:
        """Without an object, a light, the camera or the environment."""
        removable = [each for each in self._matches(key, kind) if each.kind != "material"]
        if not removable:
            raise SceneError(f"{key!r} is a material; swap it, or remove the objects that use it")
        return self._with(self._only(key, removable), lambda _: None)

    def _matches(self, key: Key, kind: Kind | None) -> list[_Match]:
        _kind("kind", kind)
        if isinstance(key, numbers.Integral):
            return [self._at(int(key), kind or "object")]
        checks.instance_of(str, "a name or an index")("key", key)
        kinds = [kind] if kind else _KINDS
        found = [self._named(str(key), each) for each in kinds]
        if matches := [each for each in found if each.things]:
            return matches
        if key == "environment" and "environment" in kinds:
            raise SceneError(
                f"the scene's environment is {self.environment!r}; "
                "give it one with dataclasses.replace(scene, environment=...)"
            )
        if key == "camera" and "camera" in kinds:
            raise SceneError(
                "the scene has no camera; give it one with dataclasses.replace(scene, camera=...)"
            )
        names = [name for each in kinds for name, _ in self._listing(each)]
        raise SceneError(f"the scene has no {kind or 'part'} named {key!r}{_hint(str(key), names)}")

    def _named(self, name: str, kind: Kind) -> _Match:
        listing = enumerate(self._listing(kind))
        found = {place: thing for place, (its, thing) in listing if name and its == name}
        return _Match(kind, [*found.values()], [*found])

    def _at(self, index: int, kind: Kind) -> _Match:
        things = self.materials if kind == "material" else [each for _, each in self._listing(kind)]
        if not -len(things) <= index < len(things):
            raise SceneError(f"the scene has no {kind} {index}; it has {len(things)} in all")
        return _Match(kind, [things[index]], [index % len(things)])

    def _listing(self, kind: Kind) -> list[tuple[str, Any]]:
        if kind in ("camera", "environment"):
            thing = getattr(self, kind)
            return [(kind, thing)] if dataclasses.is_dataclass(thing) else []
        if kind == "material":
            return [(part.name, part) for each in self.materials for part in _within(each)]
        return [(each.name, each) for each in (self.objects if kind == "object" else self.lights)]

    def _only(self, key: Key, matches: list[_Match]) -> _Match:
        if len(matches) > 1:
            kinds = " or ".join(f'kind="{each.kind}"' for each in matches)
            raise SceneError(f"things of several kinds are named {key!r}; say which with {kinds}")
        return matches[0]

    def _with(self, match: _Match, change: Callable[[Any], Any]) -> Self:
        """`change` gives what takes a thing's place, or `None` to remove it."""
        if match.kind in ("camera", "environment"):
            return self._copy(**{match.kind: change(match.things[0])})
        if match.kind == "material":
            return self._copy(objects=_with_materials(self.objects, match.things, change))
        field = f"{match.kind}s"
        things = [*getattr(self, field)]
        for place in match.places:
            things[place] = change(things[place])
        return self._copy(**{field: [each for each in things if each is not None]})

    def _copy(self, **changes: Any) -> Self:
        scene: Any = self
        copy: Self = replace(scene, **changes)
        return copy


def _fields(thing: Any) -> set[str]:
    return {each.name for each in dataclasses.fields(thing) if each.init}


def _edited(thing: Any, changes: dict[str, Any], others: Iterable[str] = ()) -> Any:
    """`others` are further names that a mistaken one may have been meant for."""
    if unknown := changes.keys() - _fields(thing):
        name = min(unknown)
        hint = _hint(name, [*_fields(thing), *others])
        raise SceneError(f"a {type(thing).__name__} has no field {name!r}{hint}")
    return replace(thing, **changes) if changes else thing


def _object_editor(changes: dict[str, Any]) -> Callable[[Any], Any]:
    copies: dict[int, Material] = {}  # Objects that shared a material go on sharing one.

    def edit(shape: Any) -> Any:
        own = {name: value for name, value in changes.items() if name in _fields(shape)}
        shape = _edited(shape, own)
        left = {name: value for name, value in changes.items() if name not in own}
        light: AreaLight | None = getattr(shape, "light", None)
        if light and (glow := {name: left.pop(name) for name in left.keys() & _fields(light)}):
            shape = replace(shape, light=_edited(light, glow))
        if left:
            others = _fields(shape) | (_fields(light) if light else set())
            if id(shape.material) not in copies:
                copies[id(shape.material)] = _edited(shape.material, left, others)
            shape = replace(shape, material=copies[id(shape.material)])
        return shape

    return edit


def _inner(material: Material) -> dict[str, Material]:
    """Its back and a blend's halves, by field."""
    values = ((each.name, getattr(material, each.name)) for each in dataclasses.fields(material))
    return {name: value for name, value in values if isinstance(value, Material)}


def _within(material: Material) -> Iterator[Material]:
    yield material
    for each in _inner(material).values():
        yield from _within(each)


def _with_materials(
    objects: Sequence[Shape], chosen: list[Material], change: Callable[[Material], Material]
) -> list[Shape]:
    wanted = {id(each) for each in chosen}
    done: dict[int, Material] = {}

    def renewed(material: Material) -> Material:
        if id(material) in wanted and id(material) not in done:
            done[id(material)] = change(material)
        elif id(material) not in done:
            inner = _inner(material).items()
            changes: Any = {name: renewed(old) for name, old in inner if renewed(old) is not old}
            done[id(material)] = _edited(material, changes)
        return done[id(material)]

    materials = [renewed(each.material) for each in objects]
    return [
        shape if material is shape.material else replace(shape, material=material)
        for shape, material in zip(objects, materials, strict=True)
    ]


def _hint(wanted: str, names: Iterable[str]) -> str:
    known = sorted({name for name in names if name})
    near = difflib.get_close_matches(wanted[:100], known, n=3, cutoff=0)
    return f"; the nearest are {', '.join(map(_shown, near))}" if near else ""


def _shown(name: str) -> str:
    return reprlib.repr(name) if len(name) > 100 else repr(name)
