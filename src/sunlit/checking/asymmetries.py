"""The materials of Sunlit's that give up reciprocity on purpose, and why."""

from sunlit.kernels.recipes import recipe_owner
from sunlit.pack.needs import stand_ins
from sunlit.scene.hair import Hair
from sunlit.scene.materials import CoatedMetal, Disney, Kiss, Material, Plastic, Principled, Uber
from sunlit.shaders.kinds import ShaderMaterial

_LAYERED = "shares light among its layers by their albedo for the view, so that none is lost"
_LIMITED = "is scaled down for the views that would otherwise see more light than arrives"

_REASONS: dict[type | None, str] = {
    Principled: f"Principled {_LAYERED}",
    Plastic: f"Plastic {_LAYERED}",
    CoatedMetal: f"CoatedMetal {_LAYERED}",
    Kiss: f"Kiss {_LIMITED}",
    Disney: f"Disney {_LIMITED}",
    Uber: f"Uber {_LIMITED}",
    Hair: "Hair takes the view to say where a ray has met the fibre",
}


def known_asymmetry(material: Material) -> str:
    """Empty, if the material is meant to be reciprocal. A shader has those of what it calls."""
    is_shader = isinstance(material, ShaderMaterial)
    if isinstance(material, ShaderMaterial) and material.compiled().is_layered:
        return f"layer() {_LAYERED}"
    reasons = (_REASONS.get(recipe_owner(type(each))) for each in stand_ins(material))
    reason = next(filter(None, reasons), "")
    return (
        f"some of its lobes are those of a built-in. {reason}" if is_shader and reason else reason
    )
