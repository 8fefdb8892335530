import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from support import drivers
from support.kernels import Native, OpenCl
from support.thorough import THOROUGH

pytest_plugins = ["support.platforms"]

for variable, folder in ("SUNLIT_CACHE", "kernels"), ("POCL_CACHE_DIR", "pocl"):
    os.environ[variable] = str(Path(__file__).parents[1] / ".pytest_cache" / folder)

if os.environ.get("SUNLIT_DATA"):
    os.environ["SUNLIT_DATA"] = str(Path(os.environ["SUNLIT_DATA"]).resolve())

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[*HealthCheck]
)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    if os.environ.get("SUNLIT_ALL_TESTS"):
        return
    for item in items:
        if THOROUGH.search(item.nodeid):
            item.add_marker(pytest.mark.skip(reason="runs with SUNLIT_ALL_TESTS=1"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if drivers.IS_SIMULATED:
        drivers.heed_oclgrind(report)
    return report


@pytest.fixture(scope="session", autouse=True)
def on_the_right_driver(record_testsuite_property):
    if drivers.PLATFORM:
        record_testsuite_property("driver", drivers.driver_version())


@pytest.fixture(scope="session", params=["cpu", "opencl"])
def device(request):
    """The name of each device that renders."""
    return request.param


@pytest.fixture(scope="session")
def backend(device):
    """Runs kernel-language functions on each device."""
    return Native() if device == "cpu" else OpenCl()


@pytest.fixture(scope="session")
def data():
    """The folder of reference scenes and pictures."""
    if not os.environ.get("SUNLIT_DATA"):
        pytest.skip("SUNLIT_DATA names no data folder")
    return Path(os.environ["SUNLIT_DATA"])


@pytest.fixture
def no_children(monkeypatch):
    """Spares each batch the start of a process."""
    from sunlit.jobs.batch import isolation  # Not before the caches are chosen, above.

    monkeypatch.setattr(isolation, "_pulse", isolation._Pulse(), raising=False)
    monkeypatch.setattr(isolation.Children, "call", lambda _, work, *__: isolation._attempt(work))


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
