"""The bytes of buffers and buffer views."""

import base64
from urllib.parse import unquote, unquote_to_bytes

import numpy as np

from sunlit.files.sources import blaming, quote, reading
from sunlit.formats.assets import NOT_FOUND, AssetResolver
from sunlit.formats.gltf.container import MAX_FILE_BYTES
from sunlit.formats.gltf.entries import Document, Entry

FREE_NUMBERS = 1 << 24
NUMBERS_PER_BYTE = 256

_MESHOPT = "KHR_meshopt_compression", "EXT_meshopt_compression"


class Storage:
    """Reads each buffer once, and keeps what is made from them in proportion to their size."""

    def __init__(self, root: Document, binary_chunk: memoryview | None) -> None:
        self.assets = AssetResolver(root.path)
        self._binary_chunk = binary_chunk
        self._allowance = FREE_NUMBERS
        self._buffers: dict[Entry, memoryview] = {}
        self._decoded: dict[Entry, memoryview] = {}

    def view(self, user: Entry) -> memoryview:
        """The bytes of the buffer view that `user` names."""
        return self.content(user.target("bufferView", "bufferViews"))

    def content(self, view: Entry) -> memoryview:
        """A compressed view's fallback buffer is never read."""
        if not (packing := next(filter(None, map(view.extension, _MESHOPT)), None)):
            return self._stored(view)
        if view not in self._decoded:
            self._decoded[view] = self._decode(packing, view.integer("byteLength"))
        return self._decoded[view]

    def _decode(self, packing: Entry, size: int) -> memoryview:
        from sunlit.formats import meshopt  # It brings in the compiler.

        data = np.frombuffer(self._stored(packing), np.uint8)
        count = packing.integer("count")
        stride = packing.integer("byteStride")
        decode = packing.choice("mode", meshopt.MODES)
        unfilter = packing.choice("filter", meshopt.FILTERS, "NONE")
        if not size or size != count * stride:
            raise packing.error(f"{count:,} elements of {stride} bytes are not the view's {size:,}")
        if max(size, len(data)) > meshopt.MAX_BYTES:
            raise packing.error(f"it passes the limit of {meshopt.MAX_BYTES >> 20:,} MiB")
        self.reserve(size // 4, packing)
        with blaming(packing):
            return np.ascontiguousarray(unfilter(decode(data, count, stride))).ravel().data

    def _stored(self, view: Entry) -> memoryview:
        source = view.target("buffer", "buffers")
        if (buffer := self._buffers.get(source)) is None:
            buffer = self._buffers[source] = self._read_buffer(source)
        start = view.integer("byteOffset", 0)
        end = start + view.integer("byteLength")
        if end > len(buffer):
            raise view.error(f"it ends at byte {end:,}, but its buffer has only {len(buffer):,}")
        return buffer[start:end]

    def reserve(self, numbers: int, user: Entry) -> None:
        """Call before making an array, since a few bytes of JSON can ask for any amount."""
        self._allowance -= numbers
        if self._allowance < 0:
            raise user.error(
                f"its {numbers:,} numbers take the file past the limit of {FREE_NUMBERS:,}, "
                f"plus {NUMBERS_PER_BYTE} for each byte of its buffers"
            )

    def _read_buffer(self, buffer: Entry) -> memoryview:
        if "uri" not in buffer and self._binary_chunk is not None:
            content = self._binary_chunk
        else:
            embedded = embedded_bytes(buffer)
            content = memoryview(self._read_file(buffer) if embedded is None else embedded)
        self._allowance += NUMBERS_PER_BYTE * len(content)
        return content

    def _read_file(self, buffer: Entry) -> bytes:
        path = self.assets.find(self.file_name(buffer), [".bin"])
        if path is None:
            raise buffer.error(f"{quote(buffer.text('uri'))} {NOT_FOUND}")
        with blaming(buffer), reading(path, MAX_FILE_BYTES) as file:
            return file.read()

    def file_name(self, entry: Entry) -> str:
        """What a `uri` names. Not every exporter encodes the percent signs in a name."""
        uri = entry.text("uri")
        return uri if "%" in uri and self.assets.find(uri, ()) else unquote(uri)


def embedded_bytes(entry: Entry) -> bytes | None:
    """What a `uri` holds, if it is a data URI."""
    uri = entry.text("uri")
    if uri[:5].lower() != "data:":
        return None
    header, _, payload = uri.partition(",")
    try:
        content = unquote_to_bytes(payload)
        return base64.b64decode(content + b"==") if header.endswith(";base64") else content
    except ValueError as error:
        raise entry.error(f"its data URI is damaged ({error})") from None
