"""Sheets of small photos side by side, so that one pass of the backbone serves several of them."""

from itertools import batched, product

import numpy as np
from PIL import Image

from lookonce import boxes
from lookonce.data.dataset import Objects, Sample
from lookonce.files import replacing

ROWS, WIDE_COLUMNS, TALL_COLUMNS = 2, 2, 3
VISIBLE_SIDE = 8  # on the sheet; a smaller object is neither a target nor background


def write_sheets(samples, size, folder):
    """Each photo is stretched to fill its cell. Those that fill no whole sheet are left out."""
    folder.mkdir(parents=True, exist_ok=True)
    shuffled = [samples[index] for index in np.random.default_rng(0).permutation(len(samples))]
    wide, tall = ([each for each in shuffled if (each.size[0] > each.size[1]) == is_wide] for is_wide in (True, False))
    return [
        _sheet(group, columns, size, folder / f"{group[0].image.stem}-sheet.jpg")
        for photos, columns in ((wide, WIDE_COLUMNS), (tall, TALL_COLUMNS))
        for group in batched(photos, ROWS * columns, strict=False)
        if len(group) == ROWS * columns
    ]


def _sheet(samples, columns, size, path):
    cell = size[0] // columns, size[1] // ROWS
    corners = [(column * cell[0], row * cell[1]) for row, column in product(range(ROWS), range(columns))]
    if not path.exists():
        sheet = Image.new("RGB", size)
        for sample, corner in zip(samples, corners, strict=True):
            sheet.paste(Image.open(sample.image).resize(cell, Image.Resampling.LANCZOS), corner)
        with replacing(path) as draft:
            sheet.save(draft, "JPEG", quality=95)
    moved = np.vstack(
        [
            sample.objects.boxes * np.tile(np.divide(cell, sample.size), 2) + corner * 2
            for sample, corner in zip(samples, corners, strict=True)
        ]
    )
    class_ids = np.concatenate([sample.objects.class_ids for sample in samples])
    return Sample(path, size, Objects.of(moved, class_ids, boxes.areas(moved) < VISIBLE_SIDE**2))
