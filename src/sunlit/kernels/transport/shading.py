"""Getting a surface ready to scatter light: textures, the shading frame and the lobes."""

from dataclasses import replace

from sunlit.compiler.language import kernel, struct
from sunlit.kernels.geometry.attributes import tangent_space, texture_point
from sunlit.kernels.geometry.records import Object
from sunlit.kernels.geometry.surfaces import Surface
from sunlit.kernels.materials.lobes import Lobes
from sunlit.kernels.materials.recipes import lobes_of
from sunlit.kernels.materials.records import GLOSSY, PRINCIPLED, Material
from sunlit.kernels.maths.frames import Frame, frame_toward, to_local, to_world
from sunlit.kernels.maths.vectors import UP, ZERO, Vec3, along, dot, normalize, reflect, reject
from sunlit.kernels.textures.graphs import eval_texture, with_input
from sunlit.kernels.textures.records import TEXTURES
from sunlit.kernels.transport.paths import Path
from sunlit.kernels.world import World

_MIN_COSINE = 1e-3


@struct
class Shading:
    surface: Surface
    material: Material
    frame: Frame
    outgoing: Vec3  # In the frame.
    lobes: Lobes


@kernel
def prepare_shading(world: World, path: Path, surface: Surface, owner: Object) -> Shading:
    material = _inputs_at(world, path, surface, owner)
    outgoing = -path.ray.direction
    smooth = _facing_viewer(surface.shading_normal, outgoing)
    normal = smooth
    coat_normal = smooth
    tangent = ZERO
    is_mapped = TEXTURES and (
        _is_set(material.normal_map) or _is_set(material.clearcoat_normal_map)
    )
    if is_mapped or (GLOSSY and material.anisotropy != 0.0):
        space = tangent_space(
            world.geometry, path.hit, owner, surface.shading_normal * surface.side
        )
        tangent = space.x
        if is_mapped:
            normal = _mapped(material.normal_map, space, surface.side, smooth, outgoing)
            coat_normal = _mapped(
                material.clearcoat_normal_map, space, surface.side, smooth, outgoing
            )
    frame = frame_toward(normal, tangent)
    local = to_local(frame, outgoing)
    coat_normal = to_local(frame, coat_normal) if PRINCIPLED and is_mapped else UP
    blurred = replace(material, roughness=min(1.0, material.roughness + path.roughness))
    lobes = lobes_of(blurred, world.materials.albedos, local, surface.side > 0.0, coat_normal)
    return Shading(surface, material, frame, local, lobes)


@kernel
def _inputs_at(world: World, path: Path, surface: Surface, owner: Object) -> Material:
    material = world.materials.table[owner.material]
    if TEXTURES and material.bindings > 0:
        width = path.cone.width + path.cone.spread * path.hit.distance
        outward = surface.normal * surface.side
        point = texture_point(world.geometry, path.hit, surface.position, outward, width)
        for index in range(material.first_binding, material.first_binding + material.bindings):
            binding = world.materials.bindings[index]
            value = eval_texture(world.textures, binding.texture, point)
            material = with_input(material, binding, value)
    return material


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
