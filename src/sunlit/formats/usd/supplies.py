"""Which of a shape's arrays carry the primvars that its materials read."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pxr import UsdGeom

from sunlit.files.sources import quote
from sunlit.formats.usd.materials import Paint, Supply, UvSet
from sunlit.formats.usd.networks import Network, Reader
from sunlit.formats.usd.prims import Prim
from sunlit.formats.usd.timing import Moment

_UV_SETS = {"Mesh": 2, "BasisCurves": 1, "Points": 0}
_ANY_UVS = Reader("", (0, 0), is_uv=True)


class Slots(NamedTuple):
    """The attributes for a shape's sets of UVs, and for some channels of its colours."""

    uvs: tuple[str, ...] = ()
    paints: tuple[tuple[str, str], ...] = ()


def supplies_for(
    now: Moment, prim: Prim, networks: Iterable[Network]
) -> tuple[Slots, dict[str, Supply]]:
    """What is the same all over goes into the material, so that instances can share the arrays."""
    readers = {each.name: each for network in networks for each in network.readers()}
    supplies: dict[str, Supply] = {}
    varied: dict[Reader, Any] = {}
    is_solid = prim.usd.GetTypeName() not in _UV_SETS
    for reader in readers.values():
        found = _find(prim, reader)
        if is_solid and found and found.GetInterpolation() != "constant":
            prim.warn("solids have their own UVs, and one value of other primvars")
        if is_solid and reader.is_uv:
            supplies[reader.name] = UvSet(0)  # Those that it is made with.
            continue
        if found is None:
            continue
        is_constant = found.GetInterpolation() == "constant"
        if not is_constant and not is_solid:
            varied[reader] = found
        elif primvar := prim.other(found.GetAttr().GetPrim()).primvar(now, found.GetName()):
            supplies[reader.name] = tuple(primvar.values[0].tolist())
    uvs: list[str] = []
    paints: dict[str, str] = {}
    for reader, found in sorted(varied.items(), key=lambda each: -_width(each[1])):
        name = str(found.GetName())
        free = "rgba"[len("".join(paints.values())) :]
        needed = 1 if _width(found) == 1 else 3
        if reader.is_uv and (name in uvs or len(uvs) < _UV_SETS[prim.usd.GetTypeName()]):
            uvs += [name] * (name not in uvs)
            supplies[reader.name] = UvSet(uvs.index(name))
        elif not reader.is_uv and len(free) >= needed:
            paints[name] = free[:needed]
            supplies[reader.name] = Paint(paints[name])
        else:
            prim.warn(f"there is no room for the primvar {quote(reader.name)}, which is left out")
    if not uvs and prim.usd.GetTypeName() == "Mesh" and (found := _find(prim, _ANY_UVS)):
        uvs.append(str(found.GetName()))  # For a texture that the user adds.
    return Slots(tuple(uvs), tuple(paints.items())), supplies


def painted(count: int, rows: Mapping[str, NDArray[Any] | None]) -> NDArray[np.float32]:
    """RGBA, from the rows for some runs of channels. Others are grey, or opaque."""
    colors = np.full((count, 4), (0.5, 0.5, 0.5, 1), np.float32)
    for channels, values in rows.items():
        if values is not None:
            first = "rgba".index(channels)
            width = min(len(channels), values.shape[1])
            colors[:, first : first + width] = values[:, :width]
    return colors


def _find(prim: Prim, reader: Reader) -> Any:
    api = UsdGeom.PrimvarsAPI(prim.usd)
    if not reader.name:
        sets = [each for each in api.GetPrimvarsWithAuthoredValues() if _width(each) == 2]
        usual = [each for each in sets if each.GetPrimvarName() == "st"]
        marked = [each for each in sets if each.GetTypeName().role == "TextureCoordinate"]
        return next(iter(usual or marked or sets), None) if reader.is_uv else None
    found = api.FindPrimvarWithInheritance(reader.name)
    if found and found.HasAuthoredValue():
        return found
    if reader.is_uv and prim.usd.GetTypeName() == "Mesh":
        prim.warn(f"its material reads the UVs {quote(reader.name)}, which it does not have")
    return None


def _width(primvar: Any) -> int:
    return int(np.size(primvar.GetTypeName().scalarType.defaultValue))
