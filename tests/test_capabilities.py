import ctypes
from types import SimpleNamespace

import pytest
import torch

import lookonce
from lookonce import machine, openvino_core
from lookonce.models.hardware import choose_hardware
from tests.samples import LAYERS

CFG = LAYERS / "v3-shortcut-spp-upsample.cfg"


@pytest.mark.parametrize(
    ("listed", "cap", "native"),
    [
        (["BF16", "WINOGRAD", "FP32"], "", True),
        (["BF16", "WINOGRAD", "FP32"], "AVX512_CORE_AMX", True),
        (["BF16", "WINOGRAD", "FP32"], "avx2", False),
        (["BF16", "FP32", "FP16"], "", False),  # Lunar Lake and Arrow Lake
        (["WINOGRAD", "FP32"], "", False),  # Ice Lake
    ],
)
def test_both_runtimes_take_bfloat16_only_where_it_is_native(monkeypatch, listed, cap, native):
    lookonce.load(CFG, engine="openvino")  # the engine goes on compiling with the real core
    monkeypatch.setattr(openvino_core, "CORE", SimpleNamespace(get_property=lambda device, name: listed))
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", cap)
    assert (choose_hardware("cpu").dtype == torch.bfloat16) == native
    assert ("bfloat16" in str(lookonce.load(CFG, engine="openvino").engine)) == native


def test_pytorch_agrees_about_this_machine(monkeypatch):
    monkeypatch.delenv("ONEDNN_MAX_CPU_ISA", raising=False)
    assert machine.has_native_bfloat16() == torch.cpu.get_capabilities().get("avx512_bf16", False)
    assert machine._torch_cuda_version() == torch.version.cuda


@pytest.mark.parametrize(("driver", "cuda", "lines"), [(True, "13.0", 0), (True, None, 1), (False, None, 0)])
def test_the_owner_of_a_card_is_told_how_to_get_a_pytorch_for_it(monkeypatch, caplog, driver, cuda, lines):
    def load_library(name):
        if not driver:
            raise OSError(name)

    monkeypatch.setattr(ctypes, "CDLL", load_library)
    monkeypatch.setattr(machine, "_torch_cuda_version", lambda: cuda)
    assert machine.cuda_is_installed.__wrapped__() == bool(driver and cuda)
    assert ["pip uninstall torch" in line for line in caplog.messages] == [True] * lines
