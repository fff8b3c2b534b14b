import os
import shutil
from types import SimpleNamespace

import pytest

from lookonce.cache import DiskCache

BLOB = memoryview(bytes(96))


@pytest.fixture(autouse=True)
def empty_cache(monkeypatch):
    monkeypatch.setenv("LOOKONCE_CACHE", "cache")


def test_the_least_recently_used_go_first():
    cache = DiskCache("a", 400)
    for age, key in enumerate("abcd"):
        assert cache.store(key, BLOB)
        os.utime(cache.folder / key, (age, age))
    assert cache.fetch("a") == BLOB
    assert cache.store("e", BLOB)
    assert sorted(entry.name for entry in cache.folder.iterdir()) == ["a", "d", "e"]


def test_a_nearly_full_disk_is_left_alone(monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1 << 30))
    cache = DiskCache("a", 400)
    assert not cache.store("a", BLOB)
    assert cache.fetch("a") is None
