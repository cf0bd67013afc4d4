import pytest
from made_study import small_study, study_sources


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    return study_sources(tmp_path_factory.mktemp("study"))


@pytest.fixture
def study(sources, tmp_path):
    return small_study(sources, tmp_path / "my.study")
