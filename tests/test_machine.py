from pathlib import Path

import pytest

from lookonce import machine
from tests.samples import write

GB = 1 << 30


@pytest.fixture
def container(monkeypatch):
    def arrange(membership, files):
        monkeypatch.setattr(machine, "_MEMBERSHIP", write("membership", membership))
        monkeypatch.setattr(machine, "_CGROUPS", Path("groups"))
        monkeypatch.setattr(machine, "allowed_processors", lambda: set(range(64)))
        for name, text in files.items():
            write(f"groups/{name}", f"{text}\n")

    return arrange


@pytest.mark.parametrize(
    ("membership", "files", "cores"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, 2),
        ("0::/", {"cpu.max": "max 100000"}, 64),
        ("0::/jobs/one", {"jobs/cpu.max": "300000 100000", "jobs/one/cpu.max": "max 100000"}, 3),
        ("4:cpu,cpuacct:/docker/abc", {"cpu/cpu.cfs_quota_us": 50000, "cpu/cpu.cfs_period_us": 100000}, 1),
        ("4:cpu,cpuacct:/", {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100000}, 64),
    ],
)
def test_a_cpu_quota_limits_the_cores(container, membership, files, cores):
    container(membership, files)
    assert machine.usable_cores() == cores


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/job", {"job/memory.max": GB, "job/memory.current": GB, "job/memory.stat": "anon 1\ninactive_file 1000"}),
        (
            "5:memory:/docker/abc\n0::/",
            {
                "memory/memory.limit_in_bytes": GB,
                "memory/memory.usage_in_bytes": GB - 400,
                "memory/memory.stat": "total_inactive_file 600",
            },
        ),
    ],
)
def test_a_memory_limit_counts_what_is_used_but_not_the_file_cache(container, membership, files):
    container(membership, files)
    assert machine.free_memory() == 1000
