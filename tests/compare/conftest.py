import pytest
from support.releases import Release


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("NO_COLOR", raising=False)


@pytest.fixture(scope="session")
def old(tmp_path_factory):
    return Release(1, tmp_path_factory.mktemp("old"))


@pytest.fixture(scope="session")
def new(tmp_path_factory):
    return Release(2, tmp_path_factory.mktemp("new"))
