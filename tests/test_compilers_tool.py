"""How `tools.compilers` judges a run. The drivers themselves are not needed."""

import pytest
from click.testing import CliRunner

from tools.compilers import drivers
from tools.compilers.__main__ import main, read_report

PASSED = "<testcase/>"
CRASHED = "<testcase><failure>DeviceError</failure></testcase>"
REPORTED = "<testcase><failure>Oclgrind reports: a race</failure></testcase>"


@pytest.mark.parametrize(
    ("cases", "should_fail", "summary", "is_good"),
    [
        (PASSED * 2, False, "2 passed", True),
        (PASSED + REPORTED, False, "1 FAILED, 1 passed", False),
        ("", False, "", False),
        (REPORTED, True, "1 caught", True),
        (REPORTED + PASSED + CRASHED, True, "2 MISSED, 1 caught", False),
    ],
)
def test_a_report_is_good_only_if_tests_ran_and_did_as_they_should(
    tmp_path, cases, should_fail, summary, is_good
):
    report = tmp_path / "report.xml"
    report.write_text(f"<testsuite>{cases}</testsuite>")
    assert read_report(report, should_fail) == ("", summary, is_good)


def test_a_missing_driver_fails_the_command_and_is_named(monkeypatch, tmp_path):
    monkeypatch.setattr(drivers, "_OCLGRIND", tmp_path / "absent")
    result = CliRunner().invoke(main, ["oclgrind", "--folder", str(tmp_path)])
    assert result.exit_code == 1
    assert "apt-get install oclgrind" in result.output
