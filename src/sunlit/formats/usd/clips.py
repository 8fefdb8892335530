"""The paths in the metadata of value clips."""

import math
import re
from collections.abc import Callable
from typing import Any

from pxr import Sdf, Vt

from sunlit.errors import SceneError
from sunlit.formats.limits import MAX_INCLUDES

_TEMPLATE = re.compile(r"([^#]*)(#+)(?:\.(#+))?([^#]*)")


def with_listed_assets(sets: dict[str, Any], name_for: Callable[[str], str]) -> dict[str, Any]:
    """With each path as `name_for` gives it. A template becomes the list that it stands for."""
    rewritten = {}
    for name, clips in sets.items():
        if not isinstance(clips, dict):
            continue
        kept = {key: value for key, value in clips.items() if not key.startswith("template")}
        if "assetPaths" not in clips and "templateAssetPath" in clips:
            kept |= _expanded(clips)
        if "assetPaths" in kept:
            names = [name_for(_text(each)) for each in kept["assetPaths"]]
            kept["assetPaths"] = Sdf.AssetPathArray(names)
        if manifest := _text(kept.pop("manifestAssetPath", "")):
            kept["manifestAssetPath"] = Sdf.AssetPath(name_for(manifest))
        rewritten[name] = kept
    return rewritten


def _expanded(clips: dict[str, Any]) -> dict[str, Any]:
    start, end, stride, lead = (
        clips.get(f"template{each}", 0)
        for each in ("StartTime", "EndTime", "Stride", "ActiveOffset")
    )
    form = _TEMPLATE.fullmatch(_text(clips["templateAssetPath"]))
    if not form or not 0 <= end - start < stride * MAX_INCLUDES:
        raise SceneError(f"a template of clips must give from 1 to {MAX_INCLUDES:,} names")
    before, whole, fraction, after = form.groups("")
    width = len(whole) + bool(fraction) + len(fraction)
    times = [start + stride * step for step in range(math.floor((end - start) / stride + 1e-6) + 1)]
    numbers = times if fraction else map(int, times)
    knots = [start - abs(lead), *times, end + abs(lead)] if lead else times
    return {
        "assetPaths": [f"{before}{each:0{width}.{len(fraction)}f}{after}" for each in numbers],
        "active": Vt.Vec2dArray([(time + lead, place) for place, time in enumerate(times)]),
        "times": Vt.Vec2dArray([(time, time) for time in knots]),
    }


def _text(path: Any) -> str:
    return str(getattr(path, "path", path))
