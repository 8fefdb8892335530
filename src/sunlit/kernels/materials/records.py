"""The buffers that hold materials."""

from sunlit.compiler.language import Buffer, Flag, resources, struct, uint
from sunlit.kernels.maths.vectors import Vec2, Vec4

TEXTURED = Flag("materials with textured inputs", feature="textures")
CUTOUTS = Flag("surfaces that let some rays through", feature="cut-outs")
ONE_SIDED = Flag("surfaces whose backs the camera sees through")
CAMERA_ONLY = Flag("surfaces that only the camera sees")
HIDDEN = Flag("surfaces that the camera does not see")
SHADOWLESS = Flag("surfaces that cast no shadow")
BACKS = Flag("materials with another on their backs")
BLENDS = Flag("blends of two materials", feature="blended materials")
HEIGHTS = Flag("height maps", feature="bumps")
GRAINS = Flag("grains that are turned from the tangent")
BUMP_SHADOWS = Flag("normal and height maps that shadow their surface")
CAUGHT_CAUSTICS = Flag("surfaces that cast caustics on a shadow catcher")
SHADERS = Flag("materials that users have written")
PLACED = Flag("such materials that ask where they are")
SHADOW_CATCHER = Flag("a ground that shows only shadows", feature="a shadow catcher")

NORMAL_SLOT = 0
"""A material's slots start with its normal map. Its recipe's inputs follow."""
FIRST_INPUT_SLOT = 1


@struct
class Material:
    kind: int  # Its recipe's place in `RECIPES`.
    first_slot: int
    slots: int
    roughness_slot: int
    first_binding: int
    bindings: int
    normal_slots: uint  # A bit for each slot that holds a normal, if any of them is mapped.
    reads_point: bool  # It is a shader that asks where it is.
    is_anisotropic: bool
    has_bump_shadows: bool
    catches_shadows: bool
    opacity: int  # A texture.
    one_sided: bool
    camera_only: bool
    is_hidden: bool
    is_shadowless: bool
    transmits: bool
    has_fibres: bool
    has_subsurface: bool
    is_sharp: bool  # It is smooth enough to cast caustics.


@struct
class Makeup:
    """The rows that a material shows in its own place. Each may be `NONE`."""

    back: int
    first: int
    second: int
    chance: int  # A texture, for the share of `second`.
    is_blended: bool  # On either side.


@struct
class Relief:
    height: int  # A texture, or `NONE`.
    scale: float
    is_in_uvs: bool  # Or else `scale` is a length.
    is_in_tangent_frame: bool
    step: float  # In UVs, over which a slope is measured. With 0, it follows the ray's width.
    least_step: float  # In the scene's units.
    is_soft: bool  # The shadows of this map and of a normal map, if they cast any.


@struct
class Grain:
    map: int  # A texture, or `NONE`.
    rotation: Vec2  # A cosine and a sine.


@struct
class Binding:
    """A texture that takes the place of a slot's constant."""

    slot: int
    texture: int
    low: float
    high: float


@resources
class Albedos:
    """See `materials.albedo`. A table that no recipe of the scene reads is empty."""

    reflection: Buffer[Vec4]
    glass: Buffer[Vec4]
    sheen: Buffer[Vec4]
    facets: Buffer[Vec4]
    coatings: Buffer[Vec4]


@resources
class Materials:
    """`makeups`, `reliefs` and `grains` have a row for each in `table`."""

    table: Buffer[Material]
    makeups: Buffer[Makeup]
    reliefs: Buffer[Relief]
    grains: Buffer[Grain]
    slots: Buffer[Vec4]
    bindings: Buffer[Binding]
    albedos: Albedos
