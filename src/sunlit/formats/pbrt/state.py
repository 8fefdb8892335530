"""The graphics state, and the blocks that save and restore it."""

from typing import NamedTuple

from sunlit.files.sources import Location
from sunlit.formats.pbrt.definitions import Names, Reference
from sunlit.formats.pbrt.parts import Surface
from sunlit.formats.pbrt.scanner import Parameter
from sunlit.formats.pbrt.transforms import Placement

TARGETS = "shape", "light", "material", "medium", "texture"


class Attributes(NamedTuple):
    """`defaults` are the parameters of Attribute statements, for each of the `TARGETS`.

    `outside` is the medium that a camera would be in.
    """

    surface: Surface
    defaults: dict[str, dict[str, Parameter]]
    color_space: str = "srgb"
    outside: Reference | None = None


class Block(NamedTuple):
    """`kind` is "Attribute", "Transform", "Object" or "Import"."""

    kind: str
    location: Location
    placement: Placement
    attributes: Attributes
    mark: int


class GraphicsState:
    def __init__(self, attributes: Attributes, names: Names) -> None:
        self.attributes = attributes
        self.placement = Placement.identity()
        self.blocks: list[Block] = []
        self._names = names

    def update(self, **changes: object) -> None:
        self.attributes = self.attributes._replace(**changes)  # type: ignore[arg-type]

    def set_surface(self, surface: Surface) -> None:
        self.attributes = Attributes(surface, *self.attributes[1:])

    def begin(self, kind: str, where: Location) -> None:
        self.blocks.append(Block(kind, where, self.placement, self.attributes, self._names.mark()))

    def end(self, kind: str, where: Location) -> bool:
        """Tell whether there was a block to close."""
        if not self.blocks or (self.blocks[-1].kind == "Import" != kind):
            where.warn(f"{kind}End closes nothing, and is skipped")
            return False
        block = self.blocks.pop()
        if block.kind != kind:
            raise where.error(f"the {block.kind}Begin at {block.location} is still open here")
        self.placement = block.placement
        if kind != "Transform":
            self.attributes = block.attributes
            self._names.restore(block.mark)
        return True
