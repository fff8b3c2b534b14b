"""Varied batches out of a few cached views: crops, which also make steps cheaper, and noise on the features."""

from typing import NamedTuple

import cv2
import numpy as np
import torch

from lookonce import boxes
from lookonce.data.augment import Augmentation, cropped
from lookonce.data.dataset import Objects
from lookonce.data.scale import size_quantiles
from lookonce.data.windows import box_to_crop_around, rarity
from lookonce.images import Pixels
from lookonce.layer_specs import Dinov2
from lookonce.models.heads import Labels
from lookonce.training.batches import Batch
from lookonce.training.feature_cache.backbone import Features
from lookonce.training.recipe import Recipe

_MIN_CROP = 16  # patches
_DROPPED_CHANNELS, _DROPPED_PATCHES = 0.25, 0.15
# Noise slows learning, so it starts only when the head could overfit: it rises to full over these passes.
_NOISE_PASSES = 1, 5
# Dropping or mirroring patches harms objects that cover few: from none to full over these median sides, in patches.
_COARSE_SIDES = 2.5, 4


class View(NamedTuple):
    pixels: Pixels
    features: Features
    objects: Objects


class CropSampler:
    def __init__(
        self,
        found: list[Objects],
        grid: tuple[int, ...],
        augmentation: Augmentation | None,
        dtype: torch.dtype,
        whole_share: float = Recipe.whole_share,
    ) -> None:
        """`found` are the pictures' labels in input pixels, and `grid` the views' columns and rows of patches."""
        usual, large = size_quantiles(found, [0.5, whole_share]) / Dinov2.PATCH
        # A crop holds all but the largest objects whole, and has even sides for the head's stride of 32.
        self._size = np.minimum(grid, np.maximum(_MIN_CROP, 2 * np.ceil(0.65 * large))).astype(int)
        self._share_of_view = self._size.prod() / np.prod(grid)
        self._coarse = np.interp(np.sqrt(usual.prod()), _COARSE_SIDES, (0, 1))
        self._augmentation, self._dtype, self._class_weights = augmentation, dtype, rarity(found)

    def batch(self, views: list[View], draws_a_view: float, rng: np.random.Generator) -> Batch:
        noise = flip = 0.0
        if self._augmentation is not None:
            noise = float(np.interp(draws_a_view * self._share_of_view, _NOISE_PASSES, (0, 1)))
            flip = noise * self._coarse * self._augmentation.flip
        crops = (_crop(view, self._size, self._class_weights, rng) for view in views)
        pixels, features, objects = zip(*(_mirror(c) if rng.random() < flip else c for c in crops), strict=True)
        stacked = torch.from_numpy(np.stack(features)).to(self._dtype)
        batch, rows, columns, channels = stacked.shape
        for shape, share in (
            ((batch, 1, 1, channels), noise * _DROPPED_CHANNELS),
            ((batch, rows, columns, 1), noise * self._coarse * _DROPPED_PATCHES),
        ):
            stacked *= torch.tensor((rng.random(shape) >= share) / (1 - share), dtype=self._dtype)
        return Batch(torch.from_numpy(np.stack(pixels)), Labels.of(objects), stacked)


def _crop(view: View, size: np.ndarray, class_weights: np.ndarray, rng: np.random.Generator) -> View:
    """`size` is columns and rows of patches."""
    grid, patch = np.array(view.features.shape[1::-1]), Dinov2.PATCH
    box = box_to_crop_around(view.objects, class_weights, rng)
    centre = rng.random(2) * grid if box is None else boxes.centres(box) / patch
    corner = np.clip(np.rint(centre - rng.uniform(0.2, 0.8, 2) * size), 0, grid - size).astype(int)
    (left, top), (right, bottom) = corner, corner + size
    pixels = view.pixels[top * patch : bottom * patch, left * patch : right * patch]
    moved = view.objects.moved(view.objects.boxes - np.tile(corner * patch, 2).astype(np.float32))
    return View(pixels, view.features[top:bottom, left:right], cropped(moved, (pixels.shape[1], pixels.shape[0])))


def _mirror(view: View) -> View:
    """Reversed features are not those of the mirrored picture, but they are near enough to learn from."""
    moved = view.objects.boxes[:, [2, 1, 0, 3]]
    moved[:, ::2] = view.pixels.shape[1] - moved[:, ::2]
    pixels = np.asarray(cv2.flip(view.pixels, 1), np.uint8)
    return View(pixels, view.features[:, ::-1], view.objects.moved(moved))
