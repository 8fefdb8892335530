"""A scene compiles no code for media, flesh, strands, motion, hiding or maps that it lacks."""

import importlib

import pytest

from sunlit import Glass, Principled
from sunlit.compiler.frontend import translate_entry
from sunlit.compiler.language import ROLE
from sunlit.kernels.geometry.tracers import EMBREE
from sunlit.kernels.learning.records import LEARNING
from sunlit.kernels.photons.records import PHOTONS
from sunlit.kernels.photons.tracing import trace_photons
from sunlit.kernels.schedules.batches import trace_in_batches
from sunlit.kernels.schedules.lanes import trace_in_lanes
from sunlit.pack.world import pack_scene
from support.kernels import callees
from support.scenes import still_life

MODULES = [
    *("geometry.curves", "geometry.motion", "lights.ray_tree", "sampling.equiangular"),
    *("materials.fibres", "materials.flesh", "materials.hair", "materials.phase"),
    *("media.grids", "media.majorants", "media.tracking", "photons.strands"),
    *("transport.collisions", "transport.in_scattering", "transport.subsurface"),
    *("transport.buried_lamps", "transport.walkers"),
    *("transport.hiding", "geometry.palettes"),
]
HARMLESS = {"sole_instance", "strand_at", "position_of"}  # Two constants, and a namesake.


def kernels_in(name):
    module = importlib.import_module(f"sunlit.kernels.{name}")
    own = (each for each in vars(module).values() if getattr(each, ROLE, None) == "kernel")
    return {each.__name__ for each in own if each.__module__ == module.__name__}


@pytest.mark.parametrize("material", [Glass(), Principled()])
@pytest.mark.parametrize("entry", [trace_in_batches, trace_in_lanes, trace_photons])
def test_none_of_their_public_kernels_is_called(entry, material):
    flags = pack_scene(still_life(material)).flags | {EMBREE, LEARNING, PHOTONS}
    theirs = {each for name in MODULES for each in kernels_in(name) if not each.startswith("_")}
    assert "walk_out" in theirs
    assert callees(translate_entry(entry, flags)) & theirs <= HARMLESS
