"""Sunlit beside its peers: time to equal error.

python -m benchmarks.speed [--scenes kitchen,sun] [--peer Mitsuba] [--figures] [--output FOLDER]
"""

import statistics
from pathlib import Path

import click
import numpy as np

import sunlit
from benchmarks import figures, peers, scenes
from benchmarks.measurements import Measurement, measure_sunlit
from sunlit.rendering.comparison import compare

MAX_BRIGHTNESS_GAP = 0.03
MAX_BLOCK_GAPS = 3, 20
PLOTTED_COUNTS = 16, 64
OURS = "Sunlit"


def measure_peer(peer: peers.Peer, scene: str, spp: int, seeds: int) -> Measurement:
    return Measurement.of(peer.pictures(spp, seeds), peer.seconds(spp), scenes.reference_of(scene))


def counts(measurement: Measurement, ours: Measurement, scene: str) -> bool:
    """Whether its picture agrees with the reference or, lacking one, with Sunlit's."""
    if (reference := scenes.reference_of(scene)) is None:
        return bool(abs(measurement.mean.mean() / ours.mean.mean() - 1) <= MAX_BRIGHTNESS_GAP)
    gaps = compare(measurement.mean, reference, 16)
    return bool(np.less_equal((gaps.block_mean, gaps.block_p99), MAX_BLOCK_GAPS).all())


def lead(scene: str, found: dict[str, Measurement]) -> float:
    ours = found[OURS]
    rivals = [
        each.cost for name, each in found.items() if name != OURS and counts(each, ours, scene)
    ]
    if not (rivals and counts(ours, ours, scene)):
        raise click.ClickException(f"On {scene}, the pictures disagree.")
    return min(rivals) / ours.cost


def rows(scene: str, found: dict[str, Measurement]) -> str:
    ours = found[OURS]
    lines = []
    for name, each in found.items():
        gain = f"{each.cost / ours.cost:.1f}x" if counts(each, ours, scene) else "(disagrees)"
        numbers = f"{each.seconds:.1f}", f"{each.variance:.3g}", f"{each.cost:.3g}"
        cells = (scene, name, *numbers, "") if each is ours else ("", name, *numbers, gain)
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def summary(leads: dict[str, float]) -> str:
    groups = {"real": scenes.REAL, "older": [name for name in scenes.FILES if name != "city"]}
    lines = []
    for group, names in groups.items():
        if own := [leads[name] for name in names if name in leads]:
            mean = statistics.geometric_mean(own)
            lines.append(
                f"On the {group} scenes: geometric mean {mean:.2f}x, least {min(own):.2f}x"
            )
    return "\n".join(lines)


@click.command()
@click.option("--scenes", "scene_names", default=",".join([*scenes.REAL, *scenes.FILES]))
@click.option("--peer", "only", multiple=True, help="On the older scenes, in place of all.")
@click.option("--device", default="cpu")
@click.option("--seeds", default=3)
@click.option("--figures", "draws", is_flag=True, help="Plot and crop the real scenes too.")
@click.option("--output", type=Path, default=Path("build/benchmarks"))
def main(
    scene_names: str, only: tuple[str, ...], device: str, seeds: int, draws: bool, output: Path
) -> None:
    click.echo("| scene | renderer | seconds | variance | cost | Sunlit is sooner by |")
    click.echo("|---" * 6 + "|")
    leads = {}
    curves = {}
    pairs = {}
    for scene in scene_names.split(","):
        spp = scenes.samples_of(scene)
        reference = scenes.reference_of(scene)
        renderer = sunlit.Renderer(scenes.load(scene), device=device)
        found = {OURS: measure_sunlit(renderer, reference, seeds, spp=spp)}
        for name in only if only and reference is None else peers.peers_for(scene):
            with peers.open_peer(name, scene) as peer:
                found[name] = measure_peer(peer, scene, spp, seeds)
                if draws and reference is not None:
                    ours = [measure_sunlit(renderer, reference, 2, spp=n) for n in PLOTTED_COUNTS]
                    theirs = [measure_peer(peer, scene, n, 2) for n in PLOTTED_COUNTS]
                    curves[scene] = {OURS: [*ours, found[OURS]], "Mitsuba": [*theirs, found[name]]}
                    rival = peer.pictures(spp, 1)[0]
                    pairs[scene] = rival, renderer.render(time_limit=found[name].seconds).rgb
        leads[scene] = lead(scene, found)
        click.echo(rows(scene, found))
    click.echo(f"\n{summary(leads)}")
    if curves:
        output.mkdir(parents=True, exist_ok=True)
        figures.plot_errors(curves, output / "speed.png")
        figures.crop_pairs(pairs, output / "equal-time.jpg")


if __name__ == "__main__":
    main()
