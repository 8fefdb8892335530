"""Choosing the points of surfaces at which photons start."""

from dataclasses import replace

from sunlit.compiler.language import kernel, stage, struct, uint
from sunlit.kernels.geometry.curves import is_curve, sample_curve
from sunlit.kernels.geometry.motion import instance_at, sphere_at
from sunlit.kernels.geometry.rays import ALONE, Hit
from sunlit.kernels.geometry.records import CURVES, INSTANCES, SHAPES, Geometry
from sunlit.kernels.geometry.triangles import area_normal, corners_at, face_normal, point_on
from sunlit.kernels.maths.frames import frame_around, to_local, to_world
from sunlit.kernels.maths.scalars import BELOW_ONE, NONE, TAU, exp
from sunlit.kernels.maths.vectors import (
    ZERO,
    Vec2,
    Vec3,
    along,
    cross,
    dot,
    length,
    normalize,
    on_unit_circle,
)
from sunlit.kernels.photons.records import AIM_BITS, Aim, Patch, Trial, Volley
from sunlit.kernels.sampling.sobol import scramble, to_unit_interval
from sunlit.kernels.sampling.warps import on_unit_sphere, refill, sample_barycentrics

_GOLDEN_STEP = 0x9E3779B9


@struct
class Site:
    hit: Hit
    position: Vec3
    glare: Vec3  # The normal on the side of a hot spot, or zero.
    area: float  # That it stands for.
    trial: Trial


@stage
def choose_site(
    geometry: Geometry, aim: Aim, volley: Volley, number: int, light: float, time: float
) -> Site:
    """The photons of a volley form a Fibonacci lattice, which stays one within each patch."""
    shift = scramble(volley.seed)
    ticket = number << (AIM_BITS - volley.bits) | int(shift >> 2 >> volley.bits)
    index = _patch_of(aim, ticket)
    patch = aim.patches[index]
    jitter = to_unit_interval(scramble(shift + uint(number)))
    across = to_unit_interval(uint(number) * _GOLDEN_STEP + scramble(shift))
    among = min(BELOW_ONE, (ticket - patch.start + jitter) / patch.chance) * patch.faces
    face = min(int(among), patch.faces - 1)
    within = refill(min(BELOW_ONE, among - face), 1.0 / patch.faces, Vec2(across, jitter))
    place = patch.corner + patch.size * Vec3(within, across, light)
    trial = Trial(index, patch.first_face + face, place, ZERO, 0.0, 0.0, 0.0)
    site = _site_at(geometry, patch, aim.faces[trial.face], trial, time)
    expected = patch.chance / (1 << (AIM_BITS - volley.bits))
    measure = patch.size.x * patch.size.y * patch.size.z * patch.faces
    return replace(site, area=site.area * measure / expected)


@kernel
def _patch_of(aim: Aim, ticket: int) -> int:
    index = 0
    count = len(aim.patches)
    while count > 1:
        half = count >> 1
        index = index + half if aim.patches[index + half].start <= ticket else index
        count -= half
    return index


@kernel
def _site_at(geometry: Geometry, patch: Patch, primitive: int, trial: Trial, time: float) -> Site:
    """Its area is that of a unit square of places."""
    place = Vec2(trial.place.x, trial.place.y)
    hit = Hit(0.0, Vec2(patch.side, 0.0), primitive, patch.instance, ALONE, time)
    if CURVES and is_curve(geometry, primitive):
        return _on_curve(geometry, hit, place, trial)
    if SHAPES and primitive >= geometry.first_polyhedron:
        return _on_polyhedron(geometry, patch, hit, trial)
    if SHAPES and primitive >= geometry.first_sphere:
        sphere = sphere_at(geometry, primitive, hit.time)
        # From its anchor, near which a vast sphere is precise.
        half = on_unit_circle(0.25 * place.x)  # By its polar angle, so patches close in on a pole.
        drop = 2.0 * half.y**2
        local = on_unit_sphere(drop, place.y)
        offset = to_world(frame_around(sphere.inward), Vec3(local.x, local.y, drop))
        position = along(sphere.anchor, offset, sphere.radius)
        return Site(
            hit,
            position,
            patch.glare * normalize(offset - sphere.inward),
            (TAU * sphere.radius) ** 2 * half.x * half.y,
            trial,
        )
    corners = corners_at(geometry, hit)
    hit = replace(hit, barycentrics=sample_barycentrics(place))
    normal = face_normal(corners)
    area = 0.5 * dot(area_normal(corners), normal)
    return Site(hit, point_on(corners, hit.barycentrics), patch.glare * normal, area, trial)


@kernel
def _on_curve(geometry: Geometry, hit: Hit, place: Vec2, trial: Trial) -> Site:
    point = sample_curve(geometry, hit.primitive, place)
    if not (INSTANCES and hit.instance != NONE):
        return Site(hit, point.position, ZERO, point.area, trial)
    instance = instance_at(geometry, hit.instance, hit.time)
    axes = instance.axes
    growth = dot(cross(axes.x, axes.y), axes.z) * length(to_local(instance.inverse, point.normal))
    position = instance.position + to_world(axes, point.position)
    return Site(hit, position, ZERO, point.area * growth, trial)


@kernel
def _on_polyhedron(geometry: Geometry, patch: Patch, hit: Hit, trial: Trial) -> Site:
    polyhedron = geometry.polyhedra[hit.primitive - geometry.first_polyhedron]
    own = geometry.planes[polyhedron.first_plane + patch.side]
    height = dot(own.normal, patch.centre) + own.offset
    growth = Vec2(exp(trial.place.x), exp(trial.place.y))
    sinh = (growth - 1.0 / growth) * (0.5 * patch.scale)
    cosh = (growth + 1.0 / growth) * (0.5 * patch.scale)
    local = Vec3(sinh.x, sinh.y, -height)
    position = patch.centre + to_world(frame_around(own.normal), local)
    area = cosh.x * cosh.y
    for side in range(polyhedron.planes):
        plane = geometry.planes[polyhedron.first_plane + side]
        if side != patch.side and dot(plane.normal, position) + plane.offset > 0.0:
            area = 0.0
    return Site(hit, position, patch.glare * own.normal, area, trial)
