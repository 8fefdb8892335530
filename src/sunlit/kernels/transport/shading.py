"""Getting a surface ready to scatter light: textures, the shading frame and the lobes."""

from sunlit.compiler.language import dispatch, kernel, local_array, struct
from sunlit.kernels.geometry.attributes import TexturePoint, tangent_space, texture_point
from sunlit.kernels.geometry.records import Object
from sunlit.kernels.geometry.surfaces import Surface
from sunlit.kernels.materials.lobes import ANISOTROPIC, RECIPES, Incidence, Lobes, normalized
from sunlit.kernels.materials.records import (
    FIRST_INPUT_SLOT,
    NORMAL_SLOT,
    TEXTURED,
    Binding,
    Material,
)
from sunlit.kernels.maths.frames import Frame, frame_around, frame_toward, to_local, to_world
from sunlit.kernels.maths.scalars import NONE, clamp
from sunlit.kernels.maths.vectors import (
    ZERO,
    Vec3,
    Vec4,
    along,
    dot,
    normalize,
    reflect,
    reject,
    xyz,
)
from sunlit.kernels.recipes import MAX_INPUTS
from sunlit.kernels.textures.graphs import eval_texture
from sunlit.kernels.transport.paths import Path
from sunlit.kernels.transport.view import REGULARIZED
from sunlit.kernels.world import World

_MIN_COSINE = 1e-3
_SLOTS = FIRST_INPUT_SLOT + MAX_INPUTS
_NO_TANGENTS = Frame(ZERO, ZERO, ZERO)


@struct
class Shading:
    surface: Surface
    frame: Frame
    outgoing: Vec3  # In the frame.
    lobes: Lobes
    roughness: float  # For regularisation.


@kernel
def prepare_shading(world: World, path: Path, surface: Surface, owner: Object) -> Shading:
    materials = world.materials
    material = materials.table[owner.material]
    space = _NO_TANGENTS
    if (TEXTURED and material.normal_slots != 0) or (ANISOTROPIC and material.is_anisotropic):
        outward = surface.shading_normal * surface.side
        space = tangent_space(world.geometry, path.hit, owner, outward)
    if TEXTURED or REGULARIZED:
        return _with_varying_inputs(world, path, surface, material, space)
    outgoing = -path.ray.direction
    normal = _facing_viewer(surface.shading_normal, outgoing)
    frame = frame_toward(normal, space.x) if ANISOTROPIC else frame_around(normal)
    at = Incidence(to_local(frame, outgoing), surface.side > 0.0, 1.0)
    first = material.first_slot + FIRST_INPUT_SLOT
    lobes = dispatch(RECIPES, material.kind, materials.slots, first, materials.albedos, at)
    return Shading(surface, frame, at.outgoing, normalized(lobes), 0.0)


@kernel
def _with_varying_inputs(
    world: World, path: Path, surface: Surface, material: Material, space: Frame
) -> Shading:
    """The recipe reads a copy of the material's slots, changed for this point."""
    slots = local_array(Vec4, _SLOTS)
    for slot in range(material.slots):
        slots[slot] = world.materials.slots[material.first_slot + slot]
    if TEXTURED and material.bindings > 0:
        point = _footprint(world, path, surface)
        for index in range(material.first_binding, material.first_binding + material.bindings):
            binding = world.materials.bindings[index]
            slots[binding.slot] = _in_range(
                eval_texture(world.textures, binding.texture, point), binding
            )
    roughness = 0.0
    if REGULARIZED and material.roughness_slot != NONE:
        roughness = slots[material.roughness_slot].x
        slots[material.roughness_slot] = Vec4(min(1.0, roughness + path.roughness), 0.0, 0.0, 0.0)

    outgoing = -path.ray.direction
    smooth = _facing_viewer(surface.shading_normal, outgoing)
    frame = frame_toward(smooth, space.x)
    for slot in range(material.slots if TEXTURED and material.normal_slots != 0 else 0):
        if material.normal_slots >> slot & 1 != 0:
            normal = _mapped(xyz(slots[slot]), space, surface.side, smooth, outgoing)
            if slot == NORMAL_SLOT:
                frame = frame_toward(normal, space.x)
            local = to_local(frame, normal)
            slots[slot] = Vec4(local.x, local.y, local.z, 0.0)

    at = Incidence(to_local(frame, outgoing), surface.side > 0.0, 1.0)
    lobes = dispatch(RECIPES, material.kind, slots, FIRST_INPUT_SLOT, world.materials.albedos, at)
    return Shading(surface, frame, at.outgoing, normalized(lobes), roughness)


@kernel
def _footprint(world: World, path: Path, surface: Surface) -> TexturePoint:
    width = path.cone.width + path.cone.spread * path.hit.distance
    outward = surface.normal * surface.side
    return texture_point(world.geometry, path.hit, surface.position, outward, width)


@kernel
def _in_range(value: Vec4, binding: Binding) -> Vec4:
    low = binding.low
    high = binding.high
    return Vec4(
        clamp(value.x, low, high), clamp(value.y, low, high), clamp(value.z, low, high), value.w
    )


@kernel
def _is_set(normal_map: Vec3) -> bool:
    return dot(normal_map, normal_map) > 1e-12


@kernel
def _mapped(normal_map: Vec3, space: Frame, side: float, smooth: Vec3, outgoing: Vec3) -> Vec3:
    """A mapped normal, bent so that it reflects the view above the surface (Keller et al. 2017)."""
    if not _is_set(normal_map):
        return smooth
    normal = side * normalize(to_world(space, normal_map))
    mirrored = reflect(outgoing, _facing_viewer(normal, outgoing))
    shortfall = 0.5 * _MIN_COSINE - dot(mirrored, smooth)
    if shortfall > 0.0:
        normal = normalize(outgoing + normalize(along(mirrored, smooth, shortfall)))
    return _facing_viewer(normal, outgoing)


@kernel
def _facing_viewer(normal: Vec3, outgoing: Vec3) -> Vec3:
    """Tilt a shading normal just enough for the viewer to be above its horizon."""
    if dot(normal, outgoing) >= _MIN_COSINE:
        return normal
    return normalize(along(normalize(reject(normal, outgoing)), outgoing, _MIN_COSINE))
