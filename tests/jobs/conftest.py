import pytest

from support.cluster import LoopbackCluster


@pytest.fixture
def cluster(tmp_path_factory):
    with LoopbackCluster(tmp_path_factory.mktemp("cluster")) as started:
        yield started
