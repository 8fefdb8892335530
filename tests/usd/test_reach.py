"""Which files a stage may read."""

import os
import warnings
from pathlib import Path

import numpy as np
import pytest
from models.looking import encoded

import sunlit
from sunlit.files.provenance import tracking
from sunlit.files.sources import files_read
from sunlit.formats.isolation import isolated
from sunlit.formats.parts import without_parts
from support.platforms import needs_posix
from usd.composing import names_composed_unvetted
from usd.stages import layer, load, names, package, prim, textured, write

CUBE = prim("Cube", "own")
PART = layer(prim("Xform", "part", prim("Cube", "found")), meta='defaultPrim = "part"')
PIXEL = encoded(np.zeros((1, 1, 3)))
STAGE = "project/scenes/stage.usda"


def clips(entry):
    rest = 'string primPath = "/part"\ndouble2[] active = [(0, 0)]'
    return prim("Cube", "x", meta=f"clips = {{\ndictionary default = {{\n{entry}\n{rest}\n}}\n}}")


def variants(**contents):
    """A prim with a set "v", whose first is selected."""
    body = "".join(f'"{name}" {{\n{text}}}\n' for name, text in contents.items())
    meta = f'variants = {{\nstring v = "{next(iter(contents))}"\n}}\nvariantSets = "v"'
    return prim("", "x", f'variantSet "v" = {{\n{body}}}', meta=meta)


WAYS = {
    "sublayer": lambda path: ("", f"subLayers = [@{path}@]"),
    "reference": lambda path: (prim("", "x", meta=f"references = @{path}@"), ""),
    "appended": lambda path: (prim("", "x", meta=f"append references = @{path}@</part>"), ""),
    "payload": lambda path: (prim("", "x", meta=f"prepend payload = @{path}@"), ""),
    "variant": lambda path: (variants(a=prim("", "y", meta=f"payload = @{path}@")), ""),
    "expression": lambda path: (
        prim("", "x", meta='references = @`"${WHERE}"`@'),
        f'expressionVariables = {{\nstring WHERE = "{path}"\n}}',
    ),
    "clip": lambda path: (clips(f"asset[] assetPaths = [@{path}@]"), ""),
    "manifest": lambda path: (
        clips(f"asset[] assetPaths = [@stage.usda@]\nasset manifestAssetPath = @{path}@"), "",
    ),
}  # fmt: skip


def naming(path, way="reference", **options):
    prims, meta = WAYS[way](path)
    return load(CUBE, prims, meta=meta, **{"name": STAGE} | options)


def has_part(scene):
    return any(each.endswith("found") for each in names(scene))


def trap(name):
    """Whoever opens this waits for ever, and the test then fails."""
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    if not hasattr(os, "mkfifo"):
        pytest.skip("it needs POSIX's named pipes")
    os.mkfifo(name)


@pytest.mark.parametrize("way", WAYS)
def test_layers_under_the_folder_above_are_read(way):
    part = write("project/parts/part.usda", PART)
    with files_read() as read:
        scene = naming("../parts/part.usda", way)
    assert part.absolute() in read
    assert has_part(scene) or way in ("clip", "manifest")


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("path", ["../../secret.usda", "{}/secret.usda", "file://{}/secret.usda"])
@pytest.mark.parametrize("is_trap", [False, True] if hasattr(os, "mkfifo") else [False])
def test_nothing_further_is_opened(way, path, is_trap):
    trap("secret.usda") if is_trap else write("secret.usda", PART)
    with files_read() as read, pytest.warns(sunlit.SceneWarning, match="secret.*--project-root"):
        scene = naming(path.format(Path.cwd()), way)
    assert not has_part(scene)
    assert {each.name for each in read} == {"stage.usda"}


@pytest.mark.parametrize(
    "path",
    ["link.usda", "linked/secret.usda", "../.hidden/part.usda", "secret.usda", "../part.txt",
     "../../secret.usdz[secret.usda]", "link.usda:SDF_FORMAT_ARGS:a=b"],
)  # fmt: skip
@needs_posix
def test_links_dot_names_search_paths_and_packages_lead_no_further(path):
    secret = write("secret.usda", PART).absolute()  # The current folder is on USD's search path.
    package("secret.usdz", {"secret.usda": PART})
    write("project/.hidden/part.usda", PART)
    write("project/part.txt", PART)
    write(STAGE, "")
    Path("project/scenes/link.usda").symlink_to(secret)
    Path("project/scenes/linked").symlink_to(secret.parent)
    with pytest.warns(sunlit.SceneWarning, match="left out"):
        assert not has_part(naming(path))


def test_a_layer_gives_no_further_reach():
    write("secret.usda", PART)
    write("secret.png", PIXEL)
    onward = prim("", "part", meta="references = @../secret.usda@")
    write("project/relay.usda", layer(onward, textured("../secret.png")))
    with files_read() as read, pytest.warns(sunlit.SceneWarning, match="secret"):
        naming("../relay.usda", "sublayer")
    assert {each.name for each in read} == {"stage.usda", "relay.usda"}


@needs_posix
def test_usd_cannot_open_a_file_even_if_a_path_was_missed():
    write("part.usda", PART)
    stage = write("stage.usda", layer(prim("", "x", meta="references = @./part.usda@")))
    assert isolated(stage, names_composed_unvetted, stage) == ["/x"]


def test_a_project_with_a_folder_of_assets_shares_its_layers(monkeypatch):
    deep = "kit/assets/cars/van/van.usda"
    write("kit/textures/red.png", PIXEL)
    write("kit/materials/red.usda", layer(textured("../textures/red.png")))
    assert "/square" in names(naming("../../../materials/red.usda", "sublayer", name=deep))
    with pytest.warns(sunlit.SceneWarning, match="red.png"):
        load(textured("../../../textures/red.png"), name=deep)
    monkeypatch.setenv("HOME", str(Path("kit").absolute()))
    with pytest.warns(sunlit.SceneWarning, match="red.usda"):
        naming("../../../materials/red.usda", "sublayer", name=deep)


@pytest.mark.parametrize("start", ["../..", "{}"])
def test_the_user_may_give_a_root(start):
    write("library/part.usda", PART)
    write("library/wood.png", PIXEL)
    start = start.format(Path.cwd())
    assert has_part(naming(f"{start}/library/part.usda", project_root="."))
    load(textured(f"{start}/library/wood.png"), name=STAGE, project_root=".")


@needs_posix
def test_one_udim_tile_out_of_reach_leaves_out_the_set():
    write("project/scenes/t.1001.png", PIXEL)
    Path("project/scenes/t.1002.png").symlink_to(write("secret.png", PIXEL).absolute())
    with pytest.warns(sunlit.SceneWarning, match="UDIM"):
        load(textured("t.<UDIM>.png"), name=STAGE)


def test_a_package_reads_itself_alone():
    write("outside.usda", PART)
    write("outside.png", PIXEL)
    inner = package("inner.usdz", {"a/part.usda": PART}).read_bytes()
    root = layer(prim("", "x", meta="references = @../inner.usdz@"), textured("./maps/Wood.png"))
    members = {"a/root.usda": root, "inner.usdz": inner, "a/maps/wood.png": PIXEL}
    scene = sunlit.load(package("whole.usdz", members))
    assert has_part(scene)
    assert scene.find("/square").material.base_color.source.data == PIXEL
    leaky = layer(prim("", "x", meta="references = @../outside.usda@"), textured("outside.png"))
    with pytest.warns(sunlit.SceneWarning, match="outside.* is not in the package") as caught:
        sunlit.load(package("leaky.usdz", {"root.usda": leaky}))
    assert len(caught) == 2
    assert has_part(naming("../../inner.usdz[a/part.usda]", project_root="."))


def test_sublayers_keep_their_offsets():
    write("a.usda", layer(prim("Cube", "c", "double size.timeSamples = {0: 2, 10: 22}")))
    assert load(meta="subLayers = [@a.usda@ (offset = -4)]").objects[0].to_world[0, 0] == 5


def test_only_the_selected_variants_matter():
    write("bad.usda", "#usda 1.0\ndef {")
    cases = {"good": CUBE, "round": prim("Sphere", "ball")}
    cases |= {each: prim("", "y", meta=f"payload = @{each}.usda@") for each in ("bad", "lost")}
    stage = variants(**cases)
    assert names(load(stage)) == ["/x/own"]
    assert names(load(stage, defines={"v": "round"})) == ["/x/ball"]
    with pytest.raises(sunlit.SceneError, match=r"bad\.usda: the layer is damaged"):
        load(stage, defines={"v": "bad"})
    with pytest.raises(sunlit.SceneError, match="v must be one of bad, good, lost, round"):
        load(stage, defines={"v": "square"})


def test_a_loop_of_layers_is_told_by_their_files():
    write("a.usda", layer(meta="subLayers = [@stage.usda@]"))
    with pytest.warns(sunlit.SceneWarning, match=r"a\.usda"):
        assert names(load(CUBE, meta="subLayers = [@a.usda@]")) == ["/own"]


def test_a_saved_layer_is_read_anew_and_is_on_record():
    part = write("project/scenes/part.usda", PART)
    with tracking() as record:
        naming("part.usda")
    write(part, PART.replace("found", "changed"))
    assert record.changed_files() == [part.absolute()]
    assert "/x/changed" in names(naming("part.usda"))


def test_a_batch_leaves_out_the_layers_of_a_stage():
    files = [write(f"{name}.usda", PART) for name in ("a", "alone")]
    files.append(write("stage.usda", layer(meta="subLayers = [@a.usda@, @lost.usda@]")))
    with warnings.catch_warnings(action="error"):
        assert without_parts(files, {}) == files[1:]
