"""0.6's `<subsurface>`."""

from dataclasses import replace

from sunlit.formats.mitsuba import optics
from sunlit.formats.mitsuba.media import measured, substance_of
from sunlit.formats.mitsuba.nodes import Builders, Node
from sunlit.formats.translucency import translucent
from sunlit.scene.materials import Material, Principled


def with_subsurface(node: Node, surface: Material | None) -> Material | None:
    """A shape's material. Mitsuba adds the light of its BSDF, which is meant to be a clear coat."""
    if (below := node.child("subsurface", _SUBSURFACES)) is None:
        return surface
    if surface is None:
        return below
    node.note("has a <subsurface>, so its BSDF is taken as a clear coat")
    return replace(below, specular=1.0, roughness=getattr(surface, "roughness", 0.0))


def _dipole(node: Node) -> Principled:
    node.ignore("irr_samples", "irr_indirect", "quality", "sample_multiplier")
    has_index = node.has("int_ior") or node.has("ext_ior")
    substance = substance_of(node)
    ior = optics.coat_index(node, "bk7") if has_index else substance.ior
    medium = measured(node, substance)
    return node.create(
        translucent,
        absorption=medium.absorption,
        scattering=medium.scattering,
        ior=ior,
        specular=0.0,
        name=node.label(),
    )


_SUBSURFACES: Builders[Principled] = {"dipole": _dipole}
