"""Changes of coordinates."""

from sunlit.compiler.language import kernel, struct
from sunlit.kernels.maths.scalars import sign
from sunlit.kernels.maths.vectors import Vec3, along, cross, dot, normalize, reject


@struct
class Frame:
    """Three axes in world space, which are the columns of a matrix."""

    x: Vec3
    y: Vec3
    z: Vec3


@kernel
def to_world(frame: Frame, v: Vec3) -> Vec3:
    return along(along(frame.x * v.x, frame.y, v.y), frame.z, v.z)


@kernel
def to_local(frame: Frame, v: Vec3) -> Vec3:
    """Multiply by the transpose, which undoes `to_world` if the frame is orthonormal."""
    return Vec3(dot(frame.x, v), dot(frame.y, v), dot(frame.z, v))


@kernel
def product(a: Frame, b: Frame) -> Frame:
    """The matrix that applies `b`, and then `a`."""
    return Frame(to_world(a, b.x), to_world(a, b.y), to_world(a, b.z))


@kernel
def inverse_of(frame: Frame) -> Frame:
    x = cross(frame.y, frame.z)
    y = cross(frame.z, frame.x)
    z = cross(frame.x, frame.y)
    scale = 1.0 / dot(x, frame.x)
    return Frame(
        Vec3(x.x, y.x, z.x) * scale, Vec3(x.y, y.y, z.y) * scale, Vec3(x.z, y.z, z.z) * scale
    )


@kernel
def frame_around(z: Vec3) -> Frame:
    """Any orthonormal frame with this unit vector as its Z (Duff et al. 2017)."""
    side = sign(z.z)
    a = -1.0 / (side + z.z)
    b = z.x * z.y * a
    x = Vec3(1.0 + side * z.x * z.x * a, side * b, -side * z.x)
    return Frame(x, Vec3(b, side + z.y * z.y * a, -z.y), z)


@kernel
def frame_toward(z: Vec3, tangent: Vec3) -> Frame:
    """The orthonormal frame around `z` whose X is nearest to a unit or zero `tangent`."""
    x = reject(tangent, z)
    if dot(x, x) > 1e-6:
        x = normalize(x)
        return Frame(x, cross(z, x), z)
    return frame_around(z)
