"""What differs between two poses of an animation, and what lies between them."""

import operator
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.scene.camera import Camera
from sunlit.scene.motion import can_blend, transforms_at
from sunlit.scene.moulds import mould_of
from sunlit.scene.scene import Scene
from sunlit.scene.shapes import Curves, Mesh, Polyhedron, Shape, Sphere
from sunlit.scene.transforms import Matrix, identity
from sunlit.scene.twins import are_equal, form_of

_BLENDED = "positions", "points", "normals"


def has_same_form(first: Shape | Camera, second: Shape | Camera) -> bool:
    """Whether they are equal but for where they are."""
    if mould_of(first) is mould_of(second):
        return True
    if type(first) is not type(second):
        return False
    forms = form_of(first), form_of(second)
    return all(map(operator.is_, *forms)) or all(map(are_equal, *forms))


def place_of(thing: Shape | Camera) -> Matrix:
    """A sphere's takes the unit ball to it."""
    if isinstance(thing, Sphere):
        matrix = identity()
        matrix[:3] = np.column_stack([thing.radius * np.eye(3), thing.center])
        return matrix
    return identity() if isinstance(thing, Polyhedron) else thing.to_world


def places_of(things: Sequence[Shape | Camera]) -> NDArray[np.float64]:
    places = [each.to_world if type(each) is Mesh else place_of(each) for each in things]
    return np.array(places).reshape(-1, 4, 4)


def own_points(shape: Shape) -> NDArray[np.float64]:
    """In its own space. Spheres and polyhedra have none."""
    if isinstance(shape, Sphere | Polyhedron):
        return np.zeros((0, 3))
    return shape.points if isinstance(shape, Curves) else shape.positions


def correspond(first: Shape, second: Shape) -> bool:
    """Whether each of the first's points can be taken to have become the second's."""
    if type(first) is not type(second) or len(own_points(first)) != len(own_points(second)):
        return False
    if isinstance(first, Mesh) and isinstance(second, Mesh):
        return are_equal(first.triangles, second.triangles)
    return not isinstance(first, Polyhedron)


def between(first: Scene, second: Scene, share: float) -> Scene:
    """The first, with its objects and its camera that far on their way to the second's."""
    objects = first.objects
    if len(first.objects) == len(second.objects):
        pairs = zip(first.objects, second.objects, strict=True)
        objects = [_shape_between(*pair, share) for pair in pairs]
    camera = first.camera
    if camera and second.camera:
        fov = camera.fov + share * (second.camera.fov - camera.fov)
        camera = replace(camera, to_world=_place_between(camera, second.camera, share), fov=fov)
    return replace(first, objects=objects, camera=camera)


def _shape_between(first: Shape, second: Shape, share: float) -> Shape:
    if first is second or not correspond(first, second):
        return first
    place = _place_between(first, second, share)
    if isinstance(first, Sphere):
        return replace(first, center=place[:3, 3], radius=place[0, 0])
    fields: dict[str, Any] = {"to_world": place}
    for name in _BLENDED:
        start: Any = getattr(first, name, None)
        end: Any = getattr(second, name, None)
        if start is not None and end is not None and not are_equal(start, end):
            fields[name] = start + share * (end - start)
    return replace(first, **fields)


def _place_between(first: Shape | Camera, second: Shape | Camera, share: float) -> Matrix:
    keys = np.array([place_of(first), place_of(second)])
    if (keys[0] == keys[1]).all() or not can_blend(keys):
        return place_of(first)
    return np.asarray(transforms_at(keys, share)[0])
