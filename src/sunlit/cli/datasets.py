"""The options of `batch` that say which views to take and what to save, as an `Order`."""

import functools
from collections.abc import Callable, Collection
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import click

from sunlit.cli.options import FILE
from sunlit.formats.poses import read_poses
from sunlit.jobs.batch.items import Order
from sunlit.jobs.datasets.draws import find_environments
from sunlit.jobs.datasets.recipe import MAPS, Recipe, parse_split
from sunlit.jobs.options import RenderOptions
from sunlit.rendering.passes import wants_flow
from sunlit.scene import checks
from sunlit.scene.layouts import LAYOUTS, MAX_VIEWS, Layout

_VIEWS = 24
_MAPS_OF_A_SPLIT = "depth", "normal"

_OPTIONS = [
    click.option("--format", "formats", type=click.Choice(["png", "jpg", "ppm", "exr"]),
                 multiple=True, help="Repeatable.  [default: png, and exr with --passes]"),
    click.option("--views", type=click.IntRange(1, MAX_VIEWS), metavar="N",
                 help="Orbit each input in N views."),
    click.option("--split", metavar="train=N,val=N,test=N",
                 help="Write the layout of NeRF's synthetic scenes."),
    click.option("--layout", type=click.Choice(LAYOUTS),
                 help="[default: ring, or hemisphere with --split]"),
    click.option("--elevation", type=click.FloatRange(-90, 90), metavar="DEGREES",
                 help="Of a ring.  [default: 18]"),
    click.option("--poses", type=FILE, help="Take the views from transforms.json or images.txt."),
    click.option("--jitter", default=0.0, metavar="DEGREES",
                 help="Move each camera at random by up to this."),
    click.option("--distance-jitter", default=0.0, metavar="SHARE",
                 help="Move it back by up to this share of its distance."),
    click.option("--random-env", "environments", type=FILE, multiple=True,
                 help="Draw each input's environment from this folder, image or .txt list."),
    click.option("--normalize", is_flag=True, help="Fit each model in the unit sphere."),
    click.option("--maps", metavar="depth,normal,mask,flow|none",
                 help="Files for each view.  [default: by --split and --passes]"),
    click.option("--colmap/--no-colmap", default=None,
                 help="COLMAP's text model, with points.  [default: with --split]"),
    click.option("--at", "time", type=float, metavar="SECONDS",
                 help="The moment of an animated input."),
]  # fmt: skip
_NAMES = "formats", "views", "elevation", *(each.name for each in fields(Recipe))

_AIMING = ["look_from", "look_at"]
# For an option, those that it leaves nothing to do.
_EXCLUDES = {
    "split": ["views", *_AIMING, "crop", "background"],
    "layout": _AIMING,
    "poses": ["views", "layout", "elevation", "jitter", "distance_jitter", *_AIMING],
}


def order_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options to a command, which gets them and its `options` as its argument `order`."""

    @functools.wraps(command)
    def gather(options: RenderOptions, **given: Any) -> None:
        own = {name: given.pop(name) for name in _NAMES}
        _check_together({**own, **options.overrides}, options)
        command(order=_order(options, **own), **given)

    for option in reversed(_OPTIONS):
        gather = option(gather)
    return gather


def _check_together(given: dict[str, Any], options: RenderOptions) -> None:
    for name, others in _EXCLUDES.items():
        if given[name] is not None and (other := next(filter(given.get, others), None)):
            raise click.UsageError(f"--{other.replace('_', '-')} cannot be used with --{name}")
    if given["elevation"] is not None and given["layout"] not in (None, "ring"):
        raise click.UsageError("--elevation is only for --layout ring")
    has_views = any(given[name] for name in ("views", "layout", "split", "poses"))
    if has_views and options.overrides.get("angles"):
        raise click.UsageError("--angles is for a single view; a ring takes --elevation")
    if given["environments"] and options.environment:
        raise click.UsageError("--env cannot be used with --random-env")


def _order(
    options: RenderOptions, formats: tuple[str, ...], views: int | None, elevation: float | None,
    **given: Any,
) -> Order:  # fmt: skip
    recipe = _recipe(options, elevation is not None, **given)
    if given["layout"] and not recipe.split:
        views = views or _VIEWS
    elevation = Layout.elevation if elevation is None else elevation
    layout = Layout(recipe.layout, elevation, recipe.jitter)
    if not (views or recipe.split or recipe.poses):
        if recipe.jitter or recipe.distance_jitter:
            raise click.UsageError("jitter needs --views, --layout or --split")
        if "flow" in recipe.maps or wants_flow(options.passes):
            raise click.UsageError("flow needs --views, --layout, --poses or --split")
    if recipe.split:
        options = replace(options, overrides=options.overrides | {"transparent": True})
    names = [*(formats or ["png"]), *(["exr"] if options.passes else [])]
    if recipe.split or (recipe.colmap and names[0] != "jpg"):
        names.insert(0, "png")
    suffixes = tuple(f".{each}" for each in dict.fromkeys(names))
    return Order(options, suffixes, views, layout.elevation, recipe)


def _recipe(
    options: RenderOptions, has_elevation: bool, *, layout: str | None, split: str | None,
    poses: Path | None, environments: tuple[Path, ...], maps: str | None, colmap: bool | None,
    **plain: Any,
) -> Recipe:  # fmt: skip
    checks.number(0, 100)("--distance-jitter", plain["distance_jitter"])
    checks.optional(checks.number(exclusive=True))("--at", plain["time"])
    parts = () if split is None else parse_split(split)
    recipe = Recipe(
        layout or ("hemisphere" if parts and not has_elevation else "ring"),
        None if poses is None else read_poses(poses),
        parts,
        environments=find_environments(environments),
        colmap=bool(parts) if colmap is None else colmap,
        **plain,
    )
    wanted = sum(count for _, count in parts)
    if recipe.poses and wanted > len(recipe.poses.cameras):
        count = len(recipe.poses.cameras)
        raise click.UsageError(f"--split asks for {wanted} views, but {poses} has {count}")
    is_dataset = bool(layout) or recipe != Recipe(time=recipe.time)
    usual = _usual_maps(options.passes, is_dataset, bool(parts))
    return replace(recipe, maps=_maps(usual if maps is None else maps.split(",")))


def _usual_maps(passes: Collection[str], is_dataset: bool, has_split: bool) -> list[str]:
    """A plain batch keeps its passes in EXR files, unless it asks for those of a data set."""
    if not (is_dataset or "mask" in passes or wants_flow(passes)):
        return []
    return [each for each in MAPS if each in passes or (has_split and each in _MAPS_OF_A_SPLIT)]


def _maps(words: list[str]) -> tuple[str, ...]:
    kinds = checks.each(checks.one_of([*MAPS, "none"]))("--maps", [*map(str.strip, words)])
    return tuple(each for each in MAPS if each in kinds)
