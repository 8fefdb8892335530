"""The look: a version for the picture that a scene gives.

A release that changes any picture raises `LOOK`, which makes batches render again. If it changes
the picture of an equal `Scene`, it also adds to `CHANGES`, so that samples of the old picture are
not mixed into the new. Entries stay for ever. Less or different noise is not a change.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sunlit.compiler.language import Flag
from sunlit.kernels.geometry.records import BULBS
from sunlit.kernels.lights.records import BURIED_LAMPS
from sunlit.kernels.materials.ggx import MIN_ALPHA
from sunlit.kernels.materials.lobes import PHASE, SUBSURFACE
from sunlit.kernels.maths.scalars import NONE
from sunlit.kernels.media.records import SOLIDS
from sunlit.kernels.textures.footprints import BROAD
from sunlit.pack.contacts import lets_rays_through
from sunlit.pack.image_files import Convention
from sunlit.pack.needs import is_bumpy
from sunlit.pack.optics import has_delta_lobe, optics_of
from sunlit.pack.reliefs import is_computed
from sunlit.pack.thinning import SHORTEST_PATH
from sunlit.rendering.checkpoints.interiors import absorbers_hold_things, miswound_objects
from sunlit.scene.extents import centres_and_radii
from sunlit.scene.inputs import Texture, nodes_of
from sunlit.scene.materials import CoatedMetal, Material, Principled, ShadowCatcher, Uber
from sunlit.scene.media import Volume
from sunlit.scene.patterns import Coordinates
from sunlit.scene.scene import Scene
from sunlit.scene.shapes import Curves, PointCloud, Polyhedron, is_hidden, light_of, moves, sides_of
from sunlit.scene.survey import Survey
from sunlit.scene.textures import Checker, Projected

if TYPE_CHECKING:
    from sunlit.rendering.prepared import PreparedScene

LOOK = 10


class Change(NamedTuple):
    """`what` finishes the sentence "Look 2 changed ..."."""

    look: int
    what: str


CAUSTICS = Change(3, "the caustics of point, spot and sun lights")
_CAUSTICS_ON_CURVES = Change(6, "the caustics of point, spot and sun lights on curves")
_CAUSTICS_ON_VEILS = Change(6, "caustics on surfaces that are partly opaque")
_CAUSTICS_ON_MOVING_CURVES = Change(7, "caustics on curves that move")
_CAMERA_INSIDE = Change(3, "the view from inside a solid")
_CLEAR_ALPHA = Change(3, "glass in transparent pictures")


def changes_to(prepared: "PreparedScene") -> list[Change]:
    """The changes that this scene's picture has been through, with some options or others."""
    return [change for change, applies in CHANGES.items() if applies(prepared)]


def changes_with_options(changes: list[Change], scene: Scene, is_inside: bool) -> list[Change]:
    """Those that touch one render. `scene` has its options, and `is_inside` is of its camera."""
    applies = {
        CAUSTICS: scene.integrator == "auto",
        _CAUSTICS_ON_CURVES: scene.integrator == "auto",
        _CAUSTICS_ON_VEILS: scene.integrator == "auto",
        _CAUSTICS_ON_MOVING_CURVES: scene.integrator == "auto",
        _CAMERA_INSIDE: is_inside,
        _CLEAR_ALPHA: scene.transparent,
    }
    return [change for change in changes if applies.get(change, True)]


def _has_sheen(prepared: "PreparedScene") -> bool:
    materials = (each.material for each in prepared.staged.objects)
    return any(isinstance(each, Principled) and each.sheen_color != (0, 0, 0) for each in materials)


def _has_tinted_glass(prepared: "PreparedScene") -> bool:
    materials = (each.material for each in prepared.staged.objects)
    glasses = (each for each in materials if isinstance(each, Principled) and each.transmission)
    return any(each.specular != 1 or each.specular_color != (1, 1, 1) for each in glasses)


def _follows(convention: Convention) -> Callable[["PreparedScene"], bool]:
    return lambda prepared: convention in prepared.packed.image_conventions


def _has_squashed_cloud(prepared: "PreparedScene") -> bool:
    """In look 1, points had the radius that keeps their share of the volume."""
    for cloud in prepared.staged.objects:
        if isinstance(cloud, PointCloud) and isinstance(cloud.radius, float):
            old = cloud.radius * (np.cbrt(abs(np.linalg.det(cloud.to_world[:3, :3]))) or 1)
            if not np.isclose(centres_and_radii(cloud)[1].max(initial=0), old, atol=0):
                return True
    return False


def _has_idle_lights(prepared: "PreparedScene") -> bool:
    """In look 1, any light switched the studio off."""
    scene = prepared.scene
    has_studio = scene.environment == "auto" and prepared.staged.environment is not None
    return has_studio and bool(scene.lights or any(map(light_of, scene.objects)))


def _has_opened_shell(prepared: "PreparedScene") -> bool:
    return any(each.material.camera_only for each in prepared.staged.objects)


def _has_raised_ground(prepared: "PreparedScene") -> bool:
    """In look 1, the ground lay under all but hidden lights, be it seen or not."""
    if not prepared.scene.ground:
        return False
    objects = prepared.scene.objects
    survey = Survey(objects)
    unseen = (each for index, each in enumerate(objects) if index not in survey.hulls)
    if any(not (is_hidden(each) or isinstance(each, Polyhedron)) for each in unseen):
        return True
    # Strays off to the side count too, for the gap under the model goes by its size.
    return len(survey.points) > 0 and not np.array_equal(survey.points, prepared.outline.points)


def _has_stacks(prepared: "PreparedScene") -> bool:
    """Opaque solids that stand on one another or on a ground look as they did."""
    touching = (prepared.staged.objects[index] for index in prepared.packed.touching)
    return prepared.packed.has_decals or any(
        lets_rays_through(each.material) or light_of(each)
        for each in touching
        if not isinstance(each.material, ShadowCatcher)
    )


def _has_solids(prepared: "PreparedScene") -> bool:
    return len(prepared.packed.solid_pieces) > 0


def _has_nested_solids(prepared: "PreparedScene") -> bool:
    return bool(prepared.packed.nested)


def _has_miswound_solids(prepared: "PreparedScene") -> bool:
    return bool(miswound_objects(prepared.packed))


def _has_loose_absorption(prepared: "PreparedScene") -> bool:
    """Up to look 2, absorption began at any front face, and ended at any back face."""
    absorbers = {id(each) for each in _materials(prepared) if _absorbs(each)}
    packed = prepared.packed
    unsound = {*packed.leaky, *miswound_objects(packed)}
    rows = zip(prepared.staged.objects, packed.world.geometry.objects.array["solid"], strict=False)
    return any(
        solid == NONE or index in unsound
        for index, (each, solid) in enumerate(rows)
        if id(each.material) in absorbers
    )


def _has_things_in_absorbers(prepared: "PreparedScene") -> bool:
    """Up to look 2, shadow rays were not absorbed."""
    glowing = (each.material for each in prepared.staged.objects if light_of(each))
    return any(map(_absorbs, glowing)) or absorbers_hold_things(prepared.staged, prepared.packed)


def _has_punctual_caustics(prepared: "PreparedScene") -> bool:
    if not any(any(each.color()) for each in prepared.staged.lights):
        return False
    casting = (each for each in _materials(prepared) if not each.camera_only)
    return any(has_delta_lobe(each) or optics_of(each).transmits for each in casting)


def _has_caustics_on_curves(prepared: "PreparedScene") -> bool:
    has_curves = any(isinstance(each, Curves) for each in prepared.staged.objects)
    return has_curves and _has_punctual_caustics(prepared)


def _has_caustics_on_veils(prepared: "PreparedScene") -> bool:
    has_veils = any(each.total_opacity() not in (0, 1) for each in _materials(prepared))
    return has_veils and bool(prepared.packed.smooth)


def _has_smooth_principled_glass(prepared: "PreparedScene") -> bool:
    """In look 2 it was a very little rough, so that regularisation acted on it."""
    glasses = (each for each in _materials(prepared) if isinstance(each, Principled))
    is_smooth = any(
        each.transmission and each.least_roughness() ** 2 <= MIN_ALPHA for each in glasses
    )
    return is_smooth and bool(prepared.staged.regularization)


def _has_bumpy_glass(prepared: "PreparedScene") -> bool:
    return any(optics_of(each).transmits and is_bumpy(each) for each in _materials(prepared))


def _has_glass(prepared: "PreparedScene") -> bool:
    return bool(prepared.packed.world.materials.table.array["transmits"].any())


def _has_biased_catcher(prepared: "PreparedScene") -> bool:
    """Up to look 2, it caught no caustics, and weighed several lights only roughly."""
    scene = prepared.staged
    if not any(isinstance(each, ShadowCatcher) for each in _materials(prepared)):
        return False
    lamps = sum(light_of(each) is not None for each in scene.objects)
    lights = lamps + len(scene.lights) + (scene.environment is not None)
    return lights > 1 or bool(prepared.packed.smooth)


def _has_height_maps(prepared: "PreparedScene") -> bool:
    return any(each.height_map for each in _parts(prepared))


def _has_computed_heights(prepared: "PreparedScene") -> bool:
    return any(is_computed(each.height_map) for each in _parts(prepared) if each.height_map)


def _has_totally_reflecting_uber(prepared: "PreparedScene") -> bool:
    ubers = (each for each in _parts(prepared) if isinstance(each, Uber))
    return any(
        isinstance(each.ior, Texture) or each.ior < 1 or optics_of(each).transmits for each in ubers
    )


def _has_rough_coats_on_metal(prepared: "PreparedScene") -> bool:
    return any(isinstance(each, CoatedMetal) and each.coat_roughness for each in _parts(prepared))


def _has_hidden_sky_and_glass(prepared: "PreparedScene") -> bool:
    return not getattr(prepared.staged.environment, "visible", True) and _has_glass(prepared)


def _has_solid_sky(prepared: "PreparedScene") -> bool:
    """Up to look 4, it moved with the middle of the scene's objects."""
    nodes = nodes_of(getattr(prepared.staged.environment, "radiance", None))
    is_solid = any(isinstance(each, Checker | Projected | Coordinates) for each in nodes)
    return is_solid and bool(prepared.packed.origin.any())


def _has_caustics_on_moving_curves(prepared: "PreparedScene") -> bool:
    curves = (each for each in prepared.staged.objects if isinstance(each, Curves))
    return any(map(moves, curves)) and bool(prepared.packed.smooth)


def _has_catcher_in_haze(prepared: "PreparedScene") -> bool:
    has_catcher = any(isinstance(each, ShadowCatcher) for each in _materials(prepared))
    return has_catcher and prepared.staged.medium is not None


def _has_moving_boundary(prepared: "PreparedScene") -> bool:
    sides = (sides_of(each) for each in prepared.staged.objects if moves(each))
    return any(isinstance(interior, Volume) and exterior for interior, exterior in sides)


def _has_thinned_media(prepared: "PreparedScene") -> bool:
    media = prepared.packed.world.media
    if not len(media.table):
        return False
    solids = media.solids.array
    reach = np.abs([solids["box"]["lower"], solids["box"]["upper"]]).max(initial=0)
    return bool(media.table.array["scattering"].max() * reach * SHORTEST_PATH > 0.5)


def _has_still_strands(prepared: "PreparedScene") -> bool:
    for shape in prepared.staged.objects:
        if isinstance(shape, Curves) and len(shape.points):
            roots = np.cumsum(np.asarray(shape.counts)) - np.asarray(shape.counts)
            least = np.minimum.reduceat(shape.points, roots)
            if (least == np.maximum.reduceat(shape.points, roots)).all(axis=1).any():
                return True
    return False


def _compiles(*flags: Flag) -> Callable[["PreparedScene"], bool]:
    return lambda prepared: prepared.packed.flags.issuperset(flags)


def _parts(prepared: "PreparedScene") -> list[Material]:
    return [part for each in _materials(prepared) for part in each.parts()]


def _materials(prepared: "PreparedScene") -> list[Material]:
    return [*{id(each.material): each.material for each in prepared.staged.objects}.values()]


def _absorbs(material: Material) -> bool:
    optics = optics_of(material)
    return optics.transmits and not optics.is_thin and bool(np.any(material.absorption()))


CHANGES: dict[Change, Callable[["PreparedScene"], bool]] = {
    Change(2, "the sheen of Principled"): _has_sheen,
    Change(2, "the specular inputs of Principled glass"): _has_tinted_glass,
    Change(2, "images with premultiplied alpha"): _follows(Convention.PREMULTIPLIED),
    Change(2, "images with a display window"): _follows(Convention.WINDOW),
    Change(2, "images with layers"): _follows(Convention.LAYERS),
    Change(2, "transparent GIF images"): _follows(Convention.UNMARKED_ALPHA),
    Change(2, "point clouds that are squashed or scaled to zero"): _has_squashed_cloud,
    Change(2, "scenes whose lights give no light"): _has_idle_lights,
    Change(2, "the studio's light in domes and rooms"): _has_opened_shell,
    Change(2, "the ground under hidden or stray things"): _has_raised_ground,
    Change(2, "decals, glass, cut-outs and lights that lie on other faces"): _has_stacks,
    Change(3, "solids that overlap or lie in one another"): _has_nested_solids,
    Change(3, "solids with flipped faces"): _has_miswound_solids,
    Change(3, "absorption in open, inside-out or miswound meshes"): _has_loose_absorption,
    Change(3, "the light on things inside absorbing solids"): _has_things_in_absorbers,
    Change(3, "shadow catchers among smooth objects or several lights"): _has_biased_catcher,
    Change(3, "smooth Principled glass under regularisation"): _has_smooth_principled_glass,
    Change(3, "glass with a normal map"): _has_bumpy_glass,
    Change(5, "the slopes of height maps"): _has_height_maps,
    Change(5, "CoatedMetal with a rough coat"): _has_rough_coats_on_metal,
    Change(5, "a hidden environment behind thin glass"): _has_hidden_sky_and_glass,
    Change(5, "environments with a solid texture"): _has_solid_sky,
    Change(7, "lamps inside subsurface scattering"): _compiles(BURIED_LAMPS),
    Change(7, "media around lamps that have a radius"): _compiles(PHASE, BULBS),
    Change(7, "subsurface scattering among glass"): _compiles(SUBSURFACE, SOLIDS),
    Change(7, "shadow catchers in a haze"): _has_catcher_in_haze,
    Change(7, "volumes in moving shapes that have an exterior"): _has_moving_boundary,
    Change(7, "very dense media"): _has_thinned_media,
    Change(8, "the slopes of computed height maps"): _has_computed_heights,
    Change(8, "total reflection on Uber"): _has_totally_reflecting_uber,
    Change(9, "strands that stay in one place"): _has_still_strands,
    Change(10, "images that have MIP levels of their own"): _follows(Convention.OWN_LEVELS),
    Change(10, "the filtering of vast textures"): _compiles(BROAD),
    _CAUSTICS_ON_MOVING_CURVES: _has_caustics_on_moving_curves,
    CAUSTICS: _has_punctual_caustics,
    _CAUSTICS_ON_CURVES: _has_caustics_on_curves,
    _CAUSTICS_ON_VEILS: _has_caustics_on_veils,
    _CAMERA_INSIDE: _has_solids,
    _CLEAR_ALPHA: _has_glass,
}
