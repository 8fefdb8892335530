"""Getting a surface ready to scatter light: textures, the shading frame and the lobes."""

from dataclasses import replace

from sunlit.compiler.language import dispatch, float_bits, kernel, local_array, stage, struct
from sunlit.kernels.geometry.attributes import (
    TexturePoint,
    direction_point,
    tangent_space,
    texture_point,
)
from sunlit.kernels.geometry.rays import Hit
from sunlit.kernels.geometry.records import Object
from sunlit.kernels.geometry.surfaces import Surface, as_whole_fibre
from sunlit.kernels.materials.classic import lambert_lobes
from sunlit.kernels.materials.flesh import within_precision, without_walks
from sunlit.kernels.materials.horizons import horizon_of
from sunlit.kernels.materials.lobes import (
    ANISOTROPIC,
    BOUNDARIES,
    FIBRES,
    OWN,
    PHASE,
    RECIPES,
    SUBSURFACE,
    TRANSLUCENT,
    Incidence,
    Lobes,
    normalized,
)
from sunlit.kernels.materials.records import (
    BLENDS,
    BUMP_SHADOWS,
    FIRST_INPUT_SLOT,
    GRAINS,
    HEIGHTS,
    NORMAL_SLOT,
    PLACED,
    SHADERS,
    TEXTURED,
    Binding,
    Material,
)
from sunlit.kernels.materials.sharpness import CLEAR_WIDTH, SHARP_WIDTH
from sunlit.kernels.maths.frames import Frame, frame_around, frame_toward, to_local, to_world
from sunlit.kernels.maths.scalars import NONE, clamp
from sunlit.kernels.maths.vectors import (
    ONE,
    ZERO,
    Vec3,
    Vec4,
    along,
    dot,
    largest,
    normalize,
    reflect,
    reject,
    xyz,
)
from sunlit.kernels.media.panes import pane_of
from sunlit.kernels.media.records import BENDS, PANES, SMOOTH
from sunlit.kernels.media.solids import Boundary, Inside, boundary_at
from sunlit.kernels.recipes import MAX_INPUTS
from sunlit.kernels.sampling.sobol import Decision, fork_sampler, sample_1d, scramble
from sunlit.kernels.textures.footprints import if_broad
from sunlit.kernels.textures.graphs import eval_texture
from sunlit.kernels.textures.shaders import Site
from sunlit.kernels.transport.blends import material_shown
from sunlit.kernels.transport.bumps import bumped_normal
from sunlit.kernels.transport.grains import grain_at
from sunlit.kernels.transport.paths import Path, has_emerged, width_at_hit
from sunlit.kernels.transport.view import REGULARIZED
from sunlit.kernels.world import World

_MIN_COSINE = 1e-3
_SLOTS = FIRST_INPUT_SLOT + MAX_INPUTS
_NO_TANGENTS = Frame(ZERO, ZERO, ZERO)


@struct
class _Tangents:
    space: Frame  # Of normal maps.
    grain: Vec3  # The shading frame's X follows it.


@struct
class _Cooked:
    """What a material's recipe gives at a point."""

    frame: Frame
    lobes: Lobes
    roughness: float


@struct
class Shading:
    surface: Surface
    frame: Frame
    outgoing: Vec3  # In the frame.
    lobes: Lobes
    roughness: float  # For regularisation.
    is_fixed: bool  # Its lobes are the same for all paths, which regularisation would undo.
    pane: int  # As in `Media.panes`; `SMOOTH` for a thin wall too.
    beyond: Inside


@stage
def prepare_shading(world: World, path: Path, surface: Surface, owner: Object) -> Shading:
    row = material_shown(world, path, surface, owner.material)
    material = world.materials.table[row]
    raised = surface
    if HEIGHTS and world.materials.reliefs[row].height != NONE:
        outgoing = -path.ray.direction
        footprint = width_at_hit(path)
        normal = bumped_normal(world, path.hit, surface, world.materials.reliefs[row], footprint)
        smooth = _facing_viewer(surface.shading_normal, outgoing)
        raised = replace(surface, shading_normal=_bent(normal, smooth, outgoing, material))
    boundary = boundary_at(world.media, path.inside, owner.solid, surface)
    space = _NO_TANGENTS
    has_grain = (ANISOTROPIC or FIBRES) and material.is_anisotropic
    if has_grain or (TEXTURED and material.normal_slots != 0):
        outward = raised.shading_normal * surface.side
        space = tangent_space(world.geometry, path.hit, owner, outward)
    tangents = _Tangents(space, space.x)
    if GRAINS and has_grain:
        width = if_broad(width_at_hit(path))
        grain = grain_at(world, path.hit, surface, world.materials.grains[row], space, width)
        tangents = _Tangents(space, grain)
    if TEXTURED or REGULARIZED:
        found = _with_varying_inputs(world, path, raised, material, tangents, boundary)
    else:
        found = _with_constant_inputs(world, path, raised, material, tangents, boundary)
    if SUBSURFACE and has_emerged(path):
        found = replace(found, lobes=lambert_lobes(ONE))
    elif SUBSURFACE and owner.solid != NONE and not boundary.is_entry:
        found = replace(found, lobes=without_walks(found.lobes))  # No flesh lies behind it.
    elif SUBSURFACE:
        found = replace(found, lobes=within_precision(found.lobes, surface.depth))
    is_fixed = not REGULARIZED or material.roughness_slot == NONE
    pane = BENDS
    if PANES and is_fixed:
        pane = _pane_at(world, path.hit, material, boundary, found.lobes)
    # The first lobe on a path that is at all rough merges. Later ones pass photons on, if they can.
    width = SHARP_WIDTH if path.anchor > 0.0 or pane >= 0 else first_sharp_width(material)
    lobes = replace(normalized(found.lobes), sharp_width=width if is_fixed else 0.0)
    if BUMP_SHADOWS and material.has_bump_shadows:
        level = to_local(found.frame, _facing_viewer(surface.shading_normal, -path.ray.direction))
        lobes = replace(lobes, horizon=horizon_of(level, world.materials.reliefs[row].is_soft))
    if FIBRES and lobes.fibre.chance > 0.0:
        surface = as_whole_fibre(world.geometry, path.hit, surface)
    outgoing = to_local(found.frame, -path.ray.direction)
    return Shading(
        surface, found.frame, outgoing, lobes, found.roughness, is_fixed, pane, boundary.beyond
    )


@kernel
def first_sharp_width(material: Material) -> float:
    """Any gloss can show the highlight of a bulb. Clear glass is better at passing photons on."""
    return CLEAR_WIDTH if material.transmits else 0.0


@kernel
def gathering_normal(shading: Shading) -> Vec3:
    transmits = BOUNDARIES and largest(shading.lobes.boundary.transmission) > 0.0
    is_translucent = TRANSLUCENT and shading.lobes.translucent.chance > 0.0
    if OWN and TRANSLUCENT:
        is_own = shading.lobes.own.transmits or shading.lobes.second_own.transmits
        is_translucent = is_translucent or is_own
    is_fibre = FIBRES and shading.lobes.fibre.chance > 0.0
    is_medium = PHASE and shading.lobes.phase.chance > 0.0
    return ZERO if transmits or is_translucent or is_fibre or is_medium else shading.frame.z


@kernel
def _pane_at(world: World, hit: Hit, material: Material, boundary: Boundary, lobes: Lobes) -> int:
    pane = pane_of(world.media, hit.primitive) if material.opacity == NONE else BENDS
    if largest(lobes.delta.refraction) > 0.0:
        is_straight = lobes.delta.eta == 1.0 and not boundary.bends
        return SMOOTH if is_straight or pane != BENDS else BENDS
    return pane if pane >= 0 else BENDS


@kernel
def _with_constant_inputs(
    world: World, path: Path, surface: Surface, material: Material, tangents: _Tangents,
    boundary: Boundary,
) -> _Cooked:  # fmt: skip
    materials = world.materials
    outgoing = -path.ray.direction
    normal = _facing_viewer(surface.shading_normal, outgoing)
    frame = frame_toward(normal, tangents.grain) if ANISOTROPIC or FIBRES else frame_around(normal)
    at = Incidence(to_local(frame, outgoing), boundary.is_entry, boundary.exterior)
    first = material.first_slot + FIRST_INPUT_SLOT
    if SHADERS:
        site = _site(world, path, surface, material)
        lobes = dispatch(
            RECIPES, material.kind, materials.slots, first, materials.albedos, at, site
        )
    else:
        lobes = dispatch(RECIPES, material.kind, materials.slots, first, materials.albedos, at)
    return _Cooked(frame, lobes, 0.0)


@kernel
def _with_varying_inputs(
    world: World, path: Path, surface: Surface, material: Material, tangents: _Tangents,
    boundary: Boundary,
) -> _Cooked:  # fmt: skip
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
    frame = frame_toward(smooth, tangents.grain)
    for slot in range(material.slots if TEXTURED and material.normal_slots != 0 else 0):
        if material.normal_slots >> slot & 1 != 0:
            space = tangents.space
            normal = _mapped(xyz(slots[slot]), space, surface.side, smooth, outgoing, material)
            if slot == NORMAL_SLOT:
                frame = frame_toward(normal, tangents.grain)
            local = to_local(frame, normal)
            slots[slot] = Vec4(local.x, local.y, local.z, 0.0)

    at = Incidence(to_local(frame, outgoing), boundary.is_entry, boundary.exterior)
    albedos = world.materials.albedos
    if SHADERS:
        site = _site(world, path, surface, material)
        lobes = dispatch(RECIPES, material.kind, slots, FIRST_INPUT_SLOT, albedos, at, site)
    else:
        lobes = dispatch(RECIPES, material.kind, slots, FIRST_INPUT_SLOT, albedos, at)
    return _Cooked(frame, lobes, roughness)


@kernel
def _site(world: World, path: Path, surface: Surface, material: Material) -> Site:
    point = direction_point(ZERO)
    if PLACED and material.reads_point:
        point = _footprint(world, path, surface)
    u = 0.0
    if BLENDS:  # A shadow ray may meet several faces at one depth.
        u = sample_1d(fork_sampler(path.sampler, path.hit.primitive), Decision.LOBE, path.depth)
    return Site(point, -path.ray.direction, scramble(float_bits(u)))


@kernel
def _footprint(world: World, path: Path, surface: Surface) -> TexturePoint:
    width = width_at_hit(path)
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
def _mapped(
    normal_map: Vec3, space: Frame, side: float, smooth: Vec3, outgoing: Vec3, material: Material
) -> Vec3:
    if not _is_set(normal_map):
        return smooth
    return _bent(side * normalize(to_world(space, normal_map)), smooth, outgoing, material)


@kernel
def _bent(normal: Vec3, smooth: Vec3, outgoing: Vec3, material: Material) -> Vec3:
    """A mapped normal, bent so that it reflects the view above the surface (Keller et al. 2017).

    That of glass is not, or light would take another way through it than sight does.
    One that casts shadows is only turned about, if it faces away (Schüssler et al. 2017).
    """
    if BUMP_SHADOWS and material.has_bump_shadows:
        turned = normal if dot(normal, outgoing) > 0.0 else reflect(normal, smooth)
        return _facing_viewer(turned, outgoing)
    mirrored = reflect(outgoing, _facing_viewer(normal, outgoing))
    shortfall = 0.5 * _MIN_COSINE - dot(mirrored, smooth)
    if shortfall > 0.0 and not material.transmits:
        normal = normalize(outgoing + normalize(along(mirrored, smooth, shortfall)))
    return _facing_viewer(normal, outgoing)


@kernel
def _facing_viewer(normal: Vec3, outgoing: Vec3) -> Vec3:
    """Tilt a shading normal just enough for the viewer to be above its horizon."""
    if dot(normal, outgoing) >= _MIN_COSINE:
        return normal
    return normalize(along(normalize(reject(normal, outgoing)), outgoing, _MIN_COSINE))
