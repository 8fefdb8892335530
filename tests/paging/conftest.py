import pytest

from sunlit.images import tiled_copies


@pytest.fixture(autouse=True)
def copies(tmp_path, monkeypatch):
    """Each test has an empty folder of tiled copies, but shares the compiled kernels."""
    folder = tmp_path / "copies"
    monkeypatch.setattr(tiled_copies, "folder", lambda: folder)
    return folder
