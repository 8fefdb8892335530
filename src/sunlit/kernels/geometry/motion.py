"""Where moving things are at a ray's time. `scene.motion` says how they go from key to key.

A mesh or a set of curves that moves is an instance. A sphere is moved on its own.
"""

from dataclasses import replace

from sunlit.compiler.language import Buffer, kernel, sqrt, stage, struct
from sunlit.kernels.geometry.records import MOTION, Geometry, Instance, Key, Sphere
from sunlit.kernels.maths.frames import Frame, inverse_of, product, to_world
from sunlit.kernels.maths.scalars import NONE, ROUNDOFF, saturate
from sunlit.kernels.maths.vectors import (
    Vec3,
    Vec4,
    along,
    dot,
    largest,
    length,
    mix,
    normalize,
    on_unit_circle,
    xyz,
)

_INSTANCE_ERROR = 32 * ROUNDOFF
_TURN_ERROR = 128 * ROUNDOFF  # In radians. Embree has its own series for the angle.


@struct
class Pose:
    position: Vec3
    axes: Frame


@kernel
def pose_at(keys: Buffer[Key], first: int, steps: int, time: float) -> Pose:
    """Along the `steps` that begin at the key `first`."""
    place = saturate(time) * steps
    step = min(int(place), steps - 1)
    share = place - step
    before = keys[first + step]
    after = keys[first + step + 1]
    phase = on_unit_circle(share * before.arc)
    turn = _rotation(before.turn * phase.x + before.toward * phase.y)
    stretch = Frame(
        mix(before.stretch.x, after.stretch.x, share),
        mix(before.stretch.y, after.stretch.y, share),
        mix(before.stretch.z, after.stretch.z, share),
    )
    arm = to_world(turn, mix(before.arm, after.arm, share))
    return Pose(mix(before.pivot, after.pivot, share) + arm, product(turn, stretch))


@kernel
def moves(geometry: Geometry, object: int) -> bool:
    return geometry.motions[object].steps > 0 if MOTION else False


@kernel
def pose_of(geometry: Geometry, object: int, time: float) -> Pose:
    """From the space in which a moving object is stored to the world."""
    motion = geometry.motions[object]
    return pose_at(geometry.keys, motion.first_key, motion.steps, time)


@stage
def instance_at(geometry: Geometry, index: int, time: float) -> Instance:
    instance = geometry.instances[index]
    if MOTION and moves(geometry, instance.object):
        pose = pose_of(geometry, instance.object, time)
        inverse = inverse_of(pose.axes)
        return replace(instance, position=pose.position, axes=pose.axes, inverse=inverse)
    return instance


@kernel
def instance_error(geometry: Geometry, instance: Instance, point: Vec3) -> float:
    """How far a point may be off, once a ray has been taken into the instance's space."""
    error = _INSTANCE_ERROR * (largest(abs(instance.position)) + largest(abs(point)))
    if MOTION and moves(geometry, instance.object):
        motion = geometry.motions[instance.object]
        error += _INSTANCE_ERROR * motion.reach
        if motion.is_turning:
            error += _TURN_ERROR * (length(point - instance.position) + motion.arm)
    return error


@kernel
def sole_instance(geometry: Geometry, primitive: int) -> int:
    """That of a light's primitive. Lights share no triangles, and have one only if they move."""
    if MOTION and 0 <= primitive < geometry.first_sphere:
        return geometry.motions[geometry.triangles[primitive].object].instance
    return NONE


@kernel
def sphere_at(geometry: Geometry, primitive: int, time: float) -> Sphere:
    sphere = geometry.spheres[primitive - geometry.first_sphere]
    if MOTION and moves(geometry, sphere.object):
        pose = pose_of(geometry, sphere.object, time)
        to_centre = to_world(pose.axes, sphere.inward)
        inward = normalize(to_centre)
        growth = mean_scale(pose.axes)
        anchor = carried(pose, sphere.anchor)
        anchor = along(anchor, inward, sphere.radius * (length(to_centre) - growth))
        return replace(sphere, anchor=anchor, radius=sphere.radius * growth, inward=inward)
    return sphere


@kernel
def mean_scale(axes: Frame) -> float:
    return sqrt((dot(axes.x, axes.x) + dot(axes.y, axes.y) + dot(axes.z, axes.z)) / 3.0)


@kernel
def between(geometry: Geometry, object: int, time: float, other: float) -> Pose:
    """What takes the points of a moving object from where they are at one time to the other."""
    now = pose_of(geometry, object, time)
    then = pose_of(geometry, object, other)
    axes = product(then.axes, inverse_of(now.axes))
    return Pose(then.position - to_world(axes, now.position), axes)


@kernel
def carried(pose: Pose, point: Vec3) -> Vec3:
    return pose.position + to_world(pose.axes, point)


@kernel
def _rotation(turn: Vec4) -> Frame:
    """The matrix of a unit quaternion."""
    axis = xyz(turn)
    twice = 2.0 * axis
    sine = twice * turn.w
    cosine = 1.0 - dot(twice, axis)
    return Frame(
        twice * axis.x + Vec3(cosine, sine.z, -sine.y),
        twice * axis.y + Vec3(-sine.z, cosine, sine.x),
        twice * axis.z + Vec3(sine.y, -sine.x, cosine),
    )
