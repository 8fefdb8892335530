"""Writing small glTF files."""

import base64
import json
import struct

import numpy as np

import sunlit

SQUARE = np.float32([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]])
SQUARE_UVS = np.float32([[0, 1], [1, 1], [1, 0], [0, 0]])
HALVES = np.uint16([0, 1, 2, 0, 2, 3])

_COMPONENTS = {"int8": 5120, "uint8": 5121, "int16": 5122, "uint16": 5123, "uint32": 5125}
_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


class Gltf:
    """A document that starts as one node, which holds a square that faces +Z."""

    def __init__(self, folder):
        self.folder = folder
        self.buffer = b""
        self.json = {"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}]}
        self.attributes = {"POSITION": self.accessor(SQUARE)}
        self.primitive = {"attributes": self.attributes, "indices": self.accessor(HALVES)}
        self.node = {"mesh": self.add("meshes", {"primitives": [self.primitive]})}
        self.add("nodes", self.node)

    def add(self, table, row):
        self.json.setdefault(table, []).append(row)
        return len(self.json[table]) - 1

    def add_root(self, **node):
        self.json["scenes"][0]["nodes"].append(index := self.add("nodes", node))
        return index

    def view(self, content, **fields):
        place = {"buffer": 0, "byteOffset": len(self.buffer), "byteLength": len(content)}
        self.buffer += content + bytes(-len(content) % 4)
        return self.add("bufferViews", place | fields)

    def accessor(self, rows, **fields):
        layout = {
            "bufferView": self.view(rows.tobytes()),
            "componentType": _COMPONENTS.get(rows.dtype.name, 5126),
            "count": len(rows),
            "type": _TYPES[rows[0].size],
        }
        return self.add("accessors", layout | fields)

    def texture(self, content, **fields):
        self.attributes.setdefault("TEXCOORD_0", self.accessor(SQUARE_UVS))
        image = {"uri": content} if isinstance(content, str) else {"bufferView": self.view(content)}
        return {"index": self.add("textures", {"source": self.add("images", image)} | fields)}

    def material(self, extensions=None, **fields):
        named = {f"KHR_materials_{name}": each for name, each in (extensions or {}).items()}
        self.primitive["material"] = self.add("materials", fields | {"extensions": named})

    def document(self, uri=None):
        uri = (
            uri or f"data:application/octet-stream;base64,{base64.b64encode(self.buffer).decode()}"
        )
        return self.json | {"buffers": [{"byteLength": len(self.buffer), "uri": uri}]}

    def binary(self):
        text = json.dumps(self.json | {"buffers": [{"byteLength": len(self.buffer)}]}).encode()
        parts = (b"JSON", text + b" " * (-len(text) % 4)), (b"BIN\0", self.buffer)
        chunks = b"".join(struct.pack("<I4s", len(part), kind) + part for kind, part in parts)
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks

    def load(self, uri=None, **options):
        (path := self.folder / "model.gltf").write_text(json.dumps(self.document(uri)))
        return sunlit.load(path, **options)

    def mesh(self):
        (only,) = self.load().objects
        return only

    def channel(self, path, times, values, interpolation="LINEAR", node=0, clip=0, **output):
        """`path` is a node's property, or a pointer."""
        clips = self.json.setdefault("animations", [])
        clips += [{"channels": [], "samplers": []} for _ in range(clip + 1 - len(clips))]
        rows = values if isinstance(values, np.ndarray) else np.float32(values)
        sampler = {
            "input": self.accessor(np.float32(times)),
            "output": self.accessor(rows, **output),
            "interpolation": interpolation,
        }
        target = {"node": node, "path": path}
        if path.startswith("/"):
            target = {"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": path}}}
        clips[clip]["channels"].append({"sampler": len(clips[clip]["samplers"]), "target": target})
        clips[clip]["samplers"].append(sampler)
        return sampler

    def animation(self, **options):
        (path := self.folder / "model.gltf").write_text(json.dumps(self.document()))
        return sunlit.load_animation(path, **options)
