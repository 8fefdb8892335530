"""Points, vectors and the steps of a `<transform>`."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from sunlit.formats.xml.elements import Element
from sunlit.formats.xml.values import (
    FLOAT,
    TRIPLE,
    VECTOR,
    Kind,
    Numbers,
    Written,
    create,
    split_numbers,
)
from sunlit.scene import checks, transforms
from sunlit.scene.transforms import Matrix

_UNIT_TOLERANCE = 1e-3
_MATRIX = Kind("9 or 16 numbers", lambda text: split_numbers(text, 9, 16))


def read_transform(element: Element, *, is_legacy: bool) -> Matrix:
    name = element.attribute("name")
    if element.tag == "animation":
        raise element.location.error(f"{element} is supported only in a shape or a sensor")
    if element.tag != "transform":
        raise element.location.error(f"{name} must be a <transform>, not {element}")
    return read_steps(element, name, is_legacy=is_legacy)


def read_steps(element: Element, name: str, *, is_legacy: bool) -> Matrix:
    """The product of an element's steps, each acting after the one before."""
    matrix = transforms.identity()
    for step in element.children:
        if step.tag not in _STEPS:
            raise step.location.error(f"{step} is not a transform step; known: {', '.join(_STEPS)}")
        step.allow_no_children()
        product = _STEPS[step.tag](step, is_legacy) @ matrix
        matrix = create(step.location, transforms.affine, field=name, value=product)
    return matrix


def read_xyz(element: Element, default: float, *others: str) -> Written[Numbers]:
    """Three numbers, from `value` or from any of `x`, `y` and `z`."""
    element.allow_attributes("value", "x", "y", "z", *others)
    name = element.attributes.get("name", element.tag)
    if "value" in element.attributes:
        if element.attributes.keys() & set("xyz"):
            raise element.location.error(f'{element} takes "value" or "x", "y" and "z", not both')
        return TRIPLE.read(name, element.attributes["value"], element.location)
    text = " ".join(element.attributes.get(axis) or str(default) for axis in "xyz")
    return VECTOR.read(name, text, element.location)


def frame_about(normal: NDArray[np.float64], *, is_legacy: bool) -> Matrix:
    """Two tangents and a unit `normal` as columns. Mitsuba 3 follows Duff et al. 2017."""
    x, y, z = normal
    if is_legacy:
        first = np.cross((z, 0, -x) if abs(x) > abs(y) else (0, z, -y), normal)
    else:
        sign = math.copysign(1, z)
        first = np.array([1 - sign * x * x / (sign + z), -sign * x * y / (sign + z), -sign * x])
    first /= np.linalg.norm(first)
    return np.column_stack([first, np.cross(normal, first), normal])


def _translate(step: Element, is_legacy: bool) -> Matrix:
    return create(step.location, transforms.translate, offset=read_xyz(step, 0))


def _scale(step: Element, is_legacy: bool) -> Matrix:
    return create(step.location, transforms.scale, factors=read_xyz(step, 1))


def _rotate(step: Element, is_legacy: bool) -> Matrix:
    axis = read_xyz(step, 0, "angle")
    degrees = FLOAT.read("angle", step.attribute("angle"), step.location)
    axis = axis.meaning(axis.value, name="the axis of <rotate>")
    matrix = create(step.location, transforms.rotate, axis=axis, degrees=degrees)
    if is_legacy or abs(math.hypot(*axis.value) - 1) < _UNIT_TOLERANCE:
        return matrix
    step.location.warn("the axis of <rotate> is not a unit vector, so as in Mitsuba it distorts")
    # Rodrigues' formula, with the axis as it is.
    angle = math.radians(degrees.value)
    turn = math.sin(angle) * np.cross(np.eye(3), axis.value)
    along = (1 - math.cos(angle)) * np.outer(axis.value, axis.value)
    matrix[:3, :3] = math.cos(angle) * np.eye(3) + turn + along
    return matrix


def _matrix(step: Element, is_legacy: bool) -> Matrix:
    def by_rows(numbers: Numbers) -> Matrix:
        side = math.isqrt(len(numbers))
        matrix = transforms.identity()
        matrix[:side, :side] = np.reshape(numbers, (side, side))
        return transforms.affine("numbers", matrix)

    step.allow_attributes("value")
    numbers = _MATRIX.read("matrix", step.attribute("value"), step.location)
    return create(step.location, by_rows, numbers=numbers)


def _look_at(step: Element, is_legacy: bool) -> Matrix:
    def aimed(origin: Numbers, target: Numbers, up: Numbers) -> Matrix:
        if not any(up):
            forward = transforms.look_at(origin, target)[:3, 2]
            up = tuple(frame_about(forward, is_legacy=is_legacy)[:, 0])
        return transforms.look_at(origin, target, checks.direction("up", up))

    step.allow_attributes("origin", "target", "up")
    texts = {name: step.attribute(name) for name in ("origin", "target")}
    texts["up"] = step.attributes.get("up") or "0 0 0"
    points = {name: VECTOR.read(name, text, step.location) for name, text in texts.items()}
    return create(step.location, aimed, **points)


_STEPS: dict[str, Callable[[Element, bool], Matrix]] = {
    "translate": _translate,
    "scale": _scale,
    "rotate": _rotate,
    "matrix": _matrix,
    "lookat": _look_at,
    "lookAt": _look_at,
}
