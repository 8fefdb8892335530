"""The things in a scene."""

import math
from collections.abc import Sized
from dataclasses import InitVar, dataclass, field, replace
from typing import Any, ClassVar, Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sunlit.errors import FieldError, SceneError
from sunlit.scene import arrays, checks, colormaps, curves, media, normals, polygons, transforms
from sunlit.scene.attributes import (
    by_point,
    checked_colors,
    checked_radii,
    checked_radius,
    checked_vectors,
)
from sunlit.scene.checks import MAX_COORDINATE, Color, Triple
from sunlit.scene.lights import AreaLight
from sunlit.scene.materials import Diffuse, Material, ThinGlass
from sunlit.scene.media import Filling
from sunlit.scene.motion import Keys, checked_motion, with_start
from sunlit.scene.moulds import Moulded, placed
from sunlit.scene.spacing import point_radius
from sunlit.scene.textures import VertexColor
from sunlit.scene.transforms import Matrix

MAX_TRIANGLES = 200_000_000
MAX_PLANES = 4096
VERTEX_FIELDS = "positions", "normals", "uvs", "second_uvs", "colors", "tangents"

NO_SURFACE = Diffuse(0, opacity=0)
"""What `material=None` stands for."""

CLEAR = ThinGlass(1)
"""For a light with no surface, which an opacity of 0 would put out."""

_EVEN = 1e-6  # How far the scales along the axes may differ, for a sphere.
_AUTOMATIC: Any = None
_PLAIN = Diffuse()
_PAINTED = Diffuse(VertexColor())
_material = checks.instance_of(Material, "a material, such as Diffuse()")
_light = checks.optional(checks.instance_of(AreaLight, "an AreaLight"))
_points = checks.array(np.float64, None, 3, limit=MAX_COORDINATE)
_triangles = checks.array(np.int32, None, 3, limit=2**31 - 1)
_counts = checks.array(np.int32, None, limit=2**31 - 1)
_gap = checks.number(0, MAX_COORDINATE)
_priority = checks.integer(-(2**31), 2**31 - 1)


class _Hideable:
    """A shape with a material."""

    def hidden(self) -> Self:
        """A copy that the camera does not see. It still casts shadows, and shows in mirrors."""
        return self._with_settings(visible=False)

    def shadowless(self) -> Self:
        """A copy that casts no shadow, and bounces no light."""
        return self._with_settings(casts_shadow=False)

    def _with_settings(self, **settings: bool) -> Self:
        shape: Any = self
        copy: Self = replace(shape, material=replace(shape.material, **settings))
        return copy


class _Painted(_Hideable, arrays.HoldsArrays, Moulded):
    """A shape whose default material shows its `colors`."""

    def __getstate__(self) -> dict[str, Any]:
        # A copy of the default material would count as the user's choice.
        return {name: value for name, value in vars(self).items() if value is not _PLAIN}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__({"material": _PLAIN} | state)


@dataclass(frozen=True, eq=False)
class Mesh(_Painted):
    """Triangles that share one material.

    `positions` is (n, 3) and `triangles` is (m, 3) indices into it. Quads and other polygons, in an
    array or in lists of any lengths, are cut into triangles, and `face_ids` then has the polygon
    that each came from. It is dropped if the number of triangles changes.

    The rest is optional, with a row for each position: `normals`, `uvs`, `second_uvs`, `tangents`
    (as in glTF), and RGB or RGBA `colors`, which are linear as floats and sRGB as uint8. The
    default material shows the colours; any other reads them through `VertexColor()`. Any shape
    takes one `color`, which is short for `material=Diffuse(color)`.

    A triangle is flat-shaded if a corner's normal is missing, zero or not finite. Its front is the
    side of its normals, or without them the counter-clockwise side.

    Where transparent solids overlap, the one with the higher `priority` fills the overlap, and
    among equals the smaller one. Light that passes through the mesh skips any surface that lies
    within `gap` behind it, in the scene's units.

    A closed mesh may be full of an `interior`, and then has no surface unless it is given a
    `material`. With an `exterior` as well, the mesh need not be closed: a ray that crosses it is in
    the medium of that side, as in Mitsuba's and pbrt's files.

    `motion` is what `to_world` has become at the end of the frame, or a list of what it is at even
    steps up to then. The camera's shutter blurs that.
    """

    tag = "Mesh"
    unhashed: ClassVar[tuple[str, ...]] = ("face_ids",)

    positions: NDArray[np.float64]
    triangles: NDArray[np.int32]
    normals: NDArray[np.float32] | None = None
    uvs: NDArray[np.float32] | None = None
    material: Material = _PLAIN
    light: AreaLight | None = None
    to_world: Matrix = field(default_factory=transforms.identity)
    name: str = ""
    colors: NDArray[Any] | None = None
    second_uvs: NDArray[np.float32] | None = None
    tangents: NDArray[np.float32] | None = None
    priority: int = 0
    gap: float = 0.0
    interior: Filling | None = None
    exterior: Filling | None = None
    motion: Keys | None = None
    face_ids: NDArray[np.int32] | None = field(default=None, repr=False)
    color: InitVar[Color | None] = None

    def __post_init__(self, color: Color | None) -> None:
        _take_color(self, color)
        checks.check_fields(self, positions=_points, light=_light, gap=_gap)
        _check_faces(self)
        count = len(self.positions)
        checks.check_fields(self, **checked_vectors(count))
        _check_sides(self)
        _refuse_face_colors(self)
        _check_paint_and_place(self, count)

    def moved(self, transform: Matrix) -> Self:
        """A copy with a further transform. Copies share their arrays, and render as instances."""
        matrix = transforms.affine("transform", transform)
        if self.motion is None and self.interior is None and self.exterior is None:
            to_world = transforms.affine("to_world", matrix @ self.to_world)
            return placed(self, to_world, None)
        return replace(
            self,
            to_world=matrix @ self.to_world,
            interior=self.interior and self.interior.moved(matrix),
            exterior=self.exterior and self.exterior.moved(matrix),
            motion=None if self.motion is None else matrix @ self.motion,
        )

    def with_face_colors(self, colors: ArrayLike) -> Self:
        """A copy with one colour for each of the polygons that it was given, or each triangle."""
        given = len(colors) if isinstance(colors, Sized) else None
        if self.face_ids is None or given == len(self.triangles):
            by_face = checked_colors(len(self.triangles))("colors", colors)
        else:
            faces, numbers = np.unique(self.face_ids, return_inverse=True)
            by_face = checked_colors(len(faces))("colors", colors)[numbers]
        return unwelded(self, colors=by_face[np.arange(len(by_face)).repeat(3)])

    def smoothed(self, angle: float = 30) -> Self:
        """A copy whose normals are smooth across the edges that bend by less than `angle` degrees.

        Faces need only touch, as in an STL file or at a seam. They keep their UVs and colours.
        """
        degrees = checks.number(0, 180)("angle", angle)
        if not len(self.triangles):
            return self
        own = {name: getattr(self, name) for name in ("uvs", "second_uvs", "colors")}
        kept = {name: each for name, each in own.items() if each is not None}
        held = [colormaps.with_places(each) for each in kept.values()]
        result = normals.smoothed(self.positions, self.triangles, held, degrees)
        rows: dict[str, Any] = {name: each[result.sources] for name, each in kept.items()}
        rows["positions"] = self.positions[result.sources]
        rows["normals"] = result.normals
        if self.normals is not None:  # Its front stays where it was.
            is_reversed = np.vecdot(result.normals, self.normals[result.sources]) < 0
            result.normals[is_reversed] *= -1
        return replace(self, triangles=result.triangles.astype(np.int32), tangents=None, **rows)


@dataclass(frozen=True, eq=False)
class Sphere(_Hideable):
    """An exact sphere. Its front is the outside. `priority` and its media are as for a mesh.

    `motion` is a transform that takes it to where it is at the end of the frame, or a list of them.
    """

    tag = "Sphere"

    center: Triple = (0, 0, 0)
    radius: float = 1.0
    material: Material = _PLAIN
    light: AreaLight | None = None
    name: str = ""
    priority: int = 0
    interior: Filling | None = None
    exterior: Filling | None = None
    motion: Keys | None = None
    color: InitVar[Color | None] = None

    def __post_init__(self, color: Color | None) -> None:
        _take_color(self, color)
        _check_sides(self)
        checks.check_fields(
            self,
            center=checks.point,
            radius=checked_radius,
            material=_material,
            light=_light,
            name=checks.text,
            priority=_priority,
        )
        object.__setattr__(self, "motion", checked_motion(transforms.identity(), self.motion))

    def moved(self, transform: Matrix) -> Self:
        """A copy with a further transform, which must scale it evenly."""
        matrix = transforms.affine("transform", transform)
        most, _, least = np.linalg.svd(matrix[:3, :3], compute_uv=False)
        if least <= (1 - _EVEN) * most:
            raise SceneError("a sphere must be scaled evenly along all axes, and not by zero")
        is_rigid = abs(most - 1) < 1e-12
        return replace(
            self,
            center=matrix[:3, :3] @ self.center + matrix[:3, 3],
            radius=self.radius if is_rigid else self.radius * most,
            interior=self.interior and self.interior.moved(matrix),
            exterior=self.exterior and self.exterior.moved(matrix),
            motion=None if self.motion is None else matrix @ self.motion @ _inverse(matrix),
        )


@dataclass(frozen=True, eq=False)
class PointCloud(_Painted):
    """Spheres at (n, 3) `positions`, with `colors` and `motion` as for a mesh.

    `radius` is one number, or one for each point, where 0 hides it. Without one, points that sample
    a surface just cover it.
    """

    tag = "PointCloud"

    positions: NDArray[np.float64]
    radius: float | NDArray[np.float32] = _AUTOMATIC
    colors: NDArray[Any] | None = None
    material: Material = _PLAIN
    to_world: Matrix = field(default_factory=transforms.identity)
    name: str = ""
    priority: int = 0
    motion: Keys | None = None
    color: InitVar[Color | None] = None

    def __post_init__(self, color: Color | None) -> None:
        _take_color(self, color)
        checks.check_fields(self, positions=_points)
        if self.radius is _AUTOMATIC:
            object.__setattr__(self, "radius", point_radius(self.positions))
        checks.check_fields(self, radius=checked_radii(len(self.positions)))
        _check_paint_and_place(self, len(self.positions))

    def moved(self, transform: Matrix) -> Self:
        """A copy with a further transform. The points stay round."""
        return _carried(self, transform)


@dataclass(frozen=True, eq=False)
class Curves(_Painted):
    """Round strands, such as hair: all that a ball sweeps as it runs along each.

    `points` is (n, 3), and `counts` says how many are in each strand; without it, they are one
    strand. `points` may also be (strands, points in each, 3). `radius` is one number, or one for
    each point. So are the optional `colors`, as for a mesh, and `uvs`.

    The `basis` "linear" joins the points by straight lines, and "catmull-rom" by a smooth curve.
    For "bspline" and "bezier" they are the control points of cubics. `motion` is as for a mesh.
    """

    tag = "Curves"
    priority = 0  # Strands take no part in the nesting of solids.

    points: NDArray[np.float64]
    radius: float | NDArray[np.float32]
    counts: NDArray[np.int32] | None = None
    material: Material = _PLAIN
    basis: str = "linear"
    colors: NDArray[Any] | None = None
    uvs: NDArray[np.float32] | None = None
    to_world: Matrix = field(default_factory=transforms.identity)
    name: str = ""
    motion: Keys | None = None
    color: InitVar[Color | None] = None

    def __post_init__(self, color: Color | None) -> None:
        _take_color(self, color)
        _flatten_strands(self)
        checks.check_fields(self, points=_points, basis=checks.one_of(curves.BASES))
        count = len(self.points)
        if self.counts is None:
            object.__setattr__(self, "counts", [count] if count else [])
        checks.check_fields(self, counts=_counts, radius=checked_radii(count))
        checks.check_fields(self, uvs=checked_vectors(count)["uvs"])
        curves.check_counts(np.asarray(self.counts), count, self.basis)
        _check_paint_and_place(self, count)

    def moved(self, transform: Matrix) -> Self:
        """A copy with a further transform. The strands stay round."""
        return _carried(self, transform)


@dataclass(frozen=True, eq=False)
class Polyhedron(_Hideable, arrays.HoldsArrays):
    """The points where ax + by + cz + d ≤ 0 for each row of `planes`. It may be unbounded."""

    tag = "Polyhedron"

    planes: NDArray[np.float64]
    material: Material = _PLAIN
    name: str = ""
    priority: int = 0
    color: InitVar[Color | None] = None

    def __post_init__(self, color: Color | None) -> None:
        _take_color(self, color)
        planes = checks.array(np.float64, None, 4, limit=MAX_COORDINATE)
        checks.check_fields(
            self, planes=planes, material=_material, name=checks.text, priority=_priority
        )
        if not 1 <= len(self.planes) <= MAX_PLANES:
            raise FieldError("planes", f"from 1 to {MAX_PLANES} rows", len(self.planes))
        lengths = np.linalg.norm(self.planes[:, :3], axis=1)
        if (wrong := ~(np.abs(self.planes[:, 3]) < lengths * MAX_COORDINATE)).any():
            raise FieldError(
                "planes", "given a normal that is not zero", self.planes[wrong][0].tolist()
            )

    def moved(self, transform: Matrix) -> Self:
        """A copy with a further transform, which must not flatten it."""
        matrix = transforms.affine("transform", transform)
        return replace(self, planes=self.planes @ _inverse(matrix))


Shape: TypeAlias = Mesh | Sphere | PointCloud | Curves | Polyhedron
_AnyMesh = TypeVar("_AnyMesh", bound=Mesh)
_Round = TypeVar("_Round", bound=PointCloud | Curves)


def unwelded(mesh: _AnyMesh, **by_corner: Any) -> _AnyMesh:
    """With a vertex for each corner. `by_corner` takes the place of its own rows."""
    corners = mesh.triangles.ravel()
    own = {name: getattr(mesh, name) for name in VERTEX_FIELDS if name not in by_corner}
    rows = {name: each[corners] for name, each in own.items() if each is not None}
    triangles = np.arange(len(corners), dtype=np.int32).reshape(-1, 3)
    return replace(mesh, triangles=triangles, **rows, **by_corner)


def is_hidden(shape: Shape) -> bool:
    light: AreaLight | None = getattr(shape, "light", None)
    return light is not None and not (light.visible and light.tangible)


def is_intangible(shape: Shape) -> bool:
    light: AreaLight | None = getattr(shape, "light", None)
    return light is not None and not light.tangible


def light_of(shape: Shape) -> AreaLight | None:
    """The shape's light, unless it is off."""
    light: AreaLight | None = getattr(shape, "light", None)
    return light if light and light.radiance != (0, 0, 0) else None


def sides_of(shape: Shape) -> tuple[Filling | None, Filling | None]:
    """Its interior and its exterior."""
    return getattr(shape, "interior", None), getattr(shape, "exterior", None)


def moves(shape: Shape) -> bool:
    return getattr(shape, "motion", None) is not None


def keys_of(shape: Mesh | Sphere | PointCloud | Curves) -> Keys:
    """Its transform at each key. A sphere's own origin is its centre."""
    if isinstance(shape, Sphere):
        return with_start(transforms.identity(), shape.motion) @ transforms.translate(shape.center)
    return with_start(shape.to_world, shape.motion)


def _carried(shape: _Round, transform: Matrix) -> _Round:
    matrix = transforms.affine("transform", transform)
    motion = None if shape.motion is None else matrix @ shape.motion
    return replace(shape, to_world=matrix @ shape.to_world, motion=motion)


def _inverse(matrix: Matrix) -> Matrix:
    if np.linalg.matrix_rank(matrix[:3, :3]) < 3:
        raise FieldError("transform", "invertible", matrix.tolist())
    return np.asarray(np.linalg.inv(matrix))


def _check_faces(mesh: Mesh) -> None:
    if listed := polygons.listed_polygons("triangles", mesh.triangles):
        corners, sizes = listed
        _check_indices(corners, len(mesh.positions))
        triangles = corners[polygons.triangulate(mesh.positions, corners, sizes)]
        object.__setattr__(mesh, "triangles", triangles)
        object.__setattr__(mesh, "face_ids", polygons.face_ids(sizes))
    checks.check_fields(mesh, triangles=_triangles, face_ids=checks.optional(_counts))
    _check_indices(mesh.triangles, len(mesh.positions))
    if mesh.face_ids is not None and len(mesh.face_ids) != len(mesh.triangles):
        object.__setattr__(mesh, "face_ids", None)


def _refuse_face_colors(mesh: Mesh) -> None:
    colors = mesh.colors
    if not isinstance(colors, np.ndarray) or colors.ndim != 2 or len(colors) == len(mesh.positions):
        return
    polygon_count = None if mesh.face_ids is None else len(np.unique(mesh.face_ids))
    if (rows := len(colors)) in (len(mesh.triangles), polygon_count):
        requirement = "given for each vertex, or else to with_face_colors"
        raise FieldError("colors", requirement, f"for each of the {rows:,} faces")


def _check_indices(indices: NDArray[Any], count: int) -> None:
    for index in arrays.extremes(indices) if indices.size else ():
        if not 0 <= index < count:
            raise FieldError("triangles", f"indices from 0 to {count - 1}", index)


def _flatten_strands(shape: Curves) -> None:
    """Arrays with an axis for the strands lose it."""
    try:
        size = np.shape(shape.points)
    except ValueError:
        return  # The check of the field says what is wrong.
    count = math.prod(size[:-1])
    if count > curves.MAX_POINTS:
        raise FieldError("points", f"at most {curves.MAX_POINTS:,}", f"{count:,}")
    if len(size) != 3:
        return
    if shape.counts is None:
        object.__setattr__(shape, "counts", np.full(size[0], size[1]))
    for name, axes in ("points", 1), ("radius", 0), ("colors", 1), ("uvs", 1):
        if name == "colors" and colormaps.count_of(shape.colors) == count:
            continue  # Their own check flattens them, and keeps their scalars.
        try:
            given = np.asarray(getattr(shape, name))
        except ValueError:
            continue
        if given.ndim > 0:
            axes = 0 if given.dtype.kind == "U" else axes  # One word is a whole colour.
            object.__setattr__(shape, name, by_point(name, given, axes, *size[:2]))


def _take_color(shape: Shape, color: Color | None) -> None:
    if color is None:
        return
    if shape.material is not _PLAIN or getattr(shape, "colors", None) is not None:
        raise FieldError("color", "left out where there is a material or colors", repr(color))
    object.__setattr__(shape, "material", Diffuse(checks.color(1)("color", color)))


def _check_sides(shape: Mesh | Sphere) -> None:
    if shape.interior is not None or shape.exterior is not None:
        checks.check_fields(shape, interior=media.filling, exterior=media.filling)
        if any(shape.material is each for each in (None, _PLAIN, NO_SURFACE, CLEAR)):
            object.__setattr__(shape, "material", CLEAR if shape.light else NO_SURFACE)


def _check_paint_and_place(shape: Mesh | PointCloud | Curves, count: int) -> None:
    checks.check_fields(shape, material=_material, to_world=transforms.affine, name=checks.text)
    if not isinstance(shape, Curves):
        checks.check_fields(shape, priority=_priority)
    object.__setattr__(shape, "motion", checked_motion(shape.to_world, shape.motion))
    if shape.colors is not None:
        checks.check_fields(shape, colors=checked_colors(count))
        if shape.material is _PLAIN:
            object.__setattr__(shape, "material", _PAINTED)
