"""A gprim as shapes, with the materials that are bound to it."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from pxr import UsdShade

from sunlit.files.sources import blaming
from sunlit.formats.usd.frames import Drawn, Emitter
from sunlit.formats.usd.lux import glow_of
from sunlit.formats.usd.materials import Conventions, Supply, Surface, surface_of
from sunlit.formats.usd.meshes import Budget, MeshParts
from sunlit.formats.usd.networks import UNBOUND, Network, Networks, Numbers
from sunlit.formats.usd.prims import Prim
from sunlit.formats.usd.skinning import Skins
from sunlit.formats.usd.solids import SOLIDS, read_solid
from sunlit.formats.usd.strands import read_curves, read_points
from sunlit.formats.usd.supplies import Slots, supplies_for
from sunlit.formats.usd.timing import Moment, Timed
from sunlit.scene.shapes import Mesh

GPRIMS = frozenset({"Mesh", "BasisCurves", "Points", *SOLIDS})

_KEPT_SURFACES = 1 << 14


class Piece(NamedTuple):
    """A prim or one of its subsets, whose `name` then follows the prim's.

    `repainted` gives it with other values for the primvars that it `reads` from above.
    """

    thing: Drawn | Emitter
    name: str = ""
    reads: frozenset[str] = frozenset()
    repainted: Callable[[Mapping[str, Numbers]], Drawn] | None = None


class Gprims:
    """Instances of one prim share its arrays, and shapes that look alike share their material."""

    def __init__(self, networks: Networks, conventions: Conventions, start: float) -> None:
        self.skins = Skins()
        self._networks = networks
        self._conventions = conventions
        self._start = start
        self._budget = Budget()
        self._materials: dict[Any, Timed[Network]] = {}
        self._geometries: dict[tuple[Any, Slots], Timed[list[Any]]] = {}
        self._surfaces: dict[object, Surface] = {}

    def pieces(self, prim: Prim) -> Timed[list[Piece]]:
        subsets = []
        if prim.usd.GetTypeName() == "Mesh":
            self._budget.note(prim, self._start)
            subsets = _subsets(prim)
        return Timed(self._read, prim, subsets)

    def _read(self, now: Moment, prim: Prim, subsets: list[Prim]) -> list[Piece]:
        networks = [self._network(now, each) for each in (*subsets, prim)]
        slots, supplies = supplies_for(now, prim, networks)
        is_two_sided = bool(prim.get(now, "doubleSided"))
        shapes = now.of(self._geometry(prim, subsets, slots))
        names = [*(f"/{each.usd.GetName()}" for each in subsets), ""]
        pieces = []
        for shape, network, name in zip(shapes, networks, names, strict=True):
            if shape is None:
                continue
            dressed = self._dressed(prim, shape, network, supplies, is_two_sided)
            if isinstance(dressed, Mesh) and "LightAPI" in prim.usd.GetAppliedSchemas():
                light = glow_of(now, prim, dressed.light, self._conventions)
                pieces.append(Piece(replace(dressed, light=light), name))
                continue

            def repainted(given: Any, shape: Any = shape, network: Network = network) -> Drawn:
                return self._dressed(prim, shape, network, supplies | given, is_two_sided)

            read = {each.name for each in network.readers() if each.name}
            inherited = frozenset(each for each in read if not prim.has(f"primvars:{each}"))
            pieces.append(Piece(dressed, name, inherited, repainted))
        return pieces

    def _network(self, now: Moment, prim: Prim) -> Network:
        """A material that is bound for final pictures comes first, and one for previews last."""
        api = UsdShade.MaterialBindingAPI(prim.usd)
        bound = (api.ComputeBoundMaterial(each)[0] for each in ("full", "preview"))
        if not (found := next(filter(None, bound), None)):
            return UNBOUND
        material = prim.other(found.GetPrim())
        if material.original not in self._materials:
            self._materials[material.original] = Timed(self._networks.read, material)
        return now.of(self._materials[material.original])

    def _geometry(self, prim: Prim, subsets: list[Prim], slots: Slots) -> Timed[list[Any]]:
        skin = self.skins.by_path.get(prim.usd.GetPath())
        key = prim.usd.GetPath() if skin else prim.original, slots
        if key not in self._geometries:
            match prim.usd.GetTypeName():
                case "Mesh":
                    parts = MeshParts(prim, subsets, slots, skin, self._budget, self._start)
                    self._geometries[key] = Timed(parts.meshes)
                case "BasisCurves":
                    self._geometries[key] = Timed(read_curves, prim, slots)
                case "Points":
                    self._geometries[key] = Timed(read_points, prim, slots)
                case _:
                    self._geometries[key] = Timed(read_solid, prim)
        return self._geometries[key]

    def _dressed(
        self, prim: Prim, shape: Drawn, network: Network, supplies: Mapping[str, Supply],
        is_two_sided: bool,
    ) -> Drawn:  # fmt: skip
        read = {
            each.name: supplies[each.name] for each in network.readers() if each.name in supplies
        }
        key = network, repr(read), is_two_sided
        if key not in self._surfaces:
            if len(self._surfaces) >= _KEPT_SURFACES:
                self._surfaces.clear()  # An animated colour gives new ones without end.
            with blaming(prim):
                self._surfaces[key] = surface_of(network, read, self._conventions, is_two_sided)
        material, light = self._surfaces[key]
        if isinstance(shape, Mesh):
            return replace(shape, material=material, light=light)
        if light:
            prim.warn("curves and points do not glow")
        return replace(shape, material=material)


def _subsets(mesh: Prim) -> list[Prim]:
    """Those of faces that bind a material. Many files leave out their family's name."""
    return [
        mesh.other(each)
        for each in mesh.usd.GetAllChildren()
        if each.GetTypeName() == "GeomSubset"
        and each.IsActive()
        and each.GetAttribute("elementType").Get() == "face"
        and (
            each.GetAttribute("familyName").Get() == "materialBind"
            or each.GetAuthoredPropertiesInNamespace("material")
        )
    ]
