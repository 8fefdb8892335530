import pytest

from sunlit.compiler.llvm import definitions, modules
from support.kernels import Native, OpenCl


@pytest.fixture(scope="session", params=[1, 4, 8, 16, "opencl"])
def backend(request):
    """The compiler is tested at every width, whatever this CPU's own is."""
    return OpenCl() if request.param == "opencl" else Native(request.param)


@pytest.fixture
def small_stages(monkeypatch):
    """Even the shortest is compiled apart."""
    monkeypatch.setattr(definitions, "_LINES_FOR_A_CALL", 0)
    monkeypatch.setattr(definitions, "_LINES_FOR_A_WORD", 0)
    monkeypatch.setattr(modules, "_printed", {})
