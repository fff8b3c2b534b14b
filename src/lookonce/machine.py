"""The cores and memory that this process may use. In a container they can be far less than the machine has."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_MEMBERSHIP, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# The files of a memory limit and its use, and the entry of memory.stat that can be reclaimed: cgroup v2, then v1.
_MEMORY_FILES = (
    ("memory.max", "memory.current", "inactive_file"),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
)
_QUOTA_FILES = ("cpu.max",), ("cpu.cfs_quota_us", "cpu.cfs_period_us")


def allowed_processors() -> set[int]:
    """The numbers of the logical processors that this process may run on."""
    return os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else set(range(os.cpu_count() or 1))


def usable_cores() -> int:
    cores = len(allowed_processors())
    for group in _control_groups("cpu"):
        for files in _QUOTA_FILES:
            with suppress(OSError, ValueError):  # the file is of the other version, or says "max"
                quota, period = map(int, " ".join((group / name).read_text() for name in files).split())
                if quota > 0:
                    cores = min(cores, math.ceil(quota / period))
    return cores


def free_memory() -> int:
    """In bytes."""
    import psutil

    free = psutil.virtual_memory().available
    for group in _control_groups("memory"):
        for limit, usage, reclaimable in _MEMORY_FILES:
            with suppress(OSError, ValueError):
                unused = int((group / limit).read_text()) - int((group / usage).read_text())
                statistics = dict(line.split() for line in (group / "memory.stat").read_text().splitlines())
                free = min(free, unused + int(statistics.get(reclaimable, 0)))
    return free


def _control_groups(controller: str) -> Iterator[Path]:
    """The folders of this process's Linux control group and of those above it, any of which can set a limit."""
    for line in _MEMBERSHIP.read_text().splitlines() if _MEMBERSHIP.exists() else ():
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):  # cgroup v2 lists no controllers
            root, group = _CGROUPS / controller if controllers else _CGROUPS, Path(name.lstrip("/"))
            yield from (root / folder for folder in (group, *group.parents))
