"""Opening a .gltf or .glb file, and checking that Sunlit can read what it requires."""

import json
import struct
from pathlib import Path

from sunlit.errors import SceneError
from sunlit.files.sources import Location, excerpt, quote, reading
from sunlit.formats.gltf.entries import Document

MAX_FILE_BYTES = 4 << 30

# Those that Sunlit reads, and those that change nothing in a still of the default state.
_EXTENSIONS = {
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_animation_pointer",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_anisotropy",
    "KHR_materials_clearcoat",
    "KHR_materials_diffuse_transmission",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_iridescence",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_variants",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_hoverability",
    "KHR_node_selectability",
    "KHR_node_visibility",
    "KHR_texture_basisu",
    "KHR_texture_transform",
    "KHR_xmp_json_ld",
}
_HEADER = struct.Struct("<4sII")
_CHUNK = struct.Struct("<I4s")


def open_gltf(path: Path) -> tuple[Document, memoryview | None]:
    """The root object, and the binary chunk if there is one."""
    with reading(path, MAX_FILE_BYTES) as file:
        content = memoryview(file.read())
    chunks = _chunks(path, content) if bytes(content[:4]) == b"glTF" else {b"JSON": content}
    root = _parse(path, chunks.get(b"JSON", content[:0]))
    version = root.child("asset").text("version", "2.0")
    if version.partition(".")[0] != "2":
        raise root.error(f"glTF version {quote(version)} is not supported; only version 2 is")
    if unknown := [name for name in root.texts("extensionsRequired") if name not in _EXTENSIONS]:
        names = excerpt(", ".join(unknown))
        raise root.error(f"the file requires {names}, which Sunlit does not support")
    return root, chunks.get(b"BIN\0")


def _chunks(path: Path, content: memoryview) -> dict[bytes, memoryview]:
    def require(end: int, what: str) -> None:
        if end > len(content):
            raise SceneError(
                f"{path}: the file is cut short: {what} ends at byte {end:,} of {len(content):,}"
            )

    require(_HEADER.size, "its header")
    _, version, length = _HEADER.unpack_from(content)
    if version != 2:
        raise SceneError(f"{path}: binary glTF version {version} is not supported; only 2 is")
    chunks = {}
    start = _HEADER.size
    for _ in range(2):  # JSON, then the buffer. Any later chunks belong to extensions.
        if start + _CHUNK.size <= length:
            require(start + _CHUNK.size, "a chunk's header")
            size, kind = _CHUNK.unpack_from(content, start)
            start += _CHUNK.size + size
            require(start, "a chunk")
            chunks[kind] = content[start - size : start]
    return chunks


def _parse(path: Path, encoded: memoryview) -> Document:
    try:
        values = json.loads(str(encoded, "utf-8-sig", "replace").rstrip("\0"), strict=False)
    except json.JSONDecodeError as error:
        cause = f"not valid JSON at column {error.colno}: {error.msg}"
        raise Location(path, error.lineno).error(cause) from None
    except (RecursionError, ValueError):
        raise SceneError(f"{path}: the JSON is nested too deeply, or has a vast number") from None
    if not isinstance(values, dict):
        raise SceneError(f"{path}: a glTF file must hold a JSON object")
    return Document(values, path)
