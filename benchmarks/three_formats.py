"""Renders one scene as Blender exports it in glTF, USD and FBX, and compares the pictures.

python -m benchmarks.three_formats [-o sheet.png] [--spp N]
"""

import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import click
import numpy as np

import sunlit
from benchmarks.renderers import blender_python
from sunlit.images.reading import read_image
from sunlit.images.writing import write_image
from sunlit.rendering.comparison import compare

_WORKER = Path(__file__).parent / "workers" / "export_three_formats.py"
_PASSES = "depth", "normal", "albedo"


def report(label: str, picture: np.ndarray, reference: np.ndarray) -> None:
    found = compare(picture, reference)
    levels = f"{found.block_mean:.2f} and {found.block_p99:.1f} levels"
    print(f"{label}: brightness ratio {found.brightness_ratio:.3f}; {levels}")


def report_passes(label: str, result: sunlit.Result, reference: sunlit.Result) -> None:
    shares = []
    for name in _PASSES:
        is_near = np.isclose(result.passes[name], reference.passes[name], atol=0.01)
        shares.append(f"{name} {is_near.reshape(*is_near.shape[:2], -1).all(axis=2).mean():.2%}")
    print(f"{label}: pixels that agree within 0.01 in {', '.join(shares)}")


def matte(scene: sunlit.Scene) -> sunlit.Scene:
    """With its colours alone. FBX has no clear coat, which an albedo would show."""
    painted = [replace(o, material=sunlit.Diffuse(o.material.base_color)) for o in scene.objects]
    return replace(scene, objects=painted)


@click.command()
@click.option("-o", "sheet", type=Path, help="For glTF and USD above FBX and Cycles.")
@click.option("--spp", default=64)
def main(sheet: Path | None, spp: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([blender_python(), _WORKER, folder], check=True, capture_output=True)
        cycles = read_image(Path(folder, "scene.exr"))
        gltf, usd, fbx = (sunlit.load(f"{folder}/scene.{each}") for each in ("glb", "usdc", "fbx"))
        settings = {"width": cycles.shape[1], "filter": "box", "spp": spp, "passes": _PASSES}
        # Only its geometry and colours are compared, so it takes the others' camera and lights.
        fbx = replace(gltf, objects=fbx.objects)
        from_gltf, from_usd, from_fbx = (sunlit.render(s, **settings) for s in (gltf, usd, fbx))
        plain_gltf, plain_fbx = (sunlit.render(matte(s), **settings) for s in (gltf, fbx))
        noise = sunlit.render(gltf, seed=1, **settings)
    report("USD against glTF", from_usd.rgb, from_gltf.rgb)
    report("glTF against itself, with another seed", noise.rgb, from_gltf.rgb)
    report("USD against Cycles", from_usd.rgb, cycles)
    report_passes("USD against glTF", from_usd, from_gltf)
    report_passes("FBX against glTF", plain_fbx, plain_gltf)
    if sheet:
        rows = [from_gltf.rgb, from_usd.rgb], [from_fbx.rgb, cycles]
        write_image(sheet, np.vstack([np.hstack(each) for each in rows]))


if __name__ == "__main__":
    main()
