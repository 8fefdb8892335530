"""One file of a batch: where its results go, and the work of making them."""

import hashlib
import json
import math
import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sunlit.files.atomic import replacing
from sunlit.files.provenance import tracking
from sunlit.formats import stem_of
from sunlit.jobs.batch.inputs import InputChecker, list_inputs, route
from sunlit.jobs.options import RenderOptions
from sunlit.rendering.checkpoints.looks import LOOK
from sunlit.rendering.prepared import PreparedScene
from sunlit.rendering.renderer import Renderer
from sunlit.scene.camera import Camera

MANIFEST = "transforms.json"
"""Written last, so that it marks a finished item."""
_OUTDATED = "outdated.json"


@dataclass(frozen=True)
class Order:
    """What to make of each file. With no `views`, that is the picture from its own camera."""

    options: RenderOptions
    suffixes: tuple[str, ...]
    views: int | None
    elevation: float

    def stamp(self) -> str:
        """Changes when the pictures would, so that a rerun makes them again."""
        order = replace(self, options=replace(self.options, device="auto", threads=None))
        defines = sorted(dict(self.options.defines).items())  # With none, old stamps still hold.
        return _short_hash(repr((LOOK, order, *defines)), 16)


@dataclass(frozen=True)
class Loaded:
    """A scene, with the record of the files that it was read from."""

    scene: PreparedScene
    inputs: dict[str, Any]


def folder_for(source: Path, output: Path) -> Path:
    """Named after the file and, so that no two share it, after the path to it from `output`."""
    stem = re.sub(r"[^\w.-]+", "_", stem_of(source))[:48].lstrip(".")
    path = route(Path(os.path.realpath(source)), Path(os.path.realpath(output)))
    return output / f"{stem}-{_short_hash(path, 20)}"


def finished_warnings(
    source: Path, order: Order, folder: Path, inputs: InputChecker
) -> list[str] | None:
    """The warnings that a finished item was made with, or `None` if it has to be made."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        is_finished = (
            manifest["stamp"] == order.stamp()
            and manifest["sizes"] == _sizes(manifest, folder)
            and inputs.are_unchanged(manifest["inputs"], source)
        )
        return [*manifest["warnings"]] if is_finished else None
    except (OSError, ValueError, LookupError, TypeError, AttributeError, re.error):
        return None


def finish(folder: Path, manifest: dict[str, Any], warnings: list[str]) -> None:
    """Mark an item whose pictures are in place as finished."""
    complete = manifest | {"sizes": _sizes(manifest, folder), "warnings": warnings}
    with replacing(folder / MANIFEST) as draft:
        draft.write_text(json.dumps(complete, indent=1))


def clear(folder: Path) -> None:
    """Make the folder, without the pictures of an earlier order."""
    folder.mkdir(exist_ok=True)
    for name in MANIFEST, _OUTDATED:
        (folder / name).unlink(missing_ok=True)
    for file in [*folder.iterdir()]:
        if re.fullmatch(r"[0-9]{3,}\.(png|jpg|ppm|exr)", file.name):
            file.unlink()


def withdraw(folder: Path) -> None:
    """After a failure. Earlier results may be all that is left of an input, so they stay."""
    with suppress(OSError):
        if (folder / MANIFEST).exists():
            (folder / MANIFEST).replace(folder / _OUTDATED)
        elif not (folder / _OUTDATED).exists():
            clear(folder)
            folder.rmdir()


def prepare(source: Path, order: Order) -> Loaded:
    with tracking() as provenance:
        scene = PreparedScene(order.options.read(source), order.options.textures)
    return Loaded(scene, list_inputs(provenance, source))


def render_item(
    source: Path | Loaded, order: Order, folder: Path, beat: Callable[[], None]
) -> dict[str, Any]:
    """Save the pictures, and return the manifest. `beat` is called often while all is well."""
    options = order.options
    loaded = prepare(source, order) if isinstance(source, Path) else source
    renderer = Renderer(loaded.scene, device=options.device, threads=options.threads)
    cameras = [renderer.camera(**options.overrides)]
    if order.views:
        cameras = renderer.orbit(order.views, order.elevation, **options.overrides)
    clear(folder)
    frames = []
    manifest = _intrinsics(cameras[0])
    for index, camera in enumerate(cameras):
        result = options.render(
            renderer, camera=camera, look_from=None, look_at=None, progress=lambda _: beat()
        )
        files = [f"{index:03}{suffix}" for suffix in order.suffixes]
        for name in files:
            result.save(folder / name, exposure=options.exposure)
        pose = camera.pose("opengl").tolist()
        frames.append({"file_path": f"./{files[0]}", "transform_matrix": pose, "files": files})
        manifest |= result.names
    return manifest | {"frames": frames, "stamp": order.stamp(), "inputs": loaded.inputs}


def _sizes(manifest: dict[str, Any], folder: Path) -> dict[str, int]:
    names = (name for frame in manifest["frames"] for name in frame["files"])
    return {name: (folder / name).stat().st_size for name in names}


def _intrinsics(camera: Camera) -> dict[str, Any]:
    (fx, _, cx), (_, fy, cy), _ = camera.intrinsics("opengl").tolist()
    lens = {"camera_angle_x": 2 * math.atan(camera.half_size()[0])}
    if camera.ortho_width is not None:
        lens = {"ortho_width": camera.ortho_width}
    return lens | {
        "fl_x": fx,
        "fl_y": fy,
        "cx": cx,
        "cy": cy,
        "w": camera.width,
        "h": camera.height,
    }


def _short_hash(text: str, length: int) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:length]
