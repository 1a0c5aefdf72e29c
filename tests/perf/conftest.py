import pytest
from support.perfdata import build


@pytest.fixture(autouse=True)
def own_places(tmp_path, monkeypatch):
    """Nothing of the user's is read, and perf writes its cache here."""
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("PERF_BUILDID_DIR", "LNT_BINARY_CACHE_ROOT", "CMAKE_OBJDUMP", "DEBUGINFOD_URLS"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def work(tmp_path_factory):
    return build("-g", name=tmp_path_factory.mktemp("programs") / "work")
