"""The options that `render`, `batch` and `view` share, which add up to a `RenderOptions`."""

import functools
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import click

from sunlit.devices import check_name
from sunlit.formats.gltf import LIGHT_UNITS
from sunlit.formats.options import ReadOptions
from sunlit.images.reading import read_header
from sunlit.jobs.options import RenderOptions
from sunlit.pack.images import FILTERINGS, TextureBudget
from sunlit.rendering import denoising
from sunlit.rendering.fading import MAX_REACH
from sunlit.rendering.passes import SPACES, pass_names
from sunlit.rendering.renderer import MAX_THREADS
from sunlit.rendering.result import MAX_EXPOSURE
from sunlit.scene import checks
from sunlit.scene.camera import FILTERS
from sunlit.scene.lights import Environment, is_file_name
from sunlit.scene.overrides import Overrides, override
from sunlit.scene.rigs import RIGS
from sunlit.scene.scene import INTEGRATORS, VIEWS, Scene

FILE = click.Path(path_type=Path)


def _numbers(text: str) -> list[float]:
    return [float(word) for word in text.replace(",", " ").split()]


def point(text: str) -> list[float]:
    if len(numbers := _numbers(text)) != 3:
        raise ValueError(f"{text!r} is not three numbers, such as 0,1.5,4")
    return numbers


def angles(text: str) -> list[float]:
    if len(numbers := _numbers(text)) != 2:
        raise ValueError(f"{text!r} is not an azimuth and an elevation, such as 30,20")
    return numbers


def definition(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise ValueError(f"{text!r} is not of the form NAME=VALUE")
    return name, value


def color(text: str) -> list[float] | str:
    try:
        return _numbers(text)
    except ValueError:
        return text


def window(text: str) -> list[int]:
    if not re.fullmatch(r"\d+(,\d+){3}", words := ",".join(text.replace(",", " ").split())):
        raise ValueError(f"{text!r} is not four whole numbers, such as 100,50,320,240")
    return [*map(int, words.split(","))]


def _environment(text: str) -> Environment | str:
    if text in RIGS:
        return text
    if is_file_name(radiance := color(text)):
        read_header(Path(text))
    return Environment(radiance)


_OPTIONS = [
    click.option("--spp", type=int, help="Samples for each pixel, on average."),
    click.option("-w", "--width", type=int, help="In pixels. Given alone, it keeps the shape."),
    click.option("-h", "--height", type=int, help="Likewise."),
    click.option("--seed", type=int),
    click.option("--max-depth", type=int, help="Surface bounces; 1 is direct light only."),
    click.option("--threads", type=click.IntRange(1, MAX_THREADS), help="[default: all cores]"),
    click.option("--device", default="auto", metavar="auto|cpu|opencl[:N]"),
    click.option("--filter", type=click.Choice([*FILTERS])),
    click.option("--integrator", type=click.Choice(INTEGRATORS)),
    click.option("--exposure", default=0.0, metavar="STOPS", help="For 8-bit files, not EXR."),
    click.option("--view", type=click.Choice(VIEWS), help="Likewise."),
    click.option("--env", metavar="FILE|COLOUR|RIG",
                 help=f"A latitude-longitude image, a colour, or one of {', '.join(RIGS)}."),
    click.option("--env-rotation", "environment_rotation", type=float, metavar="DEGREES"),
    click.option("--light-units", type=click.Choice(LIGHT_UNITS),
                 help="Of a glTF file's lights.  [default: by who wrote it]"),
    click.option("-D", "--define", "defines", type=definition, multiple=True, metavar="NAME=VALUE",
                 help="Set $NAME in a Mitsuba scene, or a USD variant; repeatable."),
    click.option("--project-root", metavar="FOLDER",
                 type=click.Path(exists=True, file_okay=False, resolve_path=True),
                 help="A USD stage may read any layer or image under it."),
    click.option("--clip", multiple=True, metavar="NAME|N|all|none",
                 callback=lambda _context, _option, clips: clips or None,
                 help="Which of a glTF file's animations play; repeatable."),
    click.option("--variant", metavar="NAME", help="Which of a glTF file's sets of materials."),
    click.option("--up", type=click.Choice(["y", "z"], case_sensitive=False),
                 help="Which axis of the model is up."),
    click.option("--look-from", type=point, metavar="X,Y,Z"),
    click.option("--look-at", type=point, metavar="X,Y,Z"),
    click.option("--angles", type=angles, metavar="AZ,EL",
                 help="Frame the objects from so many degrees to the right, and above."),
    click.option("--zoom", type=float, metavar="FACTOR", help="Below 1 it leaves more room."),
    click.option("--fov", type=float, metavar="DEGREES", help="Horizontal."),
    click.option("--transparent", is_flag=True, default=None, help="Alpha for a background."),
    click.option("--background", type=color, metavar="COLOUR",
                 help="Seen in place of the environment: a name, #RRGGBB or linear R,G,B."),
    click.option("--ground", is_flag=True, help="Add a floor that shows only shadows."),
    click.option("--denoise", is_flag=True, help="With Open Image Denoise."),
    click.option("--texture-memory", default=float(TextureBudget.mebibytes),
                 metavar="MIB", show_default=True, help="Past this, textures are paged from disk."),
    click.option("--shrink-textures", is_flag=True,
                 help="Instead, halve the largest until all fit."),
    click.option("--texture-filtering", type=click.Choice(FILTERINGS), default="auto",
                 help="Broad is softer, and pages less. Auto is broad past 4,096 MiB of images."),
]  # fmt: skip
_FILE_OPTIONS = [
    click.option("--crop", type=window, metavar="X,Y,W,H", help="Render just these pixels."),
    click.option("--fade", type=click.FloatRange(0, MAX_REACH), default=0.0, metavar="SHARE",
                 help="With a background or alpha, shadows die away this near to the edges."),
    click.option("-aa", "antialiasing", type=click.IntRange(1, 4096), default=1, metavar="N",
                 help="N*N times the samples."),
    click.option("--time", "time_limit", type=click.FloatRange(0, min_open=True), metavar="SECONDS",
                 help="Stop after this long. Without --spp, also go on until then."),
    click.option("--passes", metavar="depth,position,id,mask,normal,albedo", help="For EXR files."),
    click.option("--normal-space", type=click.Choice(SPACES), default="world"),
]  # fmt: skip


def render_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options to a command, which gets them as its argument `options`."""
    return _with_options(command, _OPTIONS + _FILE_OPTIONS)


def live_options(command: Callable[..., None]) -> Callable[..., None]:
    """Likewise, but only those that suit a picture which is watched."""
    return _with_options(command, _OPTIONS)


def _with_options(command: Callable[..., None], declared: list[Any]) -> Callable[..., None]:
    @functools.wraps(command)
    def gather(
        env: str | None,
        texture_memory: float,
        shrink_textures: bool,
        texture_filtering: str,
        passes: str | None = None,
        **given: Any,
    ) -> None:
        overrides = cast(Overrides, _take(given, Overrides))
        options = RenderOptions(
            overrides,
            environment=None if env is None else _environment(env),
            textures=TextureBudget(texture_memory, shrink_textures, texture_filtering),
            passes=tuple(pass_names(passes or ())),
            reading=_reading(given),
            **_take(given, RenderOptions),
        )
        _check(options)
        command(options=options, **given)

    for option in reversed(declared):
        gather = option(gather)
    return gather


def _take(given: dict[str, Any], fields: type) -> dict[str, Any]:
    return {name: given.pop(name) for name in fields.__annotations__ if name in given}


def _reading(given: dict[str, Any]) -> ReadOptions:
    """Those that were given, in one order, so that equal commands have equal options."""
    taken = _take(given, ReadOptions)
    taken["defines"] = dict(sorted(dict(taken["defines"]).items())) or None
    return cast(ReadOptions, {name: each for name, each in taken.items() if each is not None})


def _check(options: RenderOptions) -> None:
    """Find mistakes now that would otherwise show only after a long load or render."""
    checks.number(-MAX_EXPOSURE, MAX_EXPOSURE)("exposure", options.exposure)
    sceneless: dict[str, Any] = {
        **options.overrides,
        "look_from": None,
        "look_at": None,
        "crop": None,
    }
    if None in (sceneless["width"], sceneless["height"]):  # The other side depends on the scene.
        sceneless["width"] = 1 if sceneless["width"] is None else sceneless["width"]
        sceneless["height"] = 1 if sceneless["height"] is None else sceneless["height"]
    override(Scene(), **sceneless)
    check_name(options.device)
    if options.denoise:
        denoising.require()
