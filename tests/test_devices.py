"""The tests marked `cuda` need a GPU. The others check what they can of the same path without one."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch.overrides import TorchFunctionMode

import lookonce
from lookonce.catalogue import ModelChoice, open_model
from lookonce.checkpoint import read_checkpoint
from lookonce.inference.torch_engine import TorchEngine
from lookonce.models import Model, hardware
from lookonce.models.hardware import Hardware, _fastest_dtype, choose_hardware, default_device
from lookonce.models.heads import Labels
from lookonce.training.batches import Batch
from lookonce.training.learner import Learner
from lookonce.training.plan import batch_size
from lookonce.training.recipe import Recipe
from tests.samples import anchor_spec, dense_spec, grid_spec, labels, region_spec

SPECS = [anchor_spec(), region_spec(), grid_spec(), dense_spec()]
SCENES = labels([(4, 4, 20, 14, 0), (30, 10, 60, 60, 1, "crowd")], [])


class NoUploads(TorchFunctionMode):
    def __torch_function__(self, function, types, arguments=(), options=None):
        assert function not in (torch.tensor, torch.as_tensor, torch.Tensor.new_tensor)
        assert not (function is torch.Tensor.prod and arguments[0].requires_grad)  # it waits, but not on this device
        return function(*arguments, **options or {})


@pytest.mark.parametrize("spec", SPECS, ids=lambda spec: spec.name)
def test_a_loss_reads_no_value_and_uploads_nothing(spec):
    """Tensors on the meta device have no values, so whatever would make the host wait for a GPU fails on them."""
    model, scenes = Model(spec).to("meta"), Labels(*(each.to("meta") for each in SCENES))

    def learn():
        raw = model(torch.empty(2, 3, 64, 64, device="meta"))
        sum(model.head.loss(raw, scenes, model.head.loss_settings({})).values()).backward()

    learn()
    with NoUploads():
        learn()
    assert all(parameter.grad.shape == parameter.shape for parameter in model.parameters())


def test_the_batch_fits_the_card_and_leaves_small_data_its_steps(monkeypatch):
    spec, card = open_model(ModelChoice("yolov3")).spec, Hardware(torch.device("cuda"), torch.bfloat16)

    def chosen(gigabytes, pictures):
        monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _: (gigabytes << 30, 0))
        return batch_size(spec, pictures, card)

    assert (chosen(80, 10_000), chosen(80, 600), chosen(80, 128), chosen(6, 10_000)) == (64, 16, 8, 4)


@pytest.mark.parametrize(
    ("name", "generation", "dtype"),
    [
        ("NVIDIA GeForce GTX 1080", 6, torch.float32),
        ("NVIDIA GeForce GTX 1660 Ti", 7, torch.float32),
        ("NVIDIA GeForce MX450", 7, torch.float32),
        ("NVIDIA T400 4GB", 7, torch.float32),
        ("Quadro T2000", 7, torch.float32),
        ("NVIDIA GeForce RTX 2060", 7, torch.float16),
        ("Tesla T4", 7, torch.float16),
        ("Tesla V100-SXM2-16GB", 7, torch.float16),
        ("NVIDIA H100", 9, torch.bfloat16),
    ],
)
def test_the_precision_suits_the_card(monkeypatch, name, generation, dtype):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: (generation, 0))
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda _: name)
    assert _fastest_dtype(SimpleNamespace(type="cuda")) == dtype


@pytest.fixture
def card(monkeypatch):
    """A machine on which PyTorch finds a card. Its tensors stay on the CPU, and `card.error` fails its kernels."""
    card, ones = SimpleNamespace(error=None), torch.ones

    def fill(*shape, device):
        if device.type == "cuda" and card.error:
            raise RuntimeError(card.error)
        return ones(*shape)

    monkeypatch.setattr(torch, "ones", fill)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(hardware, "cuda_is_installed", lambda: True)
    default_device.cache_clear()
    yield card
    default_device.cache_clear()


def test_a_card_that_works_is_the_default(card, caplog):
    assert (default_device(), caplog.messages) == ("cuda", [])


def test_a_card_without_kernels_gives_way_to_the_cpu_unless_it_was_asked_for(card, caplog):
    card.error = "CUDA error: no kernel image is available for execution on the device\nFor debugging consider..."
    assert [choose_hardware().device.type for _ in range(2)] == ["cpu", "cpu"]
    (line,) = caplog.messages
    assert "no kernel image" in line and "\n" not in line
    with pytest.raises(lookonce.LookonceError, match="no kernel image"):
        choose_hardware("cuda")


def test_under_torchrun_a_card_that_fails_is_an_error(card, monkeypatch):
    card.error = "CUDA error: invalid device ordinal"
    monkeypatch.setenv("LOCAL_RANK", "1")
    with pytest.raises(lookonce.LookonceError, match="invalid device ordinal"):
        choose_hardware()


def test_an_old_driver_is_named_in_one_line(card, monkeypatch, caplog, recwarn):
    def is_available():
        warnings.warn("The NVIDIA driver on your system is too old (found version 12020). Please update", stacklevel=1)
        return False

    monkeypatch.setattr(torch.cuda, "is_available", is_available)
    assert default_device() == "cpu"
    (line,) = caplog.messages
    assert "too old (found version 12020)" in line and not recwarn


def test_a_hidden_card_is_not_mentioned(card, monkeypatch, caplog):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert (default_device(), caplog.messages) == ("cpu", [])


def test_on_mps_an_engine_keeps_other_threads_off_the_device(monkeypatch):
    mps, entered = Hardware(torch.device("mps"), torch.float32), []

    def send(self, tensor):
        with ThreadPoolExecutor(1) as other_thread:
            entered.append(other_thread.submit(mps.exclusive().acquire, blocking=False).result())
        return tensor

    monkeypatch.setattr(Hardware, "place", lambda self, model: model)
    monkeypatch.setattr(Hardware, "send", send)
    engine = TorchEngine(Model(dense_spec()), mps)
    pixels = np.zeros((1, 64, 64, 3), np.uint8)
    engine(pixels)
    engine.candidates(pixels, 0.5)
    assert entered == [False, False]


@pytest.mark.parametrize("optimizer", ["adamw", "muon", "sgd"])
def test_float16_scales_its_loss_and_learns(small_cfg, optimizer):
    torch.manual_seed(0)
    model = Model(open_model(ModelChoice(small_cfg, size=32)).spec)
    learner = Learner(
        model, model.head.loss_settings({}), Recipe(optimizer=optimizer), choose_hardware(None, "float16")
    )
    batch, totals = Batch(torch.randint(0, 256, (2, 32, 32, 3), dtype=torch.uint8), labels([(4, 4, 20, 14, 0)], [])), []
    for _ in range(30):
        learner.step(batch, 0.5)
        totals.append(sum(learner.losses().values()))
    assert totals[-1] < 0.7 * totals[0]


@pytest.mark.parametrize("overflow", [torch.inf, torch.nan])
@pytest.mark.parametrize("where", ["layers.0.conv.weight", "layers.0.norm.bias"], ids=["muon", "adam"])
def test_an_overflow_under_one_optimiser_skips_the_step_of_both(small_cfg, overflow, where):
    model = Model(open_model(ModelChoice(small_cfg, size=32)).spec)
    learner = Learner(model, model.head.loss_settings({}), Recipe(optimizer="muon"), choose_hardware("cpu", "float16"))
    learner._scaler = torch.amp.GradScaler("cpu", init_scale=1.0)
    model.get_parameter(where).register_hook(lambda gradient: gradient + overflow)
    before = [weight.clone() for weight in model.parameters()]
    learner.step(Batch(torch.randint(0, 256, (2, 32, 32, 3), dtype=torch.uint8), labels([(4, 4, 20, 14, 0)], [])), 1)
    assert all(map(torch.equal, before, model.parameters(), strict=True))


@pytest.mark.cuda
@pytest.mark.parametrize("spec", SPECS, ids=lambda spec: spec.name)
def test_a_step_never_waits_for_the_gpu(spec):
    model = Model(spec)
    learner = Learner(model, model.head.loss_settings({}), Recipe(), choose_hardware())
    batch = Batch(torch.randint(0, 256, (2, 64, 64, 3), dtype=torch.uint8), SCENES)
    learner.step(batch, 0.1)
    torch.cuda.set_sync_debug_mode("error")
    try:
        for _ in range(4):
            learner.step(batch, 0.1)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert np.isfinite(list(learner.losses().values())).all()


@pytest.mark.cuda
def test_the_gpu_is_chosen_and_finds_what_the_cpu_does(trained, shapes):
    assert "cuda" in str(lookonce.load(trained.model).engine)
    on_cpu, on_gpu = (lookonce.load(trained.model, device=name, precision="float32") for name in ("cpu", "cuda"))
    for ours, theirs in zip(*(each.stream(shapes / "images/val", 0.5) for each in (on_cpu, on_gpu)), strict=True):
        assert theirs.boxes == pytest.approx(ours.boxes, abs=0.5)  # convolutions there are in TF32
        assert theirs.names == ours.names


@pytest.mark.cuda
@pytest.mark.parametrize("precision", ["bfloat16", "float16"])
def test_training_on_the_gpu_learns_and_resumes(shapes, small_cfg, precision):
    lookonce.train(shapes, small_cfg, epochs=30, device="cuda", precision=precision, progress=False)
    run = lookonce.train(shapes, epochs=60, resume=True, device="cuda", precision=precision, progress=False)
    assert run.scores.ap50 > 0.7
    assert read_checkpoint(run.model).complete
