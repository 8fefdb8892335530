"""clTracer's `.in` scenes: words and numbers in a fixed order."""

import re
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from sunlit.errors import SceneError
from sunlit.files.sources import Location, UnreadableFileError, blaming, quote, reading
from sunlit.formats.text.names import printable
from sunlit.images.reading import read_header
from sunlit.scene.camera import BoxFilter, Camera
from sunlit.scene.checks import MAX_COORDINATE, MAX_RADIANCE
from sunlit.scene.lights import AreaLight
from sunlit.scene.materials import Diffuse, Material, Phong
from sunlit.scene.scene import Scene
from sunlit.scene.shapes import MAX_PLANES, Polyhedron, Shape, Sphere
from sunlit.scene.textures import Checker, ColorInput, ImageTexture, Projected
from sunlit.scene.transforms import look_at

MAX_FILE_BYTES = 64 << 20
MAX_COUNT = 1_000_000

T = TypeVar("T")

_WORD = re.compile(r"\S+")
_BLACK = Diffuse(0)


def read_cltracer(path: Path) -> Scene:
    with reading(path, MAX_FILE_BYTES) as file:
        words = _Words(path, file.read().decode("utf-8-sig", errors="surrogateescape"))
    camera = _camera(words)
    textures = words.counted("texture", _texture)
    materials = words.counted("material", _material)
    painted: dict[tuple[int, int], Material] = {}

    def read_object(words: _Words) -> Shape:
        pair = words.index("texture", textures), words.index("material", materials)
        if pair not in painted:
            name = "texture {}, material {}".format(*pair)
            painted[pair] = replace(materials[pair[1]], color=textures[pair[0]], name=name)
        shape = words.keyword("sphere", "polyhedron")
        return (_sphere if shape == "sphere" else _polyhedron)(words, painted[pair])

    objects = words.counted("object", read_object)
    words.expect_end()
    return Scene(objects, camera, environment=None, view="linear")


class _Words:
    """Reads one word at a time. `place` is the line of the last."""

    def __init__(self, path: Path, text: str) -> None:
        lines = enumerate(re.split(r"\r\n?|\n", text), 1)
        self._words = ((number, word[0]) for number, line in lines for word in _WORD.finditer(line))
        self._context = "the camera"
        self.place = Location(path, 1)

    def word(self, what: str) -> str:
        line, word = next(self._words, (self.place.line, None))
        self.place = Location(self.place.path, line)
        if word is None:
            raise self.place.error(f"the file ends before the {what} of {self._context}")
        return word

    def number(
        self, what: str, low: float = -MAX_COORDINATE, high: float = MAX_COORDINATE
    ) -> float:
        return self._parse(what, float, f"a number from {low:g} to {high:g}", low, high)

    def numbers(self, what: str, count: int, *limits: float) -> list[float]:
        return [self.number(what, *limits) for _ in range(count)]

    def count(self, what: str, low: int, high: int) -> int:
        return int(self._parse(what, int, f"a whole number from {low} to {high}", low, high))

    def index(self, what: str, items: Sequence[object]) -> int:
        requirement = f"below {len(items)}, the number of {what}s, and not negative"
        return int(self._parse(f"{what} index", int, requirement, 0, len(items) - 1))

    def keyword(self, *options: str) -> str:
        if (word := self.word("kind")).lower() not in options:
            raise self._wrong("kind", f"one of {', '.join(options)}", word)
        return word.lower()

    def counted(self, what: str, read: Callable[["_Words"], T]) -> Sequence[T]:
        self._context = f"the {what}s"
        count = self.count("count", 0, MAX_COUNT)
        items = []
        announced = f"of the {count} announced on line {self.place.line}"
        for number in range(1, count + 1):
            self._context = f"{what} {number} {announced}"
            items.append(read(self))
        return items

    def expect_end(self) -> None:
        for line, word in self._words:
            cause = f"{quote(word)} follows {self._context}; is the count too low?"
            raise Location(self.place.path, line).error(cause)

    def blame(self) -> AbstractContextManager[None]:
        return blaming(f"{self.place}: {self._context}")

    def _parse(
        self, what: str, parse: Callable[[str], float], requirement: str, low: float, high: float
    ) -> float:
        word = self.word(what)
        try:
            if low <= (value := parse(word)) <= high:
                return value
        except ValueError:
            pass
        raise self._wrong(what, requirement, word)

    def _wrong(self, what: str, requirement: str, word: str) -> SceneError:
        return self.place.error(
            f"the {what} of {self._context} must be {requirement}, not {quote(word)}"
        )


def _camera(words: _Words) -> Camera:
    eye, target, up = (words.numbers(what, 3) for what in ("eye", "target", "up vector"))
    with words.blame():
        to_world = look_at(eye, target, up)
    fov = words.number("field of view", 1e-6, 179.999)
    return Camera(to_world, fov, 800, 600, BoxFilter(), fov_axis="y")


def _texture(words: _Words) -> ColorInput:
    kind = words.keyword("solid", "checker", "texmap")
    if kind == "solid":
        return words.numbers("colour", 3, 0, 1)
    if kind == "checker":
        colors = words.numbers("first colour", 3, 0, 1), words.numbers("second colour", 3, 0, 1)
        return Checker(*colors, words.number("size", 1 / MAX_COORDINATE))
    name = words.word("file name")
    path = words.place.path.parent / name.replace("\\", "/")
    origin = words.place
    try:
        read_header(path)
    except UnreadableFileError as error:
        shown = quote(printable(name))
        raise origin.error(f"cannot read the texture {shown}: {error.reason}") from None
    image = ImageTexture(path, "linear", nearest=True, origin=str(origin))
    return Projected(image, words.numbers("first vector", 4), words.numbers("second vector", 4))


def _material(words: _Words) -> Phong:
    kd = words.number("kd", 0)
    ks = words.number("ks", 0)
    exponent = words.number("exponent", 0, Phong.ranges()["exponent"].high)
    kr = words.number("kr", 0)
    kt = words.number("kt", 0)
    # Files give an index of 0 where nothing is refracted.
    ior = words.number("ior", *(Phong.ranges()["ior"][:2] if kt else ()))
    total = kd + ks + kr + kt
    if total > 1 + 1e-6:
        words.place.warn(f"kd, ks, kr and kt add up to {total:g}, and are scaled to 1")
    kd, ks, kr, kt = (share / max(1, total) for share in (kd, ks, kr, kt))
    # The format knows no nesting: each surface bends by its own index.
    return Phong(1, kd, ks, exponent, kr, kt, ior if kt else 1, relative=kt > 0)


def _sphere(words: _Words, material: Material) -> Sphere:
    centre = words.numbers("centre", 3)
    radius = words.number("radius", 1 / MAX_COORDINATE)
    emission = words.numbers("emission", 3, 0, MAX_RADIANCE)
    if any(emission):
        return Sphere(centre, radius, _BLACK, AreaLight(emission, two_sided=True))
    return Sphere(centre, radius, material)


def _polyhedron(words: _Words, material: Material) -> Polyhedron:
    planes = []
    for _ in range(words.count("number of planes", 1, MAX_PLANES)):
        planes.append(words.numbers("plane", 4))
        if not any(planes[-1][:3]):
            raise words.place.error("this plane's normal is zero")
    with words.blame():
        return Polyhedron(np.array(planes), material)
