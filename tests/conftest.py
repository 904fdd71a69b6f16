from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    """No test reads or writes the user's cache or data."""
    monkeypatch.setenv("KPGEN_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("KPGEN_DATA", raising=False)


@pytest.fixture
def shared(monkeypatch):
    """The folder of benchmarks and reference cases beside the checkout, which may not be redistributed."""
    if not SHARED.is_dir():
        pytest.skip("no shared folder beside the checkout")
    monkeypatch.setenv("KPGEN_DATA", str(SHARED / "data"))
    return SHARED
