"""One file of a batch: where its results go, and the work of making them."""

import hashlib
import json
import math
import os
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sunlit.files import replacing
from sunlit.rendering.prepared import PreparedScene
from sunlit.rendering.recipe import Recipe
from sunlit.rendering.renderer import Renderer
from sunlit.scene.camera import Camera

MANIFEST = "transforms.json"
"""Written last, so that it marks a finished item."""

_SAME_PICTURE = {"device": "auto", "threads": None}


@dataclass(frozen=True)
class Order:
    """What to make of each file. With no `views`, that is the picture from its own camera."""

    recipe: Recipe
    suffixes: tuple[str, ...]
    views: int | None
    elevation: float

    def stamp(self, source: Path) -> str:
        """Changes when the file or the order does, so that a rerun makes the item again."""
        order = replace(self, recipe=replace(self.recipe, **_SAME_PICTURE))  # type: ignore[arg-type]
        status = source.stat()
        return _short_hash(f"{status.st_size} {status.st_mtime_ns} {order!r}", 16)


def folder_for(source: Path, output: Path) -> Path:
    """Named after the file and, so that no two share it, after the path to it from `output`."""
    source, output = Path(os.path.realpath(source)), Path(os.path.realpath(output))
    route = source if source.anchor != output.anchor else Path(os.path.relpath(source, output))
    stem = re.sub(r"[^\w.-]+", "_", source.stem)[:48].lstrip(".")
    return output / f"{stem}-{_short_hash(route.as_posix(), 10)}"


def is_finished(folder: Path, stamp: str) -> bool:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        files = [name for frame in manifest["frames"] for name in frame["files"]]
        return manifest["stamp"] == stamp and all((folder / name).is_file() for name in files)
    except (OSError, ValueError, LookupError, TypeError):
        return False


def prepare(source: Path, order: Order) -> PreparedScene:
    return PreparedScene(order.recipe.read(source), order.recipe.textures)


def render_item(
    source: Path | PreparedScene, order: Order, folder: Path, stamp: str, beat: Callable[[], None]
) -> None:
    """`beat` is called often while all is well."""
    recipe, scene = order.recipe, prepare(source, order) if isinstance(source, Path) else source
    renderer = Renderer(scene, device=recipe.device, threads=recipe.threads)
    cameras = [renderer.camera(**recipe.overrides)]
    if order.views:
        cameras = renderer.orbit(order.views, order.elevation, **recipe.overrides)
    folder.mkdir(exist_ok=True)
    (folder / MANIFEST).unlink(missing_ok=True)
    frames, manifest = [], _intrinsics(cameras[0])
    for index, camera in enumerate(cameras):
        result = recipe.render(
            renderer, camera=camera, look_from=None, look_at=None, progress=lambda _: beat()
        )
        files = [f"{index:03}{suffix}" for suffix in order.suffixes]
        for name in files:
            result.save(folder / name, exposure=recipe.exposure)
        pose = camera.pose("opengl").tolist()
        frames.append({"file_path": f"./{files[0]}", "transform_matrix": pose, "files": files})
        manifest |= result.names
    with replacing(folder / MANIFEST) as draft:
        draft.write_text(json.dumps(manifest | {"frames": frames, "stamp": stamp}, indent=1))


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
