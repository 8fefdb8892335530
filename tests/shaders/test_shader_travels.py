"""Shaders in notebooks, in checkpoints, and in other processes."""

import copy
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import sunlit
from sunlit.rendering.checkpoints.content import Digests
from support.cluster import LoopbackCluster
from support.shaders import module_of

LOOKS = """
    from typing import Literal
    import numpy as np
    import sunlit
    GAIN = 0.5
    TABLE = np.linspace(0.2, 0.9, 32)

    def times(factor):
        def apply(x):
            return factor * x
        return apply

    first, second, third = times(1), times(0.5), times(1)

    def band(x, count=4):
        return TABLE[int(fract(x * count) * 32)]

    @sunlit.texture
    def bands(at, shift: float = 0.0):
        return GAIN * third(second(first(band(at.uv.x + shift))))

    def lambert(outgoing, incoming, color):
        return color / pi

    @sunlit.material
    def cloth(at, color: sunlit.Vec3, side: Literal["a", "b"] = "a"):
        low, high = sorted_pair(at.uv.x, at.uv.y)
        return lobe(lambert, color=color * (1 + low - high)) if side == "a" else mirror()

    def sorted_pair(a, b):
        return (a, b) if a < b else (b, a)

    def scene():
        ball = sunlit.Sphere(material=cloth(bands()))
        return sunlit.Scene(ball, environment=sunlit.Environment(1), integrator="path_mis")
"""
SIZE = {"width": 16, "spp": 4}


def identity(looks):
    return Digests({}).of(looks.cloth(looks.bands()))


@pytest.mark.parametrize(
    ("old", "new", "is_same"),
    [
        ("    GAIN = 0.5", "\n\n    # Moved down.\n    GAIN = 0.5  # Dim", True),
        ("return factor * x", '"""Documented."""\n            return (factor  *  x)', True),
        ("GAIN = 0.5", "UNUSED = GAIN = 0.5", True),
        ("GAIN = 0.5", "GAIN = 0.6", False),
        ("0.9, 32", "0.8, 32", False),
        ("count=4", "count=5", False),
        ("factor * x", "factor + x", False),
        ("times(0.5), times(1)", "times(0.5), times(0.5)", False),
        ("shift: float = 0.0", "shift: float = 0.1", False),
        ("color / pi", "color / 4", False),
        ("GAIN * third", "GAIN / third", False),
    ],
)
def test_only_an_edit_that_changes_the_meaning_makes_another_scene(old, new, is_same):
    assert old in LOOKS
    assert (identity(module_of(LOOKS)) == identity(module_of(LOOKS.replace(old, new)))) == is_same


def test_a_checkpoint_resumes_until_a_global_changes():
    expected = sunlit.render(module_of(LOOKS).scene(), **SIZE).rgb
    sunlit.render(module_of(LOOKS).scene(), width=16, spp=2, checkpoint="a.npz")
    moved = module_of("\n    # A comment." + LOOKS)
    resumed = sunlit.render(moved.scene(), **SIZE, checkpoint="a.npz")
    np.testing.assert_allclose(resumed.rgb, expected, rtol=1e-5)
    scene = moved.scene()
    moved.TABLE[:] = 0.1
    with pytest.raises(sunlit.SceneError, match="materials and textures differ"):
        sunlit.render(scene, width=16, spp=8, checkpoint="a.npz")


def test_a_shader_keeps_the_source_that_it_was_defined_with():
    looks = module_of(LOOKS, "edited")
    before = identity(module_of(LOOKS))
    Path("edited.py").write_text("raise SystemExit")
    assert identity(looks) == before


def test_the_files_of_a_scene_include_those_of_helpers(monkeypatch):
    monkeypatch.setitem(sys.modules, "tools_", module_of("def half(x): return x / 2", "tools_"))
    monkeypatch.setitem(sys.modules, "knobs_", module_of("GAIN = 2", "knobs_"))
    source = """
        import math, knobs_, sunlit
        from tools_ import half
        @sunlit.texture
        def dim(at): return half(math.sin(at.uv.x)) * knobs_.GAIN
    """
    light = sunlit.AreaLight(sunlit.Mix(0, sunlit.Voronoi(), module_of(source, "main_").dim()))
    found = sunlit.shaders.source_files(sunlit.Scene(sunlit.Sphere(light=light)))
    assert sorted(found) == [Path(f"{x}_.py").absolute() for x in ("knobs", "main", "tools")]


def test_a_copy_is_of_the_same_kind():
    cloth = module_of(LOOKS).cloth(0.5, name="felt")
    assert copy.deepcopy(cloth) == pickle.loads(pickle.dumps(cloth)) == cloth


def test_a_pickled_scene_renders_where_its_module_is_not():
    """As for the child processes of a batch."""
    scene = module_of(LOOKS, "gone").scene()
    Path("scene.pickle").write_bytes(pickle.dumps(scene))
    Path("gone.py").unlink()
    load = "pickle.load(open('scene.pickle', 'rb'))"
    code = f"import numpy, pickle, sunlit; numpy.save('far', sunlit.render({load}, **{SIZE}).rgb)"
    subprocess.run([sys.executable, "-c", code], check=True)
    np.testing.assert_array_equal(np.load("far.npy"), sunlit.render(scene, **SIZE).rgb)


def test_shaders_from_a_script_reach_the_workers_of_a_cluster(tmp_path):
    (tmp_path / "far").mkdir()
    expected = sunlit.render(module_of(LOOKS, "script").scene(), **SIZE).rgb
    with LoopbackCluster(tmp_path / "far") as cluster, Path("script.py").open("a") as script:
        cluster.add_worker()
        render = f"sunlit.render(scene(), cluster={cluster.address!r}, **{SIZE})"
        script.write(f"np.save('found', {render}.rgb)\nTABLE = TABLE[:20]\n{render}\n")
        script.flush()
        told = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True).stderr
    np.testing.assert_allclose(np.load("found.npy"), expected, rtol=1e-5)
    assert "script.py:15: this index is outside the 20 elements" in told


NOTEBOOK = r'''
from IPython.core.interactiveshell import InteractiveShell
run = InteractiveShell.instance(colors="nocolor").run_cell
run("import sunlit\n%config InteractiveShell.cache_size = 0")
run("def shade(x):\n    return 0.25")
run("""%env UNUSED=1
@sunlit.texture
def flat(at: sunlit.Point, gain: float = 1):
    return gain * shade(at.uv.x)
def show(texture):
    scene = sunlit.Scene(sunlit.Sphere(material=sunlit.Unlit(texture)), integrator="path_mis")
    print("shade", sunlit.render(scene, width=9, height=9, spp=1).rgb[4, 4, 0])
""")
run("kept = flat(); show(kept)")
run("def shade(x):\n    return 0.5")
run("show(kept)")
run("@sunlit.texture\ndef flat(at):\n    return 0.75\nshow(flat())")
run("@sunlit.texture\ndef flat(at):\n    return at.up")
'''


def test_cells_of_a_notebook_can_be_redefined():
    environment = os.environ | {"IPYTHONDIR": str(Path("ipython").absolute())}
    command = [sys.executable, "-c", NOTEBOOK]
    told = subprocess.run(command, capture_output=True, text=True, env=environment).stdout
    shades = [float(line.split()[1]) for line in told.splitlines() if line.startswith("shade")]
    assert shades == [0.25, 0.5, 0.75]
    assert ":3: a Point has no up" in told
    assert "Traceback" not in told
