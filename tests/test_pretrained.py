import selectors
import socket

import huggingface_hub
import pytest
import torch
from huggingface_hub import constants
from safetensors.torch import load_file
from torch.nn import functional

from lookonce import pretrained
from lookonce.catalogue import ModelChoice, open_model
from lookonce.errors import LookonceError
from lookonce.images import read_image
from lookonce.models import Model
from tests.samples import write


def as_published(stored, image):
    """The last block's tokens, straight from the stored arrays, on 14-pixel patches."""

    def apply(function, x, name, *shape, **options):
        return function(x, *shape, stored[f"{name}.weight"], stored[f"{name}.bias"], **options)

    mean, spread = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    x = apply(functional.conv2d, (image - mean) / spread, "embeddings.patch_embeddings.projection", stride=14)
    positions = stored["embeddings.position_embeddings"]
    x = x + functional.interpolate(positions[:, 1:].mT.reshape(1, 384, 37, 37), x.shape[2:], mode="bicubic")
    x = torch.cat([stored["embeddings.cls_token"] + positions[:, :1], x.flatten(2).mT], 1)
    for block in (f"encoder.layer.{index}" for index in range(12)):
        y = apply(functional.layer_norm, x, f"{block}.norm1", (384,), eps=1e-6)
        parts = (
            apply(functional.linear, y, f"{block}.attention.attention.{name}") for name in ("query", "key", "value")
        )
        y = functional.scaled_dot_product_attention(*(part.view(1, -1, 6, 64).transpose(1, 2) for part in parts))
        y = apply(functional.linear, y.transpose(1, 2).flatten(2), f"{block}.attention.output.dense")
        x = x + y * stored[f"{block}.layer_scale1.lambda1"]
        y = apply(
            functional.linear, apply(functional.layer_norm, x, f"{block}.norm2", (384,), eps=1e-6), f"{block}.mlp.fc1"
        )
        x = (
            x
            + apply(functional.linear, functional.gelu(y), f"{block}.mlp.fc2") * stored[f"{block}.layer_scale2.lambda1"]
        )
    return functional.layer_norm(x[0, 1:], (384,))


def test_the_converted_backbone_is_the_published_one(backbone, shapes):
    image = torch.tensor(read_image(shapes / "images/val/0000.jpg")[:192]).permute(2, 0, 1)[None] / 255
    model = Model.from_checkpoint(open_model(ModelChoice("base", weights=backbone.parent), for_training=True))
    ours = model.layers[0](image)[0, -384:].flatten(1).T
    theirs = as_published(load_file(backbone), functional.interpolate(image, (168, 224), mode="bicubic"))
    assert functional.cosine_similarity(ours, theirs.clamp(-8, 8)).mean() > 0.99


def test_a_timeout_that_means_never_is_one_that_a_socket_can_wait_for(monkeypatch):
    def connect(*arguments, **options):
        near, far = socket.socketpair()
        with near, far, selectors.DefaultSelector() as selector:
            selector.register(near, selectors.EVENT_WRITE)
            selector.select(constants.HF_HUB_ETAG_TIMEOUT)
        return "downloaded"

    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 10**9)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *arguments, **options: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", connect)
    assert pretrained.download(pretrained.DINOV2).name == "downloaded"


def test_with_no_network_the_message_says_how_to_supply_the_backbone(monkeypatch):
    def offline(*arguments, **options):
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *arguments, **options: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", offline)
    with pytest.raises(LookonceError, match=r"model\.safetensors in a folder.*--weights"):
        open_model(ModelChoice("base"), for_training=True)


def test_another_file_is_refused():
    with pytest.raises(LookonceError, match="dinov2-small"):
        open_model(ModelChoice("base", weights=write("model.safetensors", "x")), for_training=True)
