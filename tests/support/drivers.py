"""What the tests need to know when `tools.compilers` runs them on a driver of its choice."""

import os
import re

import pytest

from sunlit.devices import open_device

PLATFORM = os.environ.get("SUNLIT_TEST_PLATFORM")
IS_SIMULATED = PLATFORM == "Oclgrind"

_FINDING = re.compile(r"^\t(Kernel:|First entity:|Function:)|OCLGRIND FATAL|Oclgrind", re.MULTILINE)


def driver_version():
    """Of the device that the tests will get, which must be of the platform that was asked for."""
    device = open_device("opencl", None).runtime.device
    if device.platform.name != PLATFORM:
        pytest.exit(f"the first OpenCL platform is {device.platform.name}, not {PLATFORM}", 4)
    return device.driver_version


def heed_oclgrind(report):
    """It only prints what it finds, and lets the kernel run on."""
    if report.when == "call" and _FINDING.search(report.capstderr):
        report.outcome = "failed"
        report.longrepr = f"Oclgrind reports:\n{report.capstderr[:3000]}"
        report.sections = []
