"""Running shaders at given points, without a render."""

import importlib.util
import itertools
import textwrap
from pathlib import Path

import numpy as np

from sunlit.compiler.types import dtype_of
from sunlit.kernels.geometry.attributes import TexturePoint
from sunlit.kernels.textures.shaders import raise_fault
from sunlit.pack.images import TextureBudget
from sunlit.pack.textures import DATA, TexturePacker
from support.textures import NORMALS, ORIGIN, POSITIONS, UVS, evaluate

_numbers = itertools.count()


def values_of(backend, *textures, use=DATA):
    """The RGBA of each at the `UVS`, `POSITIONS` and `NORMALS`, all from one kernel."""
    packer = TexturePacker(ORIGIN)
    starts = [packer.add(each, use) for each in textures]
    points = np.zeros(len(UVS), dtype_of(TexturePoint))
    points["first"]["uv"] = UVS
    points["position"] = POSITIONS - ORIGIN
    points["normal"] = NORMALS
    packed = packer.finish(TextureBudget())[0]
    found = [backend.map(evaluate, packed, each, points, flags=packer.flags()) for each in starts]
    raise_fault(packed.faults.array[0], packer.flags())
    return found


def module_of(source, name=None):
    """Import this text from a file in the current folder, which no other process can find."""
    file = Path(f"{name or f'looks{next(_numbers)}'}.py").absolute()
    file.write_text(textwrap.dedent(source).lstrip("\n"), "utf-8")
    spec = importlib.util.spec_from_file_location(file.stem, file)
    module = importlib.util.module_from_spec(spec)
    exec(compile(file.read_text("utf-8"), str(file), "exec"), vars(module))
    return module
