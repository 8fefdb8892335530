"""Giving the gathered shapes their materials and lights, and making the instances."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PureWindowsPath

import numpy as np

from sunlit.errors import SceneError
from sunlit.files.sources import Location, blaming
from sunlit.formats.limits import check_object_count
from sunlit.formats.pbrt.area_lights import Glow, read_glow
from sunlit.formats.pbrt.contents import Contents
from sunlit.formats.pbrt.curves import Strands
from sunlit.formats.pbrt.definitions import Definition, Reference
from sunlit.formats.pbrt.displacement import Displacer, read_displacement
from sunlit.formats.pbrt.geometry import Geometry, Needs, Tessellation
from sunlit.formats.pbrt.library import Library
from sunlit.formats.pbrt.media import Media
from sunlit.formats.pbrt.parameters import Parameters
from sunlit.formats.pbrt.parts import Group, Part
from sunlit.formats.pbrt.patches import Patches, most_cuts
from sunlit.formats.pbrt.scanner import named
from sunlit.formats.pbrt.settings import Settings
from sunlit.formats.pbrt.shading import (
    NOTHING,
    Wants,
    furnished,
    has_sides,
    on_smooth_triangles,
    wants_of,
)
from sunlit.formats.pbrt.shapes import Quadric
from sunlit.formats.pbrt.subdivision import MAX_SUBDIVIDED, Subdivision
from sunlit.formats.placing import inside_out, needs_uvs, placed, simplest
from sunlit.formats.tangents import right_handed
from sunlit.formats.text.names import printable
from sunlit.formats.texture_arithmetic import at_most, multiply, power, subtract
from sunlit.formats.tracks import composed, fields_of, start_of
from sunlit.scene.materials import Material
from sunlit.scene.shapes import CLEAR, NO_SURFACE, Curves, Mesh, Shape
from sunlit.scene.textures import NumberInput, Ramp, Texture
from sunlit.scene.transforms import identity

MAX_QUADRIC_TRIANGLES = 20_000_000

_FAINTEST_ALPHA = 1e-3


def build_shapes(
    contents: Contents, library: Library, settings: Settings, media: Media
) -> list[Shape]:
    """Instances and subdivision are checked against their limits before anything is made."""
    shown = _shown_objects(contents)
    groups = dict.fromkeys(shown)
    parts = [part for group in (contents.world, *groups) for part in group.parts]
    _check_subdivision(parts)
    patches = {part.geometry for part in parts if isinstance(part.geometry, Patches)}
    maker = _Maker(
        library, settings, media, most_cuts(sum(len(each.faces.indices) for each in patches))
    )
    shapes: list[Shape] = [*map(_finished, maker.shapes(contents.world))]
    made = {group: [*maker.shapes(group)] for group in groups}
    for group, instance in zip(shown, contents.instances, strict=True):
        with blaming(instance.location):
            shapes += [_finished(placed(each, instance.to_world)) for each in made[group]]
    return shapes


def _finished(shape: Mesh | Curves) -> Shape:
    return shape if isinstance(shape, Curves) else simplest(right_handed(shape))


def _shown_objects(contents: Contents) -> list[Group]:
    """The object of each instance."""
    shown = []
    count = len(contents.world.parts)
    for name, known, _, where in contents.instances:
        group = known or contents.objects.get(name)
        if group is None:
            raise where.error(f"no object is named {named(name)}")
        if group.fault:
            raise group.fault
        count += len(group.parts)
        check_object_count(count, where)
        shown.append(group)
    return shown


def _check_subdivision(parts: Sequence[Part]) -> None:
    count = 0
    for part in parts:
        if isinstance(part.geometry, Subdivision):
            count += part.geometry.triangle_count()
            if count > MAX_SUBDIVIDED:
                limit = f"{MAX_SUBDIVIDED:,} triangles"
                raise part.location.error(f'"loopsubdiv" takes the scene past the limit of {limit}')


class _Maker:
    """Shapes that are alike share their arrays, materials and lights."""

    def __init__(self, library: Library, settings: Settings, media: Media, cuts: int) -> None:
        self._media = media
        self._library = library
        self._gain = settings.gain
        self._cuts = cuts
        self._displacer = Displacer(settings)
        self._material = functools.cache(self._cut_out)
        self._on_smooth_triangles = functools.cache(on_smooth_triangles)
        self._on_tubes = functools.cache(_on_tubes)
        self._tessellation = functools.cache(self._tessellate)
        self._forms: set[int] = set()
        self._form_triangles = 0
        self._warn_once = functools.cache(Location.warn)

    def shapes(self, group: Group) -> Iterator[Mesh | Curves]:
        for part in group.parts:
            material, wants = self._material(part.surface.material, part.surface.alpha)
            if isinstance(part.geometry, Strands):
                yield from self._curves(part, part.geometry, material, wants)
                continue
            glow = self._glow(part, material, group.is_world)
            sides = self._media.sides(part.surface.media)
            if sides and not glow and material is None:
                material = NO_SURFACE
            elif glow is None and (material is None or material.opacity == 0):
                continue
            if glow and material and material.opacity == 0:
                glow = glow._replace(light=replace(glow.light, tangible=False))
            if part.surface.displacement:  # Its errors have places of their own.
                self._library.make(part.surface.displacement, read_displacement)
            with blaming(part.location):
                mesh = self._mesh(part, part.geometry, material or CLEAR, wants, glow)
            yield replace(mesh, **sides) if sides else mesh

    def _curves(
        self, part: Part, strands: Strands, material: Material | None, wants: Wants
    ) -> Iterator[Curves]:
        if part.surface.light or part.surface.media:
            self._warn_once(part.location, "a curve's light and media are left out")
        if material is not None and material.opacity != 0:
            with blaming(part.location):
                material = self._on_tubes(material)
                curves = placed(strands.curves(material, has_uvs=wants.uvs), part.to_world)
            yield curves

    def _mesh(
        self, part: Part, geometry: Geometry, material: Material, wants: Wants, glow: Glow | None
    ) -> Mesh:
        if glow and needs_uvs(glow.light):
            wants = wants._replace(uvs=True)
        is_reversed = part.surface.is_reversed != self._is_turned_in(part, material, glow)
        displacement = part.surface.displacement
        linear = tuple(start_of(part.to_world)[:3, :3].flat) if displacement else ()
        may_recur = bool(part.name) or isinstance(geometry, Quadric)
        tessellate = self._tessellation if may_recur else self._tessellate
        mesh, in_piece, _ = tessellate(geometry, wants, is_reversed, displacement, linear)
        if isinstance(geometry, Quadric) and id(mesh.triangles) not in self._forms:
            self._count_form(mesh)
        is_smooth = mesh.normals is not None and not isinstance(geometry, Quadric | Patches)
        if wants.uvs and is_smooth:
            material = self._on_smooth_triangles(material, self._library.version)
        name = printable(PureWindowsPath(part.name.removesuffix(".gz")).stem) if part.name else ""
        place = fields_of(composed(part.to_world, mesh.to_world))
        mesh = replace(mesh, material=material, name=name, **place)
        return glow.on(mesh, in_piece) if glow else mesh

    def _is_turned_in(self, part: Part, material: Material, glow: Glow | None) -> bool:
        """pbrt turns a mirrored quadric inside out for the rays that hit it, but not as a light."""
        if not isinstance(part.geometry, Quadric) or np.linalg.det(start_of(part.to_world)) >= 0:
            return False
        if glow is None:
            return has_sides(material) or part.surface.media is not None
        if not glow.light.two_sided:
            cause = (
                "this mirrored light glows on the side that it lights; in pbrt that side is dark"
            )
            self._warn_once(part.location, cause)
        return False

    def _tessellate(
        self, geometry: Geometry, wants: Wants, is_reversed: bool,
        displacement: Definition | None, linear: tuple[float, ...],
    ) -> Tessellation:  # fmt: skip
        made = geometry.tessellate(Needs(wants.uvs and not displacement, self._cuts))
        if displacement:
            to_world = identity()
            to_world[:3, :3] = np.reshape(linear, (3, 3))
            relief = self._library.make(displacement, read_displacement)
            made = Tessellation(self._displacer.displace(made.mesh, relief, to_world))
        if is_reversed:
            made = made._replace(mesh=inside_out(made.mesh))
        return made._replace(mesh=furnished(made, wants)) if wants.uvs else made

    def _count_form(self, mesh: Mesh) -> None:
        """Quadrics that differ only in size share their triangles."""
        self._forms.add(id(mesh.triangles))
        self._form_triangles += len(mesh.triangles)
        if self._form_triangles > MAX_QUADRIC_TRIANGLES:
            limit = f"{MAX_QUADRIC_TRIANGLES:,} triangles"
            raise SceneError(f"quadrics of different forms pass the limit of {limit}")

    def _cut_out(
        self, source: Definition | Reference, alpha: Definition | None
    ) -> tuple[Material | None, Wants]:
        material = self._library.material(source)
        if material and alpha:
            opacity = multiply(material.opacity, self._library.make(alpha, _read_opacity))
            material = replace(material, opacity=opacity)
        return material, wants_of(material) if material else NOTHING

    def _glow(self, part: Part, material: Material | None, is_world: bool) -> Glow | None:
        light = part.surface.light
        if light is None:
            return None
        if not is_world or (material is None and self._library.version > 3):
            place = 'on the material "interface"' if is_world else "in an object"
            cause = f"an area light {place} is left out, since in pbrt it lights nothing"
            self._warn_once(light.location, cause)
            return None
        made: Glow = self._library.make(light, lambda its: read_glow(light.kind, its, self._gain))
        return made


def _on_tubes(material: Material) -> Material:
    """A ray meets one of pbrt's curves once, and a round strand twice."""
    if material.opacity == 1:
        return material
    return replace(material, opacity=subtract(1.0, power(subtract(1.0, material.opacity), 0.5)))


def _read_opacity(parameters: Parameters) -> NumberInput:
    alpha = parameters.number_or_texture("alpha", 1.0)
    if parameters.version > 3:
        return at_most(alpha, 1)  # type: ignore[no-any-return]
    shadow = parameters.number_or_texture("shadowalpha", alpha)
    if shadow != alpha and (isinstance(shadow, Texture) or shadow == 0):
        raise parameters.error("shadowalpha", 'is not supported where it differs from "alpha"')
    # pbrt-v3 cuts only where alpha is exactly 0.
    if isinstance(alpha, Texture):
        return Ramp(alpha, stops=((0, 0.0), (_FAINTEST_ALPHA, 1.0)))
    return float(alpha != 0)
