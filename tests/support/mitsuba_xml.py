"""Writing Mitsuba scenes and the files that they name."""

import struct
import zlib
from pathlib import Path

import numpy as np
import OpenImageIO
from PIL import Image

import sunlit
from sunlit.images.writing import write_image


def tag(element, kind, /, *children, id=None, slot=None, **properties):
    """A plugin. A property's tag follows from its type, and a nested plugin gets its name."""
    labels = f' id="{id}"' * bool(id) + f' name="{slot}"' * bool(slot)
    inner = [*children, *(_property(name, value) for name, value in properties.items())]
    return f'<{element} type="{kind}"{labels}>{"".join(inner)}</{element}>'


def _property(name, value):
    if isinstance(value, str) and value.startswith("<"):
        return value.replace(" ", f' name="{name}" ', 1)
    if isinstance(value, tuple):
        return f'<rgb name="{name}" value="{", ".join(map(str, value))}"/>'
    kind = {bool: "boolean", int: "integer", float: "float", str: "string"}[type(value)]
    return f'<{kind} name="{name}" value="{value}"/>'


def bsdf(kind, /, *children, **properties):
    return tag("bsdf", kind, *children, **properties)


def shape(kind, /, *children, **properties):
    return tag("shape", kind, *children, **properties)


def texture(kind, /, *children, **properties):
    return tag("texture", kind, *children, **properties)


def emitter(kind, /, *children, **properties):
    return tag("emitter", kind, *children, **properties)


def steps(*moves):
    return f"<transform >{''.join(moves)}</transform>"


def move(x, y, z):
    return f'<translate x="{x}" y="{y}" z="{z}"/>'


def scale(*factors):
    return f'<scale value="{" ".join(map(str, factors))}"/>'


def turn(axis, degrees):
    return f'<rotate {axis}="1" angle="{degrees}"/>'


def look(origin, target="0 0 0", up="0 1 0"):
    return f'<lookat origin="{origin}" target="{target}" up="{up}"/>'


def point(text):
    return f'<point value="{text}"/>'


def spectrum(text):
    return f'<spectrum value="{text}"/>'


def write_scene(*parts, version="3.0.0", name="scene.xml"):
    """With each part on a line of its own, from line 2."""
    file = Path(name)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("\n".join([f'<scene version="{version}">', *parts, "</scene>"]), "utf-8")
    return file


def load(*parts, version="3.0.0", **options):
    """It gets a sensor last, which counts only if it has no other, and in 0.6 a lamp."""
    parts = *parts, *[emitter("point")] * version.startswith("0")
    return sunlit.load(
        write_scene(*parts, tag("sensor", "perspective"), version=version), **options
    )


def material(xml, version="3.0.0"):
    return load(shape("rectangle", xml), version=version).objects[0].material


def tent():
    """Positions, triangles, normals and UVs of a lopsided peak, of which no two faces are alike."""
    positions = [
        (-1.3, -1, 0),
        (1.2, -1, 0),
        (1, 1.1, 0),
        (-0.9, 0.9, 0),
        (0.3, 0.2, 0.5),
        (0.1, -1.2, 0.1),
    ]
    triangles = np.array([(0, 5, 4), (5, 1, 4), (1, 2, 4), (2, 3, 4), (3, 0, 4)])
    positions = np.array(positions)
    normals = positions * (0.15, 0.5, 0) + (0, 0, 1)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    return positions, triangles, normals, 0.5 + 0.4 * positions[:, :2]


def write_obj(name, *, has_normals=False, has_uvs=True, has_seams=False):
    positions, triangles, normals, uvs = tent()
    places = np.arange(triangles.size).reshape(-1, 3) if has_seams else triangles
    tables = {"v": positions, "vt": uvs[triangles.ravel()] if has_seams else uvs, "vn": normals}
    kept = ["v", *["vt"] * has_uvs, *["vn"] * has_normals]
    lines = [f"{key} {_words(row)}" for key in kept for row in tables[key]]
    corner = "{0}/" + "{1}" * has_uvs + "/{0}" * has_normals
    for face in np.dstack([triangles, places]) + 1:
        lines.append("f " + " ".join(corner.format(*each).rstrip("/") for each in face))
    Path(name).write_text("\n".join(lines) + "\n")


def write_ply(name, colors=("float r", "float g", "float b")):
    positions, triangles, _, uvs = tent()
    random = np.random.default_rng(1)
    header = ["ply", "format ascii 1.0", f"element vertex {len(positions)}"]
    header += [f"property float {each}" for each in "xyzuv"]
    header += [f"property {each}" for each in [*colors, "float wear_x"]]
    header += [f"element face {len(triangles)}", "property list uchar int vertex_indices"]
    header += [f"property float tint_{each}" for each in "012"]
    vertices = np.hstack([positions, uvs, random.random((len(positions), 4))]).astype(object)
    if colors[0].startswith("uchar"):
        vertices[:, 5:8] = (vertices[:, 5:8] * 255).astype(int)
    faces = [f"3 {_words(each)} {_words(random.random(3))}" for each in triangles]
    Path(name).write_text("\n".join([*header, "end_header", *map(_words, vertices), *faces, ""]))


def write_exr(name, pixels, channels, chromaticities=None):
    image = OpenImageIO.ImageBuf(np.ascontiguousarray(pixels))
    image.specmod().channelnames = tuple(channels)
    if chromaticities:
        image.specmod().attribute("chromaticities", "float[8]", chromaticities)
    assert image.write(name)


def serialized_shape(version=4, real="<f4", *, has_normals=False, has_colors=False, size=1):
    positions, triangles, normals, uvs = tent()
    flags = 2 | has_normals | 8 * has_colors | (0x1000 if real == "<f4" else 0x2000)
    arrays = [size * positions, *[normals] * has_normals, uvs, *[np.abs(normals)] * has_colors]
    data = struct.pack("<I", flags) + b"tent\0" * (version == 4)
    data += struct.pack("<QQ", len(positions), len(triangles))
    data += b"".join(each.astype(real).tobytes() for each in arrays)
    return data + triangles.astype("<u4").tobytes()


def write_serialized(name, *shapes, version=4):
    streams = [struct.pack("<HH", 0x041C, version) + zlib.compress(each) for each in shapes]
    offsets = np.cumsum([0, *map(len, streams[:-1])]).astype("<u8" if version == 4 else "<u4")
    Path(name).write_bytes(b"".join(streams) + offsets.tobytes() + struct.pack("<I", len(shapes)))


def write_assets():
    """The images have no symmetry."""
    random = np.random.default_rng(0)
    pixels = random.integers(0, 256, (3, 4, 4), np.uint8)
    Image.fromarray(pixels[..., :3]).save("paint.png")
    Image.fromarray(pixels).save("alpha.png")
    Image.fromarray(pixels[..., 0].astype(np.uint16) * 257).save("deep.png")
    slopes = np.dstack([random.integers(80, 176, (3, 4, 2)), np.full((3, 4), 240)])
    Image.fromarray(slopes.astype(np.uint8)).save("normals.png")
    v, u = np.mgrid[:64, :64] * 2 * np.pi / 64
    waves = 0.5 + 0.25 * np.sin(u + 1) + 0.2 * np.cos(2 * v + u)
    write_image(Path("waves.exr"), np.dstack([waves, waves, 1 - waves]).astype(np.float32), None)
    write_image(Path("sky.exr"), 2 * random.random((5, 8, 3), np.float32) ** 3, None)
    Path("orange.spd").write_text("# Nanometres\n400 0.05\n560 0.1\n600 0.8\n720 0.9\n")
    write_obj("tent.obj")
    write_obj("bare.obj", has_uvs=False)
    write_obj("normals.obj", has_normals=True)
    write_obj("seams.obj", has_seams=True)
    Path("notch.obj").write_text("v -1 -1 0\nv 0 .5 .3\nv 1 -1 0\nv 0 1 0\nf 3 4 1 2\n")
    write_ply("tent.ply")
    write_ply("numbered.ply", ["float color_0", "float color_1", "float color_2"])
    write_ply("bytes.ply", ["uchar red", "uchar green", "uchar blue"])
    shades = 0.3 + 0.2 * random.random((3, 4, 4), np.float32)
    write_exr("alpha.exr", shades, "RGBA")
    write_exr("xyz.exr", shades[..., 3:] + shades[..., :3] / 3, "XYZ")
    write_exr("wide.exr", shades[..., :3], "RGB", (0.71, 0.29, 0.17, 0.8, 0.13, 0.05, 0.32, 0.34))
    full = {"has_normals": True, "has_colors": True}
    write_serialized(
        "4.serialized", serialized_shape(), serialized_shape(4, "<f8", size=0.8, **full)
    )
    write_serialized("3.serialized", serialized_shape(3), serialized_shape(3, size=0.6), version=3)


def _words(row):
    return " ".join(map(str, row))
