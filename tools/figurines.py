"""A figure of wax and a head of hair, for the benchmarks and the manual's pictures."""

import numpy as np

import sunlit
from sunlit import AreaLight, Diffuse, look_at, scale, translate
from tools.shapes import Array, backdrop, quad, sphere, surface

WAX = sunlit.Principled(
    (0.9, 0.72, 0.45), roughness=0.3, ior=1.45, subsurface=1, subsurface_radius=(1, 0.55, 0.25)
)

# A queen's outline from her foot to her crown, as radii and heights.
_QUEEN = np.array([
    (0, 0), (0.55, 0), (0.62, 0.03), (0.62, 0.16), (0.5, 0.24), (0.52, 0.32), (0.34, 0.46),
    (0.22, 0.8), (0.16, 1.25), (0.2, 1.33), (0.42, 1.36), (0.42, 1.41), (0.2, 1.45), (0.2, 1.55),
    (0.28, 1.75), (0.46, 2.0), (0.42, 2.03), (0.25, 1.88), (0.1, 1.97), (0.06, 2.03), (0.13, 2.1),
    (0.12, 2.2), (0.04, 2.25), (0, 2.25),
])  # fmt: skip


def queen(material: sunlit.Material) -> sunlit.Mesh:
    """A fluted chess piece, thick at the foot and thin at the collar and the crown."""
    outline = _QUEEN
    for _ in range(3):  # Chaikin's corner cutting.
        cuts = np.stack([3 * outline[:-1] + outline[1:], outline[:-1] + 3 * outline[1:]], 1) / 4
        outline = np.vstack([outline[0], *cuts, outline[-1]])
    knots = np.linspace(0, 1, len(outline))

    def place(u: Array, v: Array) -> Array:
        radius, height = (np.interp(v, knots, each) for each in outline.T)
        turn = 2 * np.pi * (u % 1)
        twist = np.cos(10 * turn + 7 * height) * np.exp(-(((height - 0.8) / 0.35) ** 4))
        points = np.cos(10 * turn) * np.clip(height - 1.7, 0, None) * radius
        radius = radius * (1 + 0.1 * twist)
        return np.stack([radius * np.sin(turn), height + 0.5 * points, radius * np.cos(turn)], -1)

    def point(u: Array, v: Array) -> tuple[Array, Array]:
        inner = np.clip(v, 1e-3, 1 - 1e-3)
        around = place(u + 1e-4, inner) - place(u - 1e-4, inner)
        normals = np.cross(around, place(u, inner + 1e-3) - place(u, inner - 1e-3))
        return place(u, v), normals / np.linalg.norm(normals, axis=1, keepdims=True)

    return surface(point, 120, len(outline) - 1, material=material)


def softbox(position: tuple[float, float, float], size: float, radiance: float) -> sunlit.Mesh:
    to_world = look_at(position, (0, 1, 0)) @ scale(size)
    return quad(material=Diffuse(0), light=AreaLight(radiance), to_world=to_world)


def wax_figure(width: int = 180) -> sunlit.Scene:
    """Lit mostly from behind, so that much of its light has come through it."""
    lamps = softbox((2.5, 3, -2.5), 0.6, 45), softbox((-4, 3.5, 3), 1, 3)
    view = sunlit.Camera(
        look_at((0, 2.2, 7), (0, 1.12, 0)), 16, width, width * 4 // 3, sunlit.BoxFilter()
    )
    objects = [queen(WAX), backdrop(material=Diffuse(0.12)), *lamps]
    return sunlit.Scene(objects, view, environment=sunlit.Environment(0.05))


def locks(material: sunlit.Material, count: int = 50_000, segments: int = 16) -> sunlit.Curves:
    """A wavy bob, combed from a parting, for a head that is the unit sphere and faces +Z."""
    random = np.random.default_rng(0)
    roots = _unit(random.normal(size=(4 * count, 3)))
    roots = roots[roots @ (0, 0.8, -0.6) > 0][:count]
    comb = np.column_stack([np.sign(roots[:, 0] - 0.2), np.zeros(count), -0.5 * roots[:, 2]])
    lift = 1.02 + 0.14 * random.random(count) * (1 + roots[:, 1]) / 2
    stride = (1.5 + 1.1 * roots[:, 1] + 0.15 * random.normal(size=count))[:, None] / segments
    phase = 5 * np.arctan2(roots[:, 0], roots[:, 2]) + 0.3 * random.normal(size=count)
    frizz = 0.05 * random.normal(size=(count, 3))
    points = [roots]
    for step in range(segments):
        here = points[-1]
        around = np.cross(here, (0, 1, 0)) * np.sin(phase + 5 * here[:, 1])[:, None]
        pull = comb * np.clip(here[:, 1:2], 0, 1) + (0, -1, 0) + 0.3 * around + frizz
        is_on_head = here[:, 1:2] > 0
        pull -= _unit(here) * np.minimum(0, np.vecdot(pull, _unit(here)))[:, None] * is_on_head
        there = here + stride * _unit(pull)
        least = 1 + (lift - 1) * min(1, (step + 1) / 3)
        points.append(there * np.maximum(1, least / np.linalg.norm(there, axis=1))[:, None])
    return sunlit.Curves(np.stack(points, axis=1), 0.0006, material=material)


def head_of_hair(width: int = 200) -> sunlit.Scene:
    """50,000 brown hairs, each 0.1 mm across on a head of 17 cm."""
    raised = translate((0, 1, 0))
    hair = locks(sunlit.Hair(melanin=0.5, redness=0.5)).moved(raised)
    head = sphere(material=Diffuse((0.5, 0.32, 0.25)), to_world=raised)
    lamps = softbox((5, 6, 3), 1, 40), softbox((-4, 4, -4), 0.8, 40)
    view = sunlit.Camera(look_at((7, 2.5, 4), (0, 0.7, 0)), 22, width, width, sunlit.BoxFilter())
    return sunlit.Scene([hair, head, *lamps], view, environment=sunlit.Environment(0.15))


def _unit(vectors: Array) -> Array:
    return vectors / np.sqrt(np.vecdot(vectors, vectors))[:, None]
