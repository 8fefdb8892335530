"""What all pages show. Only the latest of everything is kept, so a slow page skips ahead."""

import asyncio
import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class Board:
    def __init__(self) -> None:
        self.parts: dict[str, str] = {}
        """Each as JSON."""
        self.frame = b""
        self._readers: set[asyncio.Event] = set()

    def post(self, **parts: Any) -> None:
        texts = {
            name: json.dumps(each, default=vars, allow_nan=False) for name, each in parts.items()
        }
        if not texts.items() <= self.parts.items():
            self.parts |= texts
            self._tell()

    def post_frame(self, frame: bytes) -> None:
        self.frame = frame
        self._tell()

    @contextmanager
    def reading(self) -> Iterator[asyncio.Event]:
        """An event that is set now, and at each change."""
        news = asyncio.Event()
        news.set()
        self._readers.add(news)
        try:
            yield news
        finally:
            self._readers.remove(news)

    def _tell(self) -> None:
        for news in self._readers:
            news.set()
