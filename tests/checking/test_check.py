"""`sunlit.check` on materials that are right, and on ones with a planted mistake."""

import math
import subprocess
import sys
from pathlib import Path
from typing import Literal

import numpy as np
import pytest
from scipy import stats

import sunlit
from sunlit import Blend, Checker, Diffuse, Noise, Point, SceneError, ShaderError, Vec3, check
from sunlit.checking import chi_square
from sunlit.checking.directions import direction
from sunlit.checking.findings import Verdict
from sunlit.images.reading import read_pixels
from sunlit.shading import diffuse, dot, glossy, layer, lobe, mirror, mix, normalize, reflect
from support.lobes import KINDS

Mistake = Literal[
    "none", "gain", "no pi", "cosine", "lopsided", "constant", "jacobian", "sampler", "half", "nan",
    "negative", "nan sample",
]  # fmt: skip


def blinn_value(outgoing, incoming, exponent, mistake):
    half = normalize(outgoing + incoming)
    value = 0.8 * (exponent + 2) / (8 * math.pi) * half.z**exponent / max(outgoing.z, incoming.z)
    value /= dot(outgoing, half)
    if mistake == "gain":
        return 2 * value
    if mistake == "no pi":
        return 4 * value
    if mistake == "cosine":
        return value * incoming.z
    if mistake == "lopsided":
        return value * (1 - 0.5 * (1 - outgoing.z) ** 2)
    if mistake == "nan":
        return value * math.sqrt(incoming.z - 0.1)
    return value - 0.01 if mistake == "negative" else value


def blinn_sample(outgoing, u, exponent, mistake):
    z = u.x ** (1 / ((0.8 if mistake == "sampler" else 1) * exponent + 1))
    angle = (math.pi if mistake == "half" else math.tau) * u.y
    radius = math.sqrt((0.99 if mistake == "nan sample" else 1) - z * z)
    return reflect(outgoing, Vec3(radius * math.cos(angle), radius * math.sin(angle), z))


def blinn_density(outgoing, incoming, exponent, mistake):
    half = normalize(outgoing + incoming)
    density = (exponent + 1) / math.tau * half.z**exponent
    if mistake == "half":
        density *= 2 if half.y > 0 else 0
    density /= 4 if mistake == "jacobian" else 4 * dot(outgoing, half)
    return 1.05 * density if mistake == "constant" else density


@sunlit.material
def blinn(mistake: Mistake = "none", exponent: float = 30.0):
    return lobe(blinn_value, blinn_sample, blinn_density, exponent=exponent, mistake=mistake)


@sunlit.material
def varnished(mistake: Mistake = "none"):
    own = lobe(blinn_value, blinn_sample, blinn_density, exponent=30.0, mistake=mistake)
    return layer(0.3 * glossy(0.1, 0.4), own)


@sunlit.material
def alloy():
    """Its halves compete for one lobe, by chances that follow the view."""
    red = sunlit.RoughMetal(0.3, 0.1, 9.0, color=(1.0, 0.0, 0.0))
    return mix(red, sunlit.RoughPlastic((0.0, 0.0, 0.5), 0.5), 0.5)


@sunlit.material
def rim_lit(at: Point, color: Vec3 = 0.9):
    return diffuse(color) + mirror((1 - dot(at.view, at.normal)) ** 3)


@sunlit.material
def endless(count: int = 1):
    while count > 0:
        count += 0
    return diffuse(0.5)


def quietly(material):
    return check(material, quiet=True)


EXTREMES = [
    *(sunlit.Kiss(1, 1, 0, -1, clearcoat=1), sunlit.Phong(1, 0, 1, 1e6), Diffuse(0)),
    *(sunlit.RoughGlass(0.02), sunlit.RoughGlass(1, 10, anisotropy=1)),
    sunlit.CoatedMetal(1, 0, 0, anisotropy=-1, coat_ior=4),
    sunlit.Principled(1, transmission=0.5, subsurface=1, clearcoat=1, sheen_color=1),
]


def test_no_built_in_material_is_reported():
    """As one blend, they share a kernel. Each half is checked by itself."""
    kinds = (kind for kind in KINDS if kind.__module__.startswith("sunlit.") and kind is not Blend)
    material = Diffuse()
    for each in *(kind() for kind in kinds), *EXTREMES:
        material = Blend(each, material)
    assert (report := quietly(material)), report


def test_a_built_in_that_is_not_reciprocal_says_so_and_why():
    report = quietly(sunlit.Principled(Noise(), roughness=Checker(0, 0.5), normal_map=Noise()))
    assert report
    assert report.findings["reciprocity"].verdict is Verdict.NOTED
    assert "not reciprocal, by design" in str(report)
    assert "base_color=" in str(report)


def test_a_smooth_material_has_only_its_energy_and_its_values_to_test():
    report = quietly(sunlit.Glass())
    verdicts = [each.verdict.name for each in report.findings.values()]
    assert verdicts == ["PASSED", "PASSED", "SKIPPED", "SKIPPED", "SKIPPED"]


@pytest.mark.parametrize("material", [blinn(), blinn(exponent=0), blinn(exponent=2e4), alloy()])
def test_a_right_material_of_one_s_own_passes(material):
    report = quietly(material)
    assert {each.verdict for each in report.findings.values()} == {Verdict.PASSED}, report


@pytest.mark.parametrize(
    ("mistake", "test", "words"),
    [
        ("gain", "energy", "lacks a normalising factor"),
        ("no pi", "energy", "1/π"),
        ("cosine", "reciprocity", "includes the light's cosine"),
        ("lopsided", "reciprocity", "follows only the view"),
        ("constant", "sampling", "1.05 times too high"),
        ("jacobian", "sampling", "Jacobian"),
        ("sampler", "sampling", "the sampler draws from another"),
        ("half", "sampling", "a value but no density"),
        ("nan", "values", "value is NaN"),
        ("negative", "values", "value is negative"),
        ("nan sample", "values", "samples are NaN"),
    ],
)
def test_a_mistake_fails_its_own_test_alone_and_is_named(mistake, test, words):
    report = quietly(blinn(mistake))
    assert not report
    assert report.failures == [test]
    assert words in " ".join(str(report).split())


def test_a_layer_is_noted_and_excuses_no_lobe_under_it():
    assert quietly(varnished()).findings["reciprocity"].verdict is Verdict.NOTED
    assert quietly(varnished("lopsided")).failures == ["reciprocity"]


def test_the_report_says_where():
    report = quietly(Blend(Diffuse(), Diffuse(back=rim_lit(Checker(0.1, 0.9)))))
    assert report.failures == ["energy"]
    finding = report.findings["energy"]
    assert finding.where.startswith("seen at 89.5° from the normal, in second.back where color=0.9")
    assert "only at slanted views" in finding.cause


def test_the_plots_are_saved_and_shown_in_a_notebook():
    for mistake in "gain", "cosine", "sampler", "nan", "nan sample":
        report = quietly(blinn(mistake, name="<b>$x_$"))
        report.save("check.png")
        assert read_pixels(Path("check.png")).std() > 10
    page = report._repr_html_()
    assert "data:image/png;base64," in page
    assert "<b>" not in page
    assert "<img" not in quietly(blinn())._repr_html_()


def test_a_script_is_told_and_given_the_plots(capsys, monkeypatch, tmp_path):
    monkeypatch.delattr(sys, "ps1", raising=False)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    report = check(blinn("gain"))
    text, file = capsys.readouterr().err.split("\nPlots: ")
    assert text == str(report)
    assert Path(file.strip()).exists()


def test_checking_needs_neither_matplotlib_nor_scipy():
    code = """import sys
sys.modules.update(matplotlib=None, scipy=None)
import sunlit
report = sunlit.check(sunlit.Diffuse())
assert report
report.save("check.png")"""
    error = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    assert "Diffuse passes" in error
    assert "pip install 'sunlit[plots]'" in error


def test_a_kind_of_material_is_tested_with_its_defaults():
    assert repr(check(sunlit.Diffuse, quiet=True)) == repr(check(sunlit.Diffuse(), quiet=True))


def test_what_is_no_material_is_refused_and_an_endless_one_is_stopped():
    with pytest.raises(SceneError, match="must be a material"):
        check(Noise())
    with pytest.raises(ShaderError, match="while count > 0"):
        check(endless())


@pytest.mark.parametrize("freedom", [1, 2, 7, 480, 2001])
def test_the_tail_of_chi_square(freedom):
    for chance in 0.9, 0.1, 1e-8:
        found = chi_square.chi_square_tail(stats.chi2.isf(chance, freedom), freedom)
        assert found == pytest.approx(chance, rel=1e-6)


@pytest.mark.parametrize("sharpness", [2, 1e5])
def test_the_chances_of_true_samples_are_even_and_a_small_error_is_found(sharpness):
    def chance(seed, claimed):
        u, turn = np.random.default_rng(seed).random((2, 30_000))
        drawn = direction(u ** (1 / sharpness), 2 * np.pi * turn)

        def density(at):
            return claimed / (2 * np.pi) * at[:, 2].clip(0) ** (claimed - 1)

        return chi_square.fit(drawn, len(u), density).chance()

    assert stats.kstest([chance(seed, sharpness) for seed in range(30)], "uniform").pvalue > 0.01
    assert chance(0, 1.1 * sharpness) < 1e-6


@pytest.mark.parametrize("roughness", [0, 0.1])
def test_uber_gains_no_energy_at_the_edge_of_total_reflection(roughness):
    assert sunlit.check(sunlit.Uber(1, 1, roughness=roughness, ior=2 / 3))
