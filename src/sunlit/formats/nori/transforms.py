"""The steps of a `<transform>`."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from sunlit.formats.xml.elements import Element
from sunlit.formats.xml.values import FLOAT, MATRIX, TRIPLE, VECTOR, Kind, Numbers, Written, create
from sunlit.scene import transforms
from sunlit.scene.transforms import Matrix

T = TypeVar("T")


def read_transform(element: Element) -> Written[Matrix]:
    """The product of an element's steps, each acting after the one before."""
    name = element.attribute("name")
    if element.tag != "transform":
        raise element.location.error(f"{name} must be a <transform>, not {element}")
    element.allow_attributes("name")
    matrix = transforms.identity()
    for step in element.children:
        if step.tag not in _STEPS:
            raise step.location.error(f"{step} is not a transform step; known: {', '.join(_STEPS)}")
        step.allow_no_children()
        product = _STEPS[step.tag](step) @ matrix
        matrix = create(step.location, transforms.affine, field=name, value=product)
    text = " ".join(f"{number:g}" for number in matrix.flat)
    return Written(matrix, name, text, element.location)


def _translate(step: Element) -> Matrix:
    step.allow_attributes("value")
    return create(step.location, transforms.translate, offset=_read(step, "value", VECTOR))


def _scale(step: Element) -> Matrix:
    step.allow_attributes("value")
    return create(step.location, transforms.scale, factors=_read(step, "value", TRIPLE))


def _rotate(step: Element) -> Matrix:
    step.allow_attributes("axis", "angle")
    axis = _read(step, "axis", VECTOR)
    degrees = _read(step, "angle", FLOAT)
    return create(step.location, transforms.rotate, axis=axis, degrees=degrees)


def _matrix(step: Element) -> Matrix:
    def by_rows(numbers: Numbers) -> Matrix:
        return transforms.affine("numbers", np.reshape(numbers, (4, 4)))

    step.allow_attributes("value")
    return create(step.location, by_rows, numbers=_read(step, "value", MATRIX))


def _look_at(step: Element) -> Matrix:
    step.allow_attributes("origin", "target", "up")
    origin = _read(step, "origin", VECTOR)
    target = _read(step, "target", VECTOR)
    up = _read(step, "up", VECTOR) if "up" in step.attributes else None
    return create(step.location, transforms.look_at, origin=origin, target=target, up=up)


def _read(step: Element, attribute: str, kind: Kind[T]) -> Written[T]:
    return kind.read(f"{step.tag} {attribute}", step.attribute(attribute), step.location)


_STEPS: dict[str, Callable[[Element], Matrix]] = {
    "translate": _translate,
    "scale": _scale,
    "rotate": _rotate,
    "matrix": _matrix,
    "lookat": _look_at,
    "lookAt": _look_at,
}
