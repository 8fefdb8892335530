"""Whole renders with Sunlit's own BVH, against the same with Embree.

python -m benchmarks.bvh [NAME...]
"""

import statistics
import sys

import sunlit
from benchmarks import scenes
from benchmarks.measurements import fresh_seeds


def compare(name: str) -> str:
    scene = scenes.load(name)
    spp = scenes.samples_of(name)
    renderers = [sunlit.Renderer(scene, device=each) for each in ("cpu", "cpu:bvh")]
    for renderer in renderers:
        renderer.render(spp=spp, width=32, progress=False)
    rounds = [
        [each.render(spp=spp, seed=seed, progress=False).stats.render_seconds for each in renderers]
        for seed in fresh_seeds(3)
    ]
    embree, own = map(statistics.median, zip(*rounds, strict=True))
    return f"| {name} | {embree:.1f} | {own:.1f} | {embree / own:.0%} |"


if __name__ == "__main__":
    print("| Scene | Embree, s | Own BVH, s | Speed |\n|---|---|---|---|")
    for name in sys.argv[1:] or ["kitchen"]:
        print(compare(name), flush=True)
