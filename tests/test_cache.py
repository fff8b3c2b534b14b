import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from lookonce import cache as caching
from lookonce.cache import DiskCache, code_digest
from lookonce.inference.graphs import _BUILDERS
from tests.samples import write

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


def test_the_digest_follows_the_code_and_not_its_comments(monkeypatch):
    def digest(code):
        write("package/models/a.py", code)
        return code_digest.__wrapped__("models/*.py")

    monkeypatch.setattr(caching, "_PACKAGE", Path("package"))
    code = "def f(x):\n    return x + g('# one')\n"
    first = digest(code)
    assert digest('"""Module."""\n\n# Note.\ndef f( x ):\n    """Adds."""\n    return x + g("# one")  # why\n') == first
    assert len({first, digest(code.replace("+", "-")), digest(code.replace("one", "two")), digest(code + "f(1)")}) == 4
    monkeypatch.setattr(caching, "ast", None)  # files that were seen before are not parsed again
    assert digest(code) == first


@pytest.mark.parametrize("pattern", _BUILDERS)
def test_the_code_that_builds_a_graph_is_where_its_key_looks(pattern):
    assert list(caching._PACKAGE.glob(pattern))
