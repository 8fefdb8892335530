"""A plugin that skips what a platform cannot run. On Linux x86-64 it skips nothing."""

import functools
import os
import platform
import re
import sys

import pytest

needs_posix = pytest.mark.skipif(
    os.name != "posix", reason="it needs POSIX's signals, links or named pipes"
)

_NO_WHEEL = re.compile(r"needs \w+, which has no wheel for Linux on arm64")
_NO_DRIVER = re.compile(r"no OpenCL platform was found")


def has_every_wheel():
    return sys.platform == "linux" and platform.machine() == "x86_64"


@functools.cache
def _lacks_opencl():
    from sunlit.devices.opencl_runtime import find_devices

    return not find_devices()


def pytest_runtest_setup(item):
    if not has_every_wheel() and "opencl" in item.name.lower() and _lacks_opencl():
        pytest.skip("no OpenCL driver is installed, and PoCL has no wheel for this platform")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """A test that ran into Sunlit's own word for what is missing is skipped with that word."""
    report = yield
    if report.failed and call.excinfo and not has_every_wheel():
        said = f"{call.excinfo.value}\n{call.excinfo.value.__context__}\n{report.capstderr}"
        lack = _NO_WHEEL.search(said) or (_lacks_opencl() and _NO_DRIVER.search(said))
        if lack:
            report.outcome = "skipped"
            report.longrepr = str(item.path), item.location[1] + 1, f"Skipped: {lack[0]}"
    return report
