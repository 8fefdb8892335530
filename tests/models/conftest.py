import pytest

import sunlit
from models.gltf_files import Gltf


@pytest.fixture
def gltf(tmp_path):
    return Gltf(tmp_path)


@pytest.fixture
def write(tmp_path):
    """Writes text or bytes under the test's folder."""

    def write(name, content):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def load(write):
    return lambda name, content: sunlit.load(write(name, content))
