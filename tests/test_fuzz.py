from collections import Counter

import pytest

pytest.importorskip("resource", reason="the fuzzer measures time and memory as POSIX does")

from benchmarks import fuzz


@pytest.mark.parametrize("target", fuzz.TARGETS)
def test_damaged_files_give_only_our_errors(target, tmp_path):
    outcomes = Counter(fuzz.fuzz(target, tmp_path, range(400)))
    assert outcomes.keys() == {"read", "refused"}


def test_the_fuzzer_notices_another_error(tmp_path, monkeypatch):
    monkeypatch.setattr(fuzz, "read_cfg", lambda path: {}["key"])
    assert "KeyError" in next(fuzz.fuzz("cfg", tmp_path, range(1)))
