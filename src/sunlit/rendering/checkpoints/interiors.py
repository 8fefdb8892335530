"""What lies inside the solids of a packed scene. It goes by boxes, so in doubt a thing does."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.kernels.maths.scalars import NONE
from sunlit.pack import bounds
from sunlit.pack.bounds import Boxes
from sunlit.pack.overlaps import balls_cross, find_overlaps
from sunlit.pack.world import PackedScene
from sunlit.scene.camera import Camera
from sunlit.scene.scene import Scene


class Interiors(NamedTuple):
    """The boxes of the solids' pieces, about `origin`, and an object of each piece's solid."""

    boxes: Boxes
    objects: NDArray[np.intp]
    origin: NDArray[np.float64]

    def around(self, camera: Camera) -> list[int]:
        """The objects that camera rays may start in."""
        axes = camera.to_world[:3, :3] / np.linalg.norm(camera.to_world[:3, 2])
        middle, half = _start_of_rays(camera)
        offsets = self.boxes.mean(axis=1) + self.origin - camera.to_world[:3, 3] - axes @ middle
        halves = (self.boxes[:, 1] - self.boxes[:, 0]) / 2
        inverse = np.linalg.inv(axes)
        # Boxes are apart if an axis of either separates them.
        in_world = np.abs(offsets) <= halves + np.abs(axes) @ half
        in_camera = np.abs(offsets @ inverse.T) <= half + halves @ np.abs(inverse).T
        return sorted(set(self.objects[(in_world & in_camera).all(axis=1)].tolist()))


def interiors_of(packed: PackedScene) -> Interiors:
    rows, firsts = np.unique(packed.world.geometry.objects.array["solid"], return_index=True)
    return Interiors(packed.solid_pieces, firsts[rows != NONE][packed.piece_solids], packed.origin)


def miswound_objects(packed: PackedScene) -> list[int]:
    rows = np.flatnonzero(packed.world.media.solids.array["is_miswound"])
    objects = np.flatnonzero(np.isin(packed.world.geometry.objects.array["solid"], rows))
    return [*map(int, objects)]


def absorbers_hold_things(scene: Scene, packed: PackedScene) -> bool:
    """Whether a light, or a surface that is no solid's, may lie in a solid that absorbs."""
    absorbs = np.asarray(packed.world.media.solids.array["absorption"].any(axis=1))
    if not absorbs.any():
        return False
    # Without their margins and a little more, so as to miss what they only stand on.
    inside = bounds.with_margins(packed.solid_pieces[absorbs[packed.piece_solids]], -2)
    places = [place for each in scene.lights if (place := each.place()) is not None]
    lights = np.repeat(np.array(places).reshape(-1, 1, 3) - packed.origin, 2, axis=1)
    flats, balls = _surfaces_near_solids(packed)
    found = find_overlaps(np.concatenate([lights, flats]), inside)
    return bool(len(found.queries) or found.is_crowded.any()) or balls_cross(balls, inside)


def _start_of_rays(camera: Camera) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The middle and half the size of a box, in its own space, from the lens to the near plane."""
    screen = np.multiply(camera.half_size(), 1 + 2 * np.abs(camera.shift))
    if camera.ortho_width is None:
        screen *= camera.near
    half = np.append(screen + camera.aperture_radius, camera.near / 2)
    return np.array([0, 0, camera.near / 2]), half


def _surfaces_near_solids(packed: PackedScene) -> tuple[Boxes, Boxes]:
    """Of objects that are no solids: the boxes of all but their spheres, and those of spheres."""
    geometry = packed.world.geometry
    table = geometry.objects.array
    is_near = (table["solid"] == NONE) & (table["reach"] > 0)
    owners, shapes = bounds.shape_boxes(geometry, packed.shape_bounds)
    is_ball = np.arange(len(owners)) < len(geometry.spheres)
    instanced = geometry.instances.array["object"]
    objects = bounds.object_boxes(geometry, packed.stored, packed.shape_bounds)
    flats = [
        shapes[is_near[owners] & ~is_ball],
        objects[instanced[is_near[instanced]]],
        *(boxes[is_near[rows]] for rows, boxes in bounds.triangle_boxes(geometry, packed.placed)),
    ]
    return np.concatenate(flats), shapes[is_near[owners] & is_ball]
