"""DINOv2-small (Oquab et al., 2023) as a backbone: a vision transformer with one token for each 16×16 patch."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from lookonce import layer_specs

_WIDTH, _HEADS, _EPSILON = layer_specs.Dinov2.WIDTH, 6, 1e-6
_GRID = layer_specs.Dinov2.POSITIONS
# Features are clipped to what the feature cache can hold: a signed byte, in steps of a sixteenth.
FEATURE_STEP = 1 / 16
_LIMIT = 127 * FEATURE_STEP


class Dinov2(nn.Module):
    """Gives the normalised patch tokens after each block in `taps`, as one map."""

    def __init__(self, layer: layer_specs.Dinov2) -> None:
        super().__init__()
        self.taps = layer.taps
        self.patches = nn.Conv2d(3, _WIDTH, layer.PATCH, layer.PATCH)
        self.class_token = nn.Parameter(torch.zeros(1, 1, _WIDTH))
        self.positions = nn.Parameter(torch.zeros(1, _WIDTH, _GRID, _GRID))
        self.blocks = nn.ModuleList(_Block() for _ in range(max(layer.taps)))

    def forward(self, images: Tensor) -> Tensor:
        patches = self.patches(images)
        grid = patches.shape[2:]
        patches = patches + functional.interpolate(self.positions, grid, mode="bicubic").to(patches.dtype)
        tokens = patches.flatten(2).transpose(1, 2)
        tokens = torch.cat([self.class_token.to(tokens.dtype).expand(tokens.shape[0], 1, _WIDTH), tokens], 1)
        taken = []
        for number, block in enumerate(self.blocks, 1):
            tokens = block(tokens)
            if number in self.taps:
                taken.append(functional.layer_norm(tokens[:, 1:], (_WIDTH,)))
        return torch.cat(taken, -1).clamp(-_LIMIT, _LIMIT).reshape(images.shape[0], *grid, -1).permute(0, 3, 1, 2)


class _Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(_WIDTH, _EPSILON), nn.LayerNorm(_WIDTH, _EPSILON)
        self.qkv, self.mix = nn.Linear(_WIDTH, 3 * _WIDTH), nn.Linear(_WIDTH, _WIDTH)
        self.widen, self.narrow = nn.Linear(_WIDTH, 4 * _WIDTH), nn.Linear(4 * _WIDTH, _WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.mix(attend(self.qkv(self.norm1(x)), _WIDTH // _HEADS))
        return x + self.narrow(functional.gelu(self.widen(self.norm2(x))))


def attend(tokens: Tensor, head: int) -> Tensor:
    """Queries, keys and values [B, T, 3 · width] to [B, T, width], with `head` channels in each head."""
    query, key, value = tokens.reshape(*tokens.shape[:2], 3, -1, head).permute(2, 0, 3, 1, 4).unbind()
    # On a CPU this is nearly three times as fast as scaled_dot_product_attention.
    attention = (query * head**-0.5 @ key.transpose(2, 3)).softmax(-1)
    return (attention @ value).transpose(1, 2).flatten(2)
