"""What the tests need to know when `tools.compilers` runs them on a driver of its choice."""

import os
import re

import pytest

from sunlit.devices import open_device

PLATFORM = os.environ.get("SUNLIT_TEST_PLATFORM")
IS_SIMULATED = PLATFORM == "Oclgrind"

_FINDING = re.compile(r"^\t(Kernel:|First entity:|Function:)|OCLGRIND FATAL|Oclgrind", re.MULTILINE)
# Lanes that miss a page mark its entry, and entry 0, while others read those. Either value serves.
_MARKING_PAGES = re.compile(
    r"data race(?:.*?At line[^\n]*\n\s+[^\n]*pages_v\d+->table_){2}", re.DOTALL
)


def driver_version():
    """Of the device that the tests will get, which must be of the platform that was asked for."""
    device = open_device("opencl", None).runtime.device
    if device.platform.name != PLATFORM:
        pytest.exit(f"the first OpenCL platform is {device.platform.name}, not {PLATFORM}", 4)
    return device.driver_version


def heed_oclgrind(report):
    """It only prints what it finds, and lets the kernel run on."""
    messages = re.split(r"\n(?=\S)", report.capstderr)  # The further lines of each are indented.
    findings = [x for x in messages if _FINDING.search(x) and not _MARKING_PAGES.search(x)]
    if report.when == "call" and findings:
        report.outcome = "failed"
        report.longrepr = "\n".join(["Oclgrind reports:", *findings[:5]])
        report.sections = []
