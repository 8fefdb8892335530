import pytest
from support.kernels import Native


@pytest.fixture(scope="session", params=[4, 8, 16])
def backend(request):
    """The compiler is tested at every width, whatever this CPU's own is."""
    return Native(request.param)
