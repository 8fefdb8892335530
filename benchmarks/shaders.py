"""Users' copies of built-in materials: their speed against the originals, in interleaved runs.

python -m benchmarks.shaders [--device cpu] [--device opencl] [--spp 32] [--runs 7]
"""

import statistics

import click
import numpy as np

import sunlit
from sunlit.shading import Color, Fraction, diffuse, glass, lobe, pi


@sunlit.material
def matte(albedo: Color):
    return diffuse(albedo)


@sunlit.material
def pbr(base_color: Color, metallic: Fraction, roughness: Fraction, clearcoat: Fraction = 0):
    return sunlit.Principled(base_color, metallic, roughness, clearcoat=clearcoat)


@sunlit.material
def everything(
    color: Color, metallic: Fraction, roughness: Fraction, ior: float = 1.5, coat: Fraction = 0,
    sheen: Color = 0, film: Fraction = 0, glass: Fraction = 0, paper: Fraction = 0,
    wax: Fraction = 0, grain: Fraction = 0,
):  # fmt: skip
    return sunlit.Principled(
        color, metallic, roughness, ior, clearcoat=coat, sheen_color=sheen, iridescence=film,
        transmission=glass, diffuse_transmission=paper, subsurface=wax, anisotropy=grain,
    )  # fmt: skip


@sunlit.material
def crystal(ior: float):
    return glass(ior)


def lambert(outgoing, incoming, color):
    return color / pi


@sunlit.material
def own_matte(albedo: Color):
    return lobe(lambert, color=albedo)


CHECKER = sunlit.Checker((0.8, 0.2, 0.1), 0.7, 0.3)
PAIRS = {
    "Diffuse": (sunlit.Diffuse(0.6), matte(0.6)),
    "Principled, textured": (sunlit.Principled(CHECKER, 0.3, 0.4), pbr(CHECKER, 0.3, 0.4)),
    "Principled, with every layer": (sunlit.Principled(0.6, 0.3, 0.4), everything(0.6, 0.3, 0.4)),
    "Glass": (sunlit.Glass(1.5), crystal(1.5)),
    "Diffuse, as a lobe of one's own": (sunlit.Diffuse(0.6), own_matte(0.6)),
}


def balls(material: sunlit.Material) -> sunlit.Scene:
    """Few shapes, which fill the picture, so that as much time as can be goes to shading."""
    objects = [sunlit.Sphere((x, 0, z), 1, material=material) for x in (-2, 0, 2) for z in (-2, 0)]
    camera = sunlit.Camera(sunlit.look_at((0, 4, 3), (0, 0, -0.8)), 50, 256, 192)
    lights = [sunlit.SunLight((1, -2, -1), 2)]
    return sunlit.Scene(objects, camera, lights, sunlit.Environment(0.5), integrator="path_mis")


@click.command()
@click.option("--device", "devices", multiple=True, default=["cpu", "opencl"])
@click.option("--spp", default=32)
@click.option("--runs", default=7)
def main(devices: tuple[str, ...], spp: int, runs: int) -> None:
    click.echo("| Material | Device | Built in, s | Copy, s | Ratio | Largest difference |")
    click.echo("|---|---|---|---|---|---|")
    for device in devices:
        for name, pair in PAIRS.items():
            renderers = [sunlit.Renderer(balls(each), device=device) for each in pair]
            original, copy = (each.render(spp=spp).rgb for each in renderers)
            seconds = [[], []]
            for run in range(runs):
                for side in (0, 1) if run % 2 else (1, 0):
                    seconds[side].append(renderers[side].render(spp=spp).stats.render_seconds)
            ours, theirs = map(statistics.median, seconds)
            ratio = statistics.median(np.divide(seconds[1], seconds[0]))
            difference = np.abs(copy - original).max()
            figures = f"{ours:.3f} | {theirs:.3f} | {ratio:.2f} | {difference:.1g}"
            click.echo(f"| {name} | {device} | {figures} |")


if __name__ == "__main__":
    main()
