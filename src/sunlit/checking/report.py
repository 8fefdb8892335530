"""Checking a material, and what comes of it."""

import base64
import html
import importlib.util
import io
import os
import sys
import tempfile
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from sunlit.checking.findings import Finding, Verdict
from sunlit.checking.specimens import specimens_of
from sunlit.checking.trials import examine
from sunlit.files.atomic import replacing
from sunlit.scene import checks
from sunlit.scene.materials import Material

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TESTS = "values", "energy", "reciprocity", "sampling", "weights"

_MARKS = {
    Verdict.PASSED: "ok",
    Verdict.SKIPPED: "skipped",
    Verdict.NOTED: "noted",
    Verdict.FAILED: "FAILED",
}
_NO_PLOTS = "plots need matplotlib: pip install 'sunlit[plots]'"
_WIDTH = 96

_material = checks.instance_of(Material, "a material, such as Diffuse() or my_material()")


def check(material: Material | type[Material], *, quiet: bool = False) -> "Report":
    """Test a material's energy, reciprocity and sampling. The report is true if all pass.

    A notebook or a prompt shows the report by itself. In a script it is printed to standard error,
    with the name of a temporary file that plots what fails, unless `quiet` is set. A kind of
    material is tested with its defaults.
    """
    if isinstance(material, type) and issubclass(material, Material):
        material = material()
    specimens = specimens_of(_material("material", material))
    findings = [finding for each in specimens for finding in examine(each)]
    worst = {test: _worst(test, findings) for test in TESTS}
    report = Report(material.name or type(material).__name__, worst)
    if not (quiet or hasattr(sys, "ps1")):
        _announce(report)
    return report


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """What `check` has found. It is true if nothing failed.

    `findings` has the worst finding of each test, by the test's name.
    """

    name: str
    findings: dict[str, Finding]

    @property
    def failures(self) -> list[str]:
        """The names of the tests that failed."""
        return [test for test, each in self.findings.items() if each.verdict is Verdict.FAILED]

    def figure(self) -> "Figure":
        """Plots of what failed or, if nothing did, of what passed."""
        if not _can_plot():
            raise ImportError(_NO_PLOTS)
        from sunlit.checking.plots import plot

        shown = [self.findings[test] for test in self.failures or self.findings]
        return plot(self._headline(), [each for each in shown if each.evidence is not None])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the plots, in the format of the extension: PNG, SVG, PDF or JPEG."""
        figure = self.figure()
        with replacing(Path(path)) as draft, draft.open("wb") as file:
            figure.savefig(file, format=draft.suffix[1:] or "png")

    def __bool__(self) -> bool:
        return not self.failures

    def __repr__(self) -> str:
        return "\n".join([self._headline(), *map(_paragraph, self.findings.values())])

    def _repr_html_(self) -> str:
        text = f"<pre>{html.escape(repr(self))}</pre>"
        if self:
            return text
        if not _can_plot():
            return f"{text}<p>The {_NO_PLOTS}</p>"
        self.figure().savefig(picture := io.BytesIO(), format="png")
        data = base64.b64encode(picture.getvalue()).decode()
        return f'{text}<img alt="Plots of what failed" src="data:image/png;base64,{data}">'

    def _headline(self) -> str:
        return f"{self.name} passes" if self else f"{self.name} fails: {', '.join(self.failures)}"


def _worst(test: str, findings: list[Finding]) -> Finding:
    """A test that had nothing to work on in one place may still have passed in another."""
    own = [each for each in findings if each.test == test]
    tried = [each for each in own if each.verdict is not Verdict.SKIPPED] or own
    if not tried:
        return Finding(test, Verdict.SKIPPED, "the values must be valid first")
    return max(tried, key=lambda each: (each.verdict, each.severity))


def _paragraph(finding: Finding) -> str:
    lines = [finding.summary]
    if finding.verdict >= Verdict.NOTED:
        reason = "Likely cause" if finding.verdict is Verdict.FAILED else "Why"
        lines += [f"Worst when {finding.where}", f"{reason}: {finding.cause}"]
    head = f"  {_MARKS[finding.verdict]:8}{finding.test:13}"
    sentences = (f"{each[0].upper()}{each[1:]}." for each in lines)
    wrapped = [line for each in sentences for line in textwrap.wrap(each, _WIDTH - len(head))]
    return head + ("\n" + " " * len(head)).join(wrapped)


def _announce(report: Report) -> None:
    print(report, file=sys.stderr)
    if report:
        return
    if not _can_plot():
        print(f"The {_NO_PLOTS}", file=sys.stderr)
        return
    file = Path(tempfile.mkdtemp(prefix="sunlit-")) / "check.png"
    report.save(file)
    print(f"Plots: {file}", file=sys.stderr)


def _can_plot() -> bool:
    return importlib.util.find_spec("matplotlib") is not None
