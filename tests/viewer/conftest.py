import pytest

import sunlit
from support.viewing import scene_file


@pytest.fixture
def viewer(in_an_empty_folder):
    with sunlit.view(scene_file(), block=False, browser=False, device="cpu") as running:
        yield running
