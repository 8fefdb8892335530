import pytest

from support.kernels import Native, OpenCl


@pytest.fixture(scope="session", params=[1, 4, 8, 16, "opencl"])
def backend(request):
    """The compiler is tested at every width, whatever this CPU's own is."""
    return OpenCl() if request.param == "opencl" else Native(request.param)
