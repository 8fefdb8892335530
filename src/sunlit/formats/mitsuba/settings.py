"""`<sampler>` and `<integrator>`. Those that converge to one picture differ only in speed."""

from typing import Any, TypeAlias

from sunlit.formats.mitsuba.nodes import Builders, Node
from sunlit.formats.xml.values import INTEGER
from sunlit.scene.scene import MAX_DEPTH

Settings: TypeAlias = dict[str, Any]
"""Fields of `Scene`, as `Node.create` takes them, and for an integrator three more:
"hide_emitters", "skips_panes" if crossing thin glass does not count as a bounce, and "skips_media".
"""

DEFAULT_SAMPLING: Settings = {"spp": 4}

_SAMPLERS = "independent", "stratified", "multijitter", "orthogonal", "ldsampler"
_LEGACY_SAMPLERS = "halton", "hammersley", "sobol"
_PATH_TRACERS = "path", "volpath", "volpathmis", "volpath_simple"
_PRB_DEPTH = 6


def _sampler(node: Node) -> Settings:
    node.ignore("jitter", "strength", "dimension", "scramble")
    spp = node.get_or("sample_count", INTEGER, DEFAULT_SAMPLING["spp"])
    seed = node.get_or("seed", INTEGER, 0)
    return {"spp": spp, "seed": seed.value % 2**32}


def _other_sampler(node: Node) -> Settings:
    node.note("is unknown; Sunlit's own sampler takes its place")
    settings = _sampler(node)
    node.ignore_rest()
    return settings


def _path_tracer(node: Node) -> Settings:
    node.ignore("rr_depth", "strict_normals", "block_size", "samples_per_pass", "timeout")
    if node.kind.startswith("direct"):
        node.ignore("shading_samples", "emitter_samples", "bsdf_samples")
        return {"max_depth": 1, "hide_emitters": node.flag("hide_emitters"), "skips_media": True}
    is_prb = node.kind.startswith("prb")
    segments = node.get_or("max_depth", INTEGER, _PRB_DEPTH if is_prb else -1)
    if segments.value < 1 and segments.value != -1:
        raise segments.error("-1, for no limit, or at least 1")
    bounces = None if segments.value == -1 else min(segments.value - 1, MAX_DEPTH)
    return {
        "max_depth": bounces,
        "hide_emitters": node.flag("hide_emitters"),
        "skips_panes": node.kind.startswith("volpath"),
        "skips_media": node.kind in ("path", "prb"),
    }


def _other_integrator(node: Node) -> Settings:
    """Some wrap another, which then has the settings."""
    node.note("is unknown; Sunlit's own path tracer takes its place")
    nested = node.take_children("integrator")
    settings = node.build(nested[0], INTEGRATORS) if nested else _path_tracer(node)
    node.ignore_rest()
    return settings


SAMPLERS: Builders[Settings] = {
    **dict.fromkeys((*_SAMPLERS, *_LEGACY_SAMPLERS), _sampler),
    "*": _other_sampler,
}
INTEGRATORS: Builders[Settings] = {
    **dict.fromkeys((*_PATH_TRACERS, "direct"), _path_tracer),
    "*": _other_integrator,
}
