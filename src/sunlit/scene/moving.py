"""Moving anything that has a place or a direction."""

from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sunlit.scene.camera import Camera
from sunlit.scene.extents import centres_and_radii, used_vertices
from sunlit.scene.inputs import Form
from sunlit.scene.lights import Environment, Light, SpotLight
from sunlit.scene.shapes import Curves, Mesh, PointCloud, Polyhedron, Shape, Sphere
from sunlit.scene.sky import Sky
from sunlit.scene.transforms import Matrix

Movable: TypeAlias = Shape | Light | Camera | Environment | Sky


def moved(thing: Movable, matrix: Matrix) -> Movable:
    """A copy with a further transform. What is infinitely far away only turns."""
    linear = matrix[:3, :3]
    match thing:
        case Mesh() | Sphere() | PointCloud() | Curves() | Polyhedron():
            return thing.moved(matrix)
        case Camera():
            motion = None if thing.motion is None else matrix @ thing.motion
            return replace(thing, to_world=matrix @ thing.to_world, motion=motion)
        case Environment():
            portals = np.reshape(thing.portals, (-1, 4, 3)) @ linear.T + matrix[:3, 3]
            to_world = matrix @ thing.to_world
            to_world[:3, 3] = 0
            return replace(thing, to_world=to_world, portals=portals)
        case Sky():
            return replace(thing, sun_direction=linear @ thing.sun_direction, up=linear @ thing.up)
        case Light():
            return _moved_light(thing, matrix)


def centre_of(things: list[Movable]) -> NDArray[np.float64]:
    """The middle of the box around those that have a place, or else the origin."""
    parts = [points for each in things if len(points := _points_of(each))]
    if not parts:
        return np.zeros(3)
    lower = np.min([[column.min() for column in points.T] for points in parts], axis=0)
    upper = np.max([[column.max() for column in points.T] for points in parts], axis=0)
    return np.asarray((lower + upper) / 2)


def _points_of(thing: Movable) -> NDArray[np.float64]:
    match thing:
        case Mesh():
            used = thing.positions[used_vertices(thing.triangles, len(thing.positions))]
            return np.asarray((thing.to_world[:3, :3] @ used.T + thing.to_world[:3, 3:]).T)
        case Sphere() | PointCloud() | Curves():
            return centres_and_radii(thing)[0]
        case Camera():
            return thing.to_world[None, :3, 3]
        case Light() if (place := thing.place()) is not None:
            return np.reshape(place, (1, 3))
    return np.zeros((0, 3))


def _moved_light(light: Light, matrix: Matrix) -> Light:
    linear = matrix[:3, :3]
    changes: dict[str, Any] = {}
    for name, declared in light.inputs().items():
        if declared.form is Form.POSITION:
            changes[name] = linear @ getattr(light, name) + matrix[:3, 3]
        elif declared.form is Form.DIRECTION:
            changes[name] = linear @ getattr(light, name)
    if isinstance(light, SpotLight):
        changes["up"] = linear @ light.up
    return replace(light, **changes)
