"""What this machine can run, found out without importing PyTorch, which takes longer than a whole prediction."""

import ctypes
import logging
import os
import runpy
from functools import cache
from importlib.util import find_spec
from pathlib import Path

log = logging.getLogger(__name__)

_ISAS_WITHOUT_BFLOAT16 = "SSE41", "AVX", "AVX2", "AVX2_VNNI", "AVX2_VNNI_2", "AVX512_CORE", "AVX512_CORE_VNNI"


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
