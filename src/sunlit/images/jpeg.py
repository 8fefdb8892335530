"""Telling the flaws in a JPEG file that lose no pixel from those that may.

libjpeg decodes on after a warning, and reports only the first. A harmless one would thus hide a
later one that says that the rest of the picture was made up. The markers are those of ITU-T T.81.
"""

import re
from collections.abc import Iterator

import simplejpeg

START = b"\xff\xd8"
STRAY_BYTES = "extraneous bytes"  # In libjpeg's words.

_END = b"\xff\xd9"
_JFIF = 0xE0
_COLOR_PROFILE = 0xE2
_XMP = b"http://ns.adobe.com/"  # Parsing it can take longer than decoding the picture.
_SCAN = 0xDA
_SEQUENTIAL_FRAMES = 0xC0, 0xC1, 0xC9
_PROGRESSIVE_FRAMES = 0xC2, 0xCA
_WHOLE_SPECTRUM = bytes([0, 63, 0])
_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")  # Not restarts, which are part of a scan.


def tidy(data: bytes) -> bytes:
    """The same picture with an end marker, and no padding, stray parameters, profile or XMP."""
    parts = [START]
    is_sequential = False
    is_header = True
    unfinished: set[tuple[int, int]] = set()  # Components, and their coefficients.
    for marker, segment, following in _segments(data):
        if marker == _END[1]:
            return b"".join([*parts, _END, following])
        if marker == _COLOR_PROFILE or segment[4:].startswith(_XMP):
            continue
        if marker == _JFIF and segment[4:9] == b"JFIF\0" and len(segment) > 9:
            segment = segment[:9] + b"\1" + segment[10:]  # The only major version.
        elif marker in _SEQUENTIAL_FRAMES + _PROGRESSIVE_FRAMES:
            is_sequential = marker in _SEQUENTIAL_FRAMES
            unfinished = {(component, k) for component in segment[10::3] for k in range(64)}
        elif marker == _SCAN and len(segment) >= 10:
            segment = segment[:-3] + _WHOLE_SPECTRUM if is_sequential else segment
            unfinished -= _finished_by(segment)
            is_header = False
        # Past the header, what looks like padding may be a scan that has lost its marker.
        parts.append(segment if is_header else segment + following)
    if unfinished:
        return b"".join(parts)
    # An unfinished download ends in zeros, which would decode without complaint.
    body = b"".join(parts).rstrip(b"\0")
    return body + (b"\0" if body.endswith(b"\xff") else b"") + _END


def has_end(data: bytes) -> bool:
    return any(marker == _END[1] for marker, _, _ in _segments(data))


def has_stray_bytes(data: bytes) -> bool:
    """Whether a scan has bytes to spare. OpenImageIO stops at the last row, and never sees them."""
    try:
        simplejpeg.decode_jpeg(data, "gray", min_height=1, min_width=1, strict=True)
    except ValueError as complaint:
        return STRAY_BYTES in str(complaint)
    return False


def _segments(data: bytes) -> Iterator[tuple[int, bytes, bytes]]:
    """Each marker, its whole segment, and the bytes from there to the next marker."""
    found = _MARKER.search(data, len(START))
    while found:
        start = found.start()
        if found[0] == _END:
            yield _END[1], _END, data[found.end() :]
            return
        end = found.end() + max(int.from_bytes(data[start + 2 : start + 4]), 2)
        found = _MARKER.search(data, end)
        yield data[start + 1], data[start:end], data[end : found.start() if found else None]


def _finished_by(scan: bytes) -> set[tuple[int, int]]:
    """The coefficients that get their last bit from a scan."""
    first, last, bits = scan[-3:]
    components = scan[5:-3:2][:4] if bits & 0xF == 0 else b""
    return {(component, k) for component in components for k in range(first, last + 1)}
