"""A whole scene, but for its camera.

Packing is a series of stages. Each gives what it gave last time, if its inputs are the same.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler.language import Flag
from sunlit.kernels.geometry.attributes import OWN_SPACES
from sunlit.kernels.geometry.palettes import PALETTES
from sunlit.kernels.lights.records import BURIED_LAMPS, ENVIRONMENT, PORTALS, TEXTURED_LIGHTS
from sunlit.kernels.maths.scalars import NONE
from sunlit.kernels.world import World
from sunlit.pack.buried_lamps import may_bury_lamps
from sunlit.pack.contacts import pack_contacts
from sunlit.pack.environment import NO_ENVIRONMENT, pack_environment
from sunlit.pack.fillings import Fillings
from sunlit.pack.geometry import PackedGeometry, pack_geometry, with_columns
from sunlit.pack.image_files import Convention
from sunlit.pack.images import TextureBudget
from sunlit.pack.lights import pack_lights
from sunlit.pack.looks import pack_looks
from sunlit.pack.media import pack_media
from sunlit.pack.origin import choose_origin, is_slow_to_pack
from sunlit.pack.paging.catalogue import PagedImages
from sunlit.pack.palettes import pack_palettes
from sunlit.pack.restless import follow_unrest
from sunlit.pack.roster import living_objects, roster_of
from sunlit.pack.sized_lights import bodies_of, split_bulbs
from sunlit.pack.spaces import with_spaces
from sunlit.pack.stored import StoredMeshes
from sunlit.scene.lights import Environment
from sunlit.scene.memo import Memo
from sunlit.scene.scene import Scene

_WITNESSES = 32


@dataclass(frozen=True)
class PackedScene:
    """Coordinates in `world` are relative to `origin`, where floats are densest.

    Rows of the table of objects are those of the scene, and then the bodies of lamps that have a
    radius. `geometry.PackedGeometry` explains `stored`, `placed`, `prototypes` and `shape_bounds`,
    `contacts.PackedContacts` explains `touching` and `has_decals`, and `solids.PackedSolids` the
    four after them. `smooth` has the primitives of each object that can cast caustics; an
    instance's are its prototype's.
    """

    world: World
    flags: frozenset[Flag]
    origin: NDArray[np.float64]
    stored: StoredMeshes
    placed: range
    prototypes: list[range]
    shape_bounds: NDArray[Any]
    material_names: list[str]
    paged_images: PagedImages | None
    has_shrunk_images: bool
    image_conventions: frozenset[Convention]
    touching: list[int]
    has_decals: bool
    solid_pieces: NDArray[np.float64]
    piece_solids: NDArray[np.intp]
    nested: list[int]
    leaky: list[int]
    smooth: dict[int, range]
    is_exact: bool  # It gives a fresh load's picture to the bit, and as quickly.
    is_frame: bool  # Of an animation that keeps its trees, and so counts as exact.


@dataclass(frozen=True, eq=False)
class Habits:
    """What an update keeps of the last packed scene, where a fresh load would choose anew."""

    origin: NDArray[np.float64] | None = None
    flags: frozenset[Flag] = frozenset()
    movable: frozenset[int] | None = None  # For an animation, as `Continuity` has them.
    paths: float = 0  # Of the last render.


def pack_scene(
    scene: Scene, budget: TextureBudget = TextureBudget(), memo: Memo | None = None,
    files: object = None, habits: Habits = Habits(),
) -> PackedScene:  # fmt: skip
    """`files` must differ from that of the last use of the `memo` if an image file does."""
    memo = memo or Memo()
    objects = living_objects(scene.objects, memo)
    eye = scene.camera.to_world[:3, 3] if scene.camera else np.zeros(3)
    is_large = is_slow_to_pack(objects.values())
    movable = habits.movable if is_large else frozenset()
    if movable is None:
        movable = memo.revise(follow_unrest, objects, habits.paths).movable
    witnesses = [*objects.values()]
    if movable:  # A few tell whether the frame has strayed from the origin.
        witnesses = witnesses[:: 1 + len(witnesses) // _WITNESSES]
    origin, is_own = choose_origin(witnesses, eye, habits.origin if is_large else None, memo)
    bulbs, punctual = split_bulbs(scene.lights, origin)
    bodies = dict(enumerate(memo.each(bodies_of, bulbs), len(scene.objects)))
    roster = roster_of(objects | bodies)
    fillings = Fillings(roster.objects, scene)
    sky = scene.environment if isinstance(scene.environment, Environment) else None

    # Geometry and images are packed side by side, since both leave Python for most of their time.
    with ThreadPoolExecutor(1) as beside:
        inputs = roster.objects, origin, len(bulbs), is_large, movable
        shapes = beside.submit(lambda: memo.call(pack_geometry, *inputs, memo=memo))
        search = beside.submit(
            lambda: pack_contacts(shapes.result(), roster, memo, habits.flags, movable)
        )
        looks = pack_looks(roster, [*punctual, *bulbs], sky, origin, budget, files, memo)
        geometry = shapes.result()
        media = pack_media(geometry, roster, fillings, memo)
    contacts = search.result()
    environment = NO_ENVIRONMENT
    if sky and looks.panorama:
        environment = pack_environment(sky, looks.panorama, looks.textures, origin, memo)
    lights = pack_lights(geometry, roster.glows, punctual, bulbs, looks, environment, memo)
    filled, media_flags = fillings.pack(
        media.buffers, media.solids, geometry, lights.buffers, origin, memo
    )

    first_lights = np.full(len(roster.rows), NONE)
    first_lights[[*roster.glows]] = lights.firsts
    columns = {"material": roster.rows, "first_light": first_lights, **media.solids.columns}
    buffers = replace(with_columns(geometry.buffers, **columns), contacts=contacts.buffers)
    buffers = replace(buffers, palettes=memo.call(pack_palettes, roster.objects))
    textures = looks.textures
    if OWN_SPACES in looks.flags:
        textures = memo.call(with_spaces, textures, roster.objects, origin)
    world = World(buffers, textures, looks.materials, lights.buffers, filled)
    glowing = (roster.objects[index].material for index in roster.glows)
    present = {
        ENVIRONMENT: environment is not NO_ENVIRONMENT,
        PALETTES: len(buffers.palettes.colors),
        PORTALS: len(environment.portals),
        TEXTURED_LIGHTS: any(each.total_opacity() != 1 or each.camera_only for each in glowing),
        BURIED_LAMPS: may_bury_lamps(world, geometry),
    }
    flags = {flag for flag, is_present in present.items() if is_present}
    flags |= (
        looks.flags | geometry.flags | contacts.flags | lights.flags | media.flags | media_flags
    )
    paged = looks.packer.images.paged
    named = roster.rows[[*objects]].max(initial=-1) + 1  # The bodies of lamps come last.
    return PackedScene(
        world,
        frozenset(flags),
        origin,
        geometry.stored,
        geometry.placed,
        geometry.prototypes,
        geometry.shape_bounds,
        [each.name for each in roster.materials[:named]],
        paged and paged.beside(textures.texels, environment),
        looks.packer.images.is_shrunk(),
        looks.packer.images.conventions(),
        [index for index in contacts.touching if index < len(scene.objects)],
        contacts.has_decals,
        media.solids.pieces,
        media.solids.piece_solids,
        media.solids.nested,
        media.solids.leaky,
        _smooth_objects(geometry, looks.materials.table.array["is_sharp"][roster.rows]),
        habits.movable is not None or (memo.revise(_is_exact, geometry, is_large) and is_own),
        habits.movable is not None,
    )


def _is_exact(was_exact: bool | None, _geometry: PackedGeometry, is_large: bool) -> bool:
    """Once a large scene's geometry has changed, it is no longer all that a fresh load makes."""
    return was_exact is None or not is_large


def _smooth_objects(packed: PackedGeometry, is_sharp: NDArray[np.bool_]) -> dict[int, range]:
    """`is_sharp` is by object."""
    if not is_sharp.any():
        return {}
    geometry = packed.buffers
    polyhedra = enumerate(geometry.polyhedra.array["object"].tolist(), geometry.first_polyhedron)
    primitives = packed.primitives | {index: range(row, row + 1) for row, index in polyhedra}
    sharp = np.flatnonzero(is_sharp).tolist()
    return {index: primitives[index] for index in sharp if primitives.get(index)}
