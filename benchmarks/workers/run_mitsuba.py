"""Renders a scene with Mitsuba 3, once for each line of standard input."""

import json
import sys
import time
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import drjit as dr
import mitsuba as mi
import numpy as np


def rgb(value: list[float]) -> dict[str, Any]:
    return {"type": "rgb", "value": value}


def two_sided(bsdf: dict[str, Any]) -> dict[str, Any]:
    return {"type": "twosided", "bsdf": bsdf}


def bsdf(material: dict[str, Any]) -> dict[str, Any]:
    facets = {"distribution": "beckmann", "alpha": material.get("roughness", 0) ** 2}
    match material["type"]:
        case "Diffuse":
            return two_sided({"type": "diffuse", "reflectance": rgb(material["albedo"])})
        case "Kiss":
            same = "metallic", "roughness", "specular", "clearcoat", "sheen", "sheen_tint"
            return two_sided({
                "type": "principled",
                "base_color": rgb(material["base_color"]),
                "spec_tint": material["specular_tint"],
                "clearcoat_gloss": 1 - material["clearcoat_roughness"],
                **{name: material[name] for name in same},
            })  # fmt: skip
        case "Glass":
            return {"type": "dielectric", "int_ior": material["ior"], "ext_ior": 1.0}
        case "RoughGlass":
            return {"type": "roughdielectric", "int_ior": material["ior"], "ext_ior": 1.0, **facets}
        case "RoughMetal":
            index = {"eta": rgb(material["eta"]), "k": rgb(material["k"])}
            return two_sided({"type": "roughconductor", **index, **facets})
    raise NotImplementedError(material["type"])


def shape(description: dict[str, Any]) -> Any:
    arrays = np.load(description["file"])
    properties = mi.Properties()
    properties["bsdf"] = mi.load_dict(bsdf(description["material"]))
    if light := description["light"]:
        properties["emitter"] = mi.load_dict({"type": "area", "radiance": rgb(light["radiance"])})
    smooth = bool(arrays["normal"].any())
    sizes = len(arrays["position"]), len(arrays["triangles"])
    mesh = mi.Mesh(description["file"], *sizes, props=properties, has_vertex_normals=smooth)
    parameters = mi.traverse(mesh)
    parameters["vertex_positions"] = arrays["position"].ravel()
    parameters["faces"] = arrays["triangles"].ravel().astype(np.uint32)
    parameters.update()
    if smooth:  # Moving the vertices recomputes the normals, so these come second.
        parameters["vertex_normals"] = arrays["normal"].ravel()
        parameters.update()
    return mesh


def environment(sky: dict[str, Any] | None) -> dict[str, Any]:
    if sky is None:
        return {}
    return {
        "sky": {"type": "envmap", "filename": sky["radiance"]["source"], "scale": sky["intensity"]}
    }


def build(scene: dict[str, Any], sampler: str) -> Any:
    camera = scene["camera"]
    objects = scene["objects"]
    film = {"type": "hdrfilm", "rfilter": {"type": "box"}}
    return mi.load_dict({
        "type": "scene",
        "integrator": {
            "type": "path",
            "max_depth": scene["max_depth"] + 1 if scene["max_depth"] else -1,
            "hide_emitters": any(o["light"] and not o["light"]["visible"] for o in objects),
        },
        "sensor": {
            "type": "perspective",
            "fov": camera["fov"],
            "near_clip": max(camera["near"], 1e-4),
            "to_world": mi.ScalarTransform4f(camera["to_world"]),
            "film": film | {"width": camera["width"], "height": camera["height"]},
            "sampler": {"type": sampler},
        },
        **environment(scene["environment"]),
        **{f"shape{index}": shape(each) for index, each in enumerate(objects)},
    })  # fmt: skip


def load(file: Path, sampler: str, size: list[int]) -> Any:
    """One of Mitsuba's own files, as it is but for its sampler, size and filter."""
    root = ElementTree.parse(file).getroot()
    root.find("sensor/sampler").set("type", sampler)
    root.find("sensor/film/rfilter").set("type", "box")
    for name, value in zip(("width", "height"), size, strict=True):
        root.find(f"sensor/film/integer[@name='{name}']").set("value", str(value))
    mi.file_resolver().append(str(file.parent))
    return mi.load_string(ElementTree.tostring(root, "unicode"))


def main() -> None:
    file = Path(sys.argv[1])
    options = json.loads(sys.argv[2])
    mi.set_variant(options.pop("variant", "llvm_ad_rgb"))
    if file.suffix == ".xml":
        scene = load(file, **options)
    else:
        scene = build(json.loads(file.read_text()), **options)
    for line in sys.stdin:
        seed, spp, output = json.loads(line)
        start = time.perf_counter()
        picture = mi.render(scene, seed=seed, spp=spp)
        dr.eval(picture)
        dr.sync_thread()
        seconds = time.perf_counter() - start
        mi.Bitmap(picture).write(output)
        print("\nseconds", seconds, flush=True)


main()
