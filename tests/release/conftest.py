import tarfile
from pathlib import Path

import pytest


@pytest.fixture
def stored(tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).parent / "format1.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return tmp_path
