"""KHR_materials_variants: named sets of materials for one model."""

from sunlit.files.sources import quote
from sunlit.formats.gltf.entries import Document

_EXTENSION = "KHR_materials_variants"


def choose_variant(root: Document, name: str) -> None:
    """Give each primitive its material in that variant. One that has none there keeps its own."""
    variants = root.extension(_EXTENSION).children("variants")
    names = [each.text("name", "") for each in variants]
    if name not in names:
        known = f"its variants are {', '.join(map(quote, names))}" if names else "it has none"
        raise root.error(f"there is no material variant {quote(name)}; {known}")
    for mesh in root.children("meshes"):
        for primitive in mesh.children("primitives"):
            for mapping in primitive.extension(_EXTENSION).children("mappings"):
                if names.index(name) in mapping.numbers("variants"):
                    mapping.target("material", "materials")
                    primitive.values["material"] = mapping.values["material"]
