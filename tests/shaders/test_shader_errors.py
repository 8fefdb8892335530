"""Mistakes are shown at the user's own line, as early as can be."""

import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import sunlit
from support.shaders import module_of

HEAD = """\
import colorsys, math, random
import numpy as np
import sunlit
from sunlit import Point, Vec3
TABLE = 1, 2, 3
WOOD = sunlit.Noise()
def deeper(x):
    return deeper(x)
def lambert(outgoing, incoming):
    return 0.1
"""
TEXTURE_MISTAKES = {
    "return sine(x)": "sine is not defined; did you mean sin?",
    "return math.sine(x)": "there is no math.sine; did you mean sin",
    "return math.gamma(x)": "a shader cannot call gamma",
    "return np.fft.fft(x)": "a shader cannot call fft",
    "return random.random()": "a shader cannot call random",
    "print(x)": "a shader cannot call print",
    "return at.positon": "a Point has no positon; it has position, normal, uv",
    "return at.uv.z": "a Vec2 has no z",
    "return x.r": "a float has no r",
    "return at.facing": "only a material knows how it is seen",
    "return diffuse(x)": "only a material|a texture returns",
    "return at.uv + at.position": "cannot mix a Vec2 and a Vec3",
    "return Vec3(x, x)": "a Vec3 takes 1 or 3 numbers, not 2",
    "return Vec3('red')": "expected a Vec3, not a str",
    "return cross(at.uv, x)": "cross, for a: expected a Vec3, not a Vec2",
    "return mix(x, 1)": "mix: missing a required argument: 't'",
    "return length(x)": "length: a float has no elements",
    "return sin": "cannot be computed with",
    "return sin + 1": "expected a number, not a function; call it",
    "return x(1)": "a float cannot be called",
    "return TABLE[3]": "outside the 3 elements",
    "return TABLE[x]": "expected an int, not a float; use int",
    "return TABLE[:int(x)]": "bounds of a slice",
    "return TABLE + TABLE": "would join tuples",
    "return x & 1": "takes whole numbers",
    "return 1 if at.position else 0": "neither true nor false",
    "return at.position < 1": "vectors have no order",
    "return x == 'a'": "cannot compare a float with a str",
    "return WOOD": "a texture comes into a shader as a parameter",
    "return WOOD(at)": "a texture comes into a shader as a parameter",
    "return sunlit.Checker(x)": "cannot make Checker",
    "return colorsys.hsv_to_rgb(at, 1, 1)": "hsv_to_rgb: expected a number, not a Point",
    "return (lambda: 1)()": "no lambdas",
    "return {'a': x}['a']": "cannot make a dict",
    "return [x for _ in range(int(x))]": "a list needs a fixed length",
    "a, b = at.position": "cannot unpack 3 values into 2 names",
    "at.uv.x = 1": "cannot be changed in place",
    "TABLE[0] += 1": "cannot be changed in place",
    "import os": "import outside the shader",
    "raise ValueError": "this kind of statement",
    "for a in x: pass": "a float has no elements",
    "for a in range(x): pass": "use int",
    "while True: x += 1": "this loop never ends",
    "return y; y = 1": "y is not assigned on every path",
    "return replace(at, where=1)": "a Point has no field where",
    "return np.array([x, x, x, x, x])": "2, 3 or 4 numbers, not 5",
    "return min(x)": "a float has no elements",
    "return 1j * x": "complex",
    "return mod(x, 1)": "mod is not defined; use the operator %",
    "return min((x, 1), (2, 0))": "would pick a whole tuple",
    "return np.max(at.uv, x)": "takes an axis only for a vector",
    "return np.sum(np.array([at.uv, at.uv]), 0)": "takes an axis only for a vector",
    "return np.array([x, x], dtype=int)": "holds floats",
    "return sum((x := x + i) for i in TABLE)": "cannot change a name outside it",
    "return np.array([at.uv, at.uv])[:, 0]": "a slice goes alone",
    "return () @ ()": "nothing to multiply",
    "return len(range(3))": "range goes only in the head of a loop",
    "return WOOD.ranges()": "cannot call the method ranges",
    "return noise()": "noise: missing a required argument",
}
MATERIAL_MISTAKES = {
    "return diffuse(x) * diffuse(x)": "lobes can be added to lobes",
    "return diffuse(x) - 1": "lobes can be added to lobes",
    "return diffuse(1.5)": "albedo must be one or three numbers from 0 to 1",
    "return diffuse(at.uv)": "expected a Vec3, not a Vec2",
    "return sunlit.Principled(colour=x)": "here Principled takes no colour",
    "return sunlit.RoughMetal(distribution='phong')": "must be one of beckmann",
    "return sunlit.Hair()": "cannot use Hair",
    "return diffuse(x).own": "Lobes have no own",
    "return lobe(lambert, lambert)": r"\(value, sample, density\)",
    "return lobe(lambert, power=x)": "none of the lobe's functions takes power",
    "return lobe(x)": "lobe takes functions, not a float",
}


def declare(decorator, body, parameters="at: Point, x: float = 1"):
    function = f"@sunlit.{decorator}\ndef shader({parameters}):\n{textwrap.indent(body, '    ')}\n"
    return module_of(HEAD + function).shader


def mistake(*arguments):
    with pytest.raises(sunlit.ShaderError) as caught:
        declare(*arguments)()
    return caught


@pytest.mark.parametrize(
    ("decorator", "body", "message"),
    [
        *(("texture", *each) for each in TEXTURE_MISTAKES.items()),
        *(("material", *each) for each in MATERIAL_MISTAKES.items()),
    ],
)
def test_a_mistake_is_shown_at_its_line(decorator, body, message):
    caught = mistake(decorator, body)
    caught.match(message)
    error = caught.value
    shown = Path(error.file).read_text().splitlines()[error.line - 1]
    assert shown.strip() == body or "a texture returns" in str(error)
    assert str(error).startswith(f"{error.file}:{error.line}: ")
    assert f"\n{shown}\n" in str(error)
    assert len(caught.traceback) <= 6


@pytest.mark.parametrize(
    ("arguments", "line", "message"),
    [
        (("texture", "return deeper(x)"), 8, "deeper calls itself"),
        (("texture", "if x > 0:\n    return 1"), 12, "not every path returns"),
        (("texture", "if x > 0:\n    y = 1\nreturn y"), 15, "y is not assigned on every path"),
        (("texture", "y = at.uv\nif x:\n    y = at\nreturn y"), 14, "y differs from one path"),
        (("texture", "y = None\nfor i in TABLE: y = i\nreturn y"), 14, "cannot start as None"),
        (("texture", "y = []\ny.append(x)"), 14, "a list in a shader cannot change"),
        (("texture", "pass"), 12, "a texture returns a number or a vector, not None"),
        (("material", "return x"), 12, "a material returns lobes"),
        (("texture", "return 1", "at, x: str"), 12, "x must be annotated as float, int"),
        (("texture", "return 1", "at, x: 'Fraction' = 2"), 12, "x must be a number from 0 to 1"),
        (("texture", "return 1", "at, x='rings'"), 12, "a word needs its choices"),
        (("texture", "return x", "at, x=sunlit.shading.Vec4(1, 1, 1, 0)"), 12, "fourth number"),
        (("texture", "return 1", "at, *rest"), 12, "names of their own"),
        (("material", "return 1", "opacity: float"), 12, "already; choose another name"),
    ],
)
def test_mistakes_in_the_shape_of_a_function(arguments, line, message):
    caught = mistake(*arguments)
    caught.match(message)
    assert caught.value.line == line


def test_a_mistake_is_found_where_the_function_is_defined():
    with pytest.raises(sunlit.ShaderError):
        declare("texture", "return at.nothing")


@pytest.mark.parametrize("gain", [2.5, sunlit.Noise()])
def test_a_parameter_that_is_whole_only_by_its_default_cuts_nothing_down(gain):
    with pytest.raises(sunlit.SceneError, match="annotate it as float"):
        declare("texture", "return gain", "at, gain=1")(gain)


def test_a_helper_may_come_later_and_hide_a_name_of_the_namespace():
    source = """
        import sunlit
        @sunlit.texture
        def early(at):
            return noise(at.uv, 1, 2) + LATER
        def noise(p, a, b):
            return p.x * a + b
        LATER = 1
    """
    assert isinstance(module_of(source).early(), sunlit.Texture)


def test_calls_that_multiply_are_refused_quickly():
    helpers = "".join(f"def f{i + 1}(x): return f{i}(x) + f{i}(x + 1)\n" for i in range(22))
    shader = "@sunlit.texture\ndef huge(at): return f22(at.uv.x)"
    with pytest.raises(sunlit.ShaderError, match="past the limit of 100,000 steps"):
        module_of(f"import sunlit\ndef f0(x): return x * x\n{helpers}{shader}")


def test_a_function_with_no_source_says_so():
    code = "import sunlit\n@sunlit.texture\ndef lost(at): return 1"
    with pytest.raises(sunlit.ShaderError, match="Python kept no source for lost"):
        exec(code, {})


def test_a_script_shows_the_mistake_and_not_the_translator():
    Path("look.py").write_text("import sunlit\n@sunlit.texture\ndef odd(at):\n    return at.up\n")
    told = subprocess.run([sys.executable, "look.py"], capture_output=True, text=True).stderr
    assert "look.py:4: a Point has no up" in told
    assert told.count("File ") == 2
