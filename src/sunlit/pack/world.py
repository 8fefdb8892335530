"""A whole scene, but for its camera."""

from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler.language import Flag
from sunlit.kernels.geometry.attributes import OWN_SPACES
from sunlit.kernels.lights.records import BURIED_LAMPS, ENVIRONMENT, PORTALS, TEXTURED_LIGHTS
from sunlit.kernels.world import World
from sunlit.pack.buried_lamps import may_bury_lamps
from sunlit.pack.contacts import with_contacts
from sunlit.pack.environment import NO_ENVIRONMENT, pack_environment, request_environment
from sunlit.pack.fillings import Fillings
from sunlit.pack.geometry import PackedGeometry, pack_geometry
from sunlit.pack.images import Convention, TextureBudget
from sunlit.pack.lights import LightPacker
from sunlit.pack.materials import pack_materials
from sunlit.pack.media import pack_media
from sunlit.pack.shapes import nearest_points
from sunlit.pack.sized_lights import body_of, split_bulbs
from sunlit.pack.spaces import with_spaces
from sunlit.pack.textures import TexturePacker
from sunlit.scene.extents import centres_and_radius
from sunlit.scene.lights import Environment
from sunlit.scene.materials import Material
from sunlit.scene.presence import as_met_by_rays, is_dead_lamp
from sunlit.scene.scene import Scene
from sunlit.scene.shapes import Curves, Mesh, Polyhedron, Shape, light_of

_ORIGIN_SAMPLES = 1000


@dataclass(frozen=True)
class PackedScene:
    """Coordinates in `world` are relative to `origin`, where floats are densest.

    Rows of the table of objects are those of the scene, and then the bodies of lamps that have a
    radius. `geometry.PackedGeometry` explains `placed`, `prototypes` and `shape_bounds`,
    `contacts.PackedContacts` explains `touching` and `has_decals`, and `solids.PackedSolids` the
    four after them. `smooth` has the primitives of each object that can cast caustics; an
    instance's are its prototype's.
    """

    world: World
    flags: frozenset[Flag]
    origin: NDArray[np.float64]
    placed: range
    prototypes: list[range]
    shape_bounds: NDArray[Any]
    material_names: list[str]
    has_shrunk_images: bool
    image_conventions: frozenset[Convention]
    touching: list[int]
    has_decals: bool
    solid_pieces: NDArray[np.float64]
    piece_solids: NDArray[np.intp]
    nested: list[int]
    leaky: list[int]
    smooth: dict[int, range]


def pack_scene(scene: Scene, budget: TextureBudget = TextureBudget()) -> PackedScene:
    living = ((index, each) for index, each in enumerate(scene.objects) if not is_dead_lamp(each))
    objects = {index: as_met_by_rays(each) for index, each in living}
    origin = _choose_origin(objects.values(), scene)
    material_names = [each.name for each in dict.fromkeys(o.material for o in objects.values())]
    bulbs, punctual = split_bulbs(scene.lights, origin)
    objects.update(enumerate(map(body_of, bulbs), len(scene.objects)))
    fillings = Fillings(objects, scene)
    packer = TexturePacker(origin)
    rows: dict[Material, int] = {}
    numbers = [rows.setdefault(each.material, len(rows)) for each in objects.values()]
    glows = {
        index: (light, each.material.total_opacity())
        for index, each in objects.items()
        if (light := light_of(each))
    }
    sky = scene.environment if isinstance(scene.environment, Environment) else None

    # Geometry and images are packed side by side, since both leave Python for most of their time.
    with ThreadPoolExecutor(1) as beside:
        shapes = beside.submit(_pack_shapes, objects, origin, len(bulbs), numbers)
        materials, flags = pack_materials([*rows], packer)
        search = beside.submit(lambda: with_contacts(shapes.result(), objects, [*rows]))
        light_packer = LightPacker(glows, punctual, bulbs, packer)
        requested = request_environment(sky, packer) if sky else None
        textures, image_rows = packer.finish(budget)
        geometry = shapes.result()
        media = pack_media(geometry, objects, [*rows], fillings)
    contacts = search.result()
    environment = NO_ENVIRONMENT
    if sky and requested:
        environment, textures = pack_environment(sky, requested, packer, textures, image_rows)
    lights = light_packer.finish(geometry, textures, environment)
    filled, media_flags = fillings.pack(media.buffers, media.solids, geometry, lights, origin)

    flags |= media_flags
    flags |= geometry.flags | contacts.flags | media.flags | packer.flags() | light_packer.flags()
    if environment is not NO_ENVIRONMENT:
        flags.add(ENVIRONMENT)
    if len(environment.portals):
        flags.add(PORTALS)
    glowing = (objects[index].material for index in glows)
    if any(each.total_opacity() != 1 or each.camera_only for each in glowing):
        flags.add(TEXTURED_LIGHTS)
    if OWN_SPACES in flags:
        textures = with_spaces(textures, objects, origin)
    world = World(contacts.buffers, textures, materials, lights, filled)
    if may_bury_lamps(world, geometry.shape_bounds):
        flags.add(BURIED_LAMPS)
    return PackedScene(
        world,
        frozenset(flags),
        origin,
        geometry.placed,
        geometry.prototypes,
        geometry.shape_bounds,
        material_names,
        packer.images.is_shrunk(),
        packer.images.conventions(),
        [index for index in contacts.touching if index < len(scene.objects)],
        contacts.has_decals,
        media.solids.pieces,
        media.solids.piece_solids,
        media.solids.nested,
        media.solids.leaky,
        _smooth_objects(geometry, materials.table.array["is_sharp"]),
    )


def _pack_shapes(
    objects: Mapping[int, Shape], origin: NDArray[np.float64], bulbs: int, materials: list[int]
) -> PackedGeometry:
    geometry = pack_geometry(objects, origin, bulbs)
    geometry.buffers.objects.array["material"][[*objects]] = materials
    return geometry


def _smooth_objects(packed: PackedGeometry, is_sharp: NDArray[np.bool_]) -> dict[int, range]:
    """`is_sharp` is by material."""
    if not is_sharp.any():
        return {}
    geometry = packed.buffers
    polyhedra = enumerate(geometry.polyhedra.array["object"].tolist(), geometry.first_polyhedron)
    primitives = packed.primitives | {index: range(row, row + 1) for row, index in polyhedra}
    sharp = np.flatnonzero(is_sharp[geometry.objects.array["material"]]).tolist()
    return {index: primitives[index] for index in sharp if primitives.get(index)}


def _choose_origin(objects: Collection[Shape], scene: Scene) -> NDArray[np.float64]:
    """The median point of the objects, which a vast floor or a stray part cannot drag away."""
    eye = scene.camera.to_world[:3, 3] if scene.camera else np.zeros(3)
    step = 1 + sum(len(getattr(each, "positions", ())) for each in objects) // _ORIGIN_SAMPLES
    points = [np.zeros((0, 3))]
    for each in objects:
        if isinstance(each, Curves):
            some = each.points[:: max(step, len(each.points) // _ORIGIN_SAMPLES)]
            points.append(some @ each.to_world[:3, :3].T + each.to_world[:3, 3])
        elif isinstance(each, Mesh):
            points.append(each.positions[::step] @ each.to_world[:3, :3].T + each.to_world[:3, 3])
        elif not isinstance(each, Polyhedron):
            centres, radius = centres_and_radius(each)
            points.append(nearest_points(centres[::step], radius, eye)[0])
    found = np.concatenate(points)
    origin: NDArray[np.float64] = np.median(found, axis=0) if len(found) else eye
    return origin
