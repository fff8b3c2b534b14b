"""What this machine offers the process, found without importing PyTorch: cores, memory, bfloat16 and CUDA."""

import ctypes
import logging
import math
import os
import runpy
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

log = logging.getLogger(__name__)

_ISAS_WITHOUT_BFLOAT16 = "SSE41", "AVX", "AVX2", "AVX2_VNNI", "AVX2_VNNI_2", "AVX512_CORE", "AVX512_CORE_VNNI"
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
    """In a container these can be far fewer than the machine has."""
    cores = len(allowed_processors())
    for group in _control_groups("cpu"):
        for files in _QUOTA_FILES:
            with suppress(OSError, ValueError):  # the file is of the other version, or says "max"
                quota, period = map(int, " ".join((group / name).read_text() for name in files).split())
                if quota > 0:
                    cores = min(cores, math.ceil(quota / period))
    return cores


def free_memory() -> int:
    """In bytes, and within a container's limit."""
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


def has_native_bfloat16() -> bool:
    """Whether the CPU multiplies in bfloat16. Where that is emulated, it is slower than float32."""
    if os.environ.get("ONEDNN_MAX_CPU_ISA", "").upper() in _ISAS_WITHOUT_BFLOAT16 or not find_spec("openvino"):
        return False
    from lookonce.openvino_core import CORE

    # OpenVINO also lists BF16 for AVX2 processors that can only convert it. It lists WINOGRAD only with AVX-512.
    return {"BF16", "WINOGRAD"} <= set(CORE.get_property("CPU", "OPTIMIZATION_CAPABILITIES"))


@cache
def cuda_is_installed() -> bool:
    """Whether there are both an NVIDIA driver and a CUDA build of PyTorch. The user is told if only that is missing."""
    try:
        ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    except OSError:
        return False
    if _torch_cuda_version() is None:
        log.warning(
            "Using the CPU, because this PyTorch was built without CUDA. To use the NVIDIA GPU, run "
            "`pip uninstall torch`, then the CUDA command from https://pytorch.org/get-started/locally/"
        )
        return False
    return True


def _torch_cuda_version() -> str | None:
    """`torch.version.cuda`, read from that module alone."""
    torch = find_spec("torch")
    return runpy.run_path(str(Path(torch.origin).with_name("version.py")))["cuda"] if torch and torch.origin else None
