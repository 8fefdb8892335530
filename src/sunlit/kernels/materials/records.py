"""The buffers that hold materials."""

import enum

from sunlit.compiler.language import Buffer, Flag, resources, struct
from sunlit.kernels.maths.vectors import Vec3, Vec4

CUTOUTS = Flag("surfaces that let some rays through")
GLOSSY = Flag("GGX reflection")
BOUNDARIES = Flag("rough boundaries with exact Fresnel terms")
DELTA = Flag("mirrors, glass and Phong materials")
PRINCIPLED = Flag("principled materials")
SHADOW_CATCHER = Flag("a ground that shows only shadows")


class MaterialKind(enum.IntEnum):
    DIFFUSE = 0
    KISS = 1
    PRINCIPLED = 2
    MIRROR = 3
    GLASS = 4
    ROUGH_METAL = 5
    ROUGH_PLASTIC = 6
    ROUGH_GLASS = 7
    PHONG = 8
    UNLIT = 9
    SHADOW_CATCHER = 10


@struct
class Material:
    """The inputs of every kind of material. Each kind reads those that it has."""

    kind: int
    color: Vec3
    metallic: float
    roughness: float
    anisotropy: float
    specular: float
    specular_tint: float
    clearcoat: float
    clearcoat_roughness: float
    sheen: float
    sheen_tint: float
    ior: float
    transmission: float
    diffuse: float
    mirror: float
    exponent: float
    eta: Vec3
    k: Vec3
    specular_color: Vec3
    sheen_color: Vec3
    absorption: Vec3  # For each unit of distance inside.
    thin_walled: bool
    normal_map: Vec3  # In tangent space; zero for none.
    clearcoat_normal_map: Vec3
    first_binding: int
    bindings: int
    opacity: int  # A texture.
    one_sided: bool


class Input(enum.IntEnum):
    """The fields of `Material` that a texture can set."""

    COLOR = 0
    METALLIC = 1
    ROUGHNESS = 2
    ANISOTROPY = 3
    SPECULAR = 4
    SPECULAR_TINT = 5
    CLEARCOAT = 6
    CLEARCOAT_ROUGHNESS = 7
    SHEEN = 8
    SHEEN_TINT = 9
    IOR = 10
    TRANSMISSION = 11
    DIFFUSE = 12
    MIRROR = 13
    EXPONENT = 14
    ETA = 15
    K = 16
    SPECULAR_COLOR = 17
    SHEEN_COLOR = 18
    NORMAL_MAP = 19
    CLEARCOAT_NORMAL_MAP = 20


@struct
class Binding:
    input: int
    texture: int
    low: float
    high: float


@resources
class Albedos:
    """See `materials.albedo`."""

    reflection: Buffer[Vec4]
    glass: Buffer[Vec4]


@resources
class Materials:
    table: Buffer[Material]
    bindings: Buffer[Binding]
    albedos: Albedos
