"""Which schedule an OpenCL device runs, and in groups of what size."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pyopencl as cl

from sunlit.compiler import cache
from sunlit.errors import FieldError
from sunlit.files.atomic import replacing

SCHEDULES = "single", "staged"


class Tuning(NamedTuple):
    schedule: str
    group_size: int


def tuning_for(device: cl.Device, usual: Tuning) -> Tuning:
    """What was stored for this device and driver, if anything. `SUNLIT_SCHEDULE` overrides it."""
    tuning = _stored(device) or usual
    schedule = os.environ.get("SUNLIT_SCHEDULE") or tuning.schedule
    if schedule not in SCHEDULES:
        raise FieldError("SUNLIT_SCHEDULE", " or ".join(SCHEDULES), repr(schedule))
    return tuning._replace(schedule=schedule)


def store_tuning(device: cl.Device, tuning: Tuning) -> Path:
    path = _path_of(device)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with replacing(path) as draft:
        draft.write_text(json.dumps(tuning._asdict()) + "\n")
    return path


def _stored(device: cl.Device) -> Tuning | None:
    """A damaged file counts as none, like any in the cache."""
    with suppress(OSError, ValueError, TypeError):
        schedule, size = tuning = Tuning(**json.loads(_path_of(device).read_text()))
        if schedule in SCHEDULES and isinstance(size, int) and size > 0:
            return tuning
    return None


def _path_of(device: cl.Device) -> Path:
    identity = "\0".join([device.platform.name, device.name, device.driver_version])
    return cache.directory() / f"tuning-{hashlib.sha256(identity.encode()).hexdigest()[:16]}.json"
