"""Compiled code on disk. A deleted or damaged entry only costs a compile."""

import hashlib
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import platformdirs

from sunlit.files.atomic import replacing

_DIGEST_BYTES = 32


def directory() -> Path:
    return Path(os.environ.get("SUNLIT_CACHE") or platformdirs.user_cache_dir("sunlit"))


def cached(key: Iterable[str], build: Callable[[], bytes]) -> bytes:
    """What `build` returned for this key before, or returns now."""
    path = directory() / hashlib.sha256("\0".join(key).encode()).hexdigest()
    with suppress(OSError):
        stored = path.read_bytes()
        digest = stored[:_DIGEST_BYTES]
        payload = stored[_DIGEST_BYTES:]
        if digest == hashlib.sha256(payload).digest():
            return payload
    payload = build()
    with suppress(OSError):  # A read-only home folder only makes each start slower.
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with replacing(path) as draft:
            draft.write_bytes(hashlib.sha256(payload).digest() + payload)
    return payload
