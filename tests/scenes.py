"""Drawn photos and video frames, each as a picture and its YOLO label row."""

import numpy as np
from PIL import Image, ImageDraw

from tests.samples import write

WIDTH, HEIGHT, SIDE = 160, 120, 20


def background(seed, width=WIDTH):
    cells = np.random.default_rng(seed).integers(0, 200, (6, width // 20, 3), np.uint8)
    return Image.fromarray(cells).resize((width, HEIGHT), Image.Resampling.BICUBIC)


def with_object(picture, x, y):
    ImageDraw.Draw(picture).ellipse((x, y, x + SIDE, y + SIDE), "white")
    return picture, (0, (x + SIDE / 2) / WIDTH, (y + SIDE / 2) / HEIGHT, SIDE / WIDTH, SIDE / HEIGHT)


def photo(seed):
    return with_object(background(seed), *np.random.default_rng(seed).integers(0, (WIDTH - SIDE, HEIGHT - SIDE)))


def fixed_camera(index):
    """One background. Up to 100 indices give different places, in no order."""
    row, column = divmod(np.random.default_rng(0).permutation(100)[index], 10)
    return with_object(background(999), 3 + 14 * column, 10 * row)


def video(seed, length, pans=False):
    """An object moves along an arc, before a camera that stands still or pans."""
    scenery = background(seed, WIDTH + 3 * length)
    for number in range(length):
        left, angle = 3 * number if pans else 0, seed + number / 20
        yield with_object(
            scenery.crop((left, 0, left + WIDTH, HEIGHT)), 70 + 60 * np.cos(angle), 50 + 45 * np.sin(angle)
        )


def save(path, picture, *rows, **options):
    path = write(path, "")
    picture.save(path, **options)
    write(path.with_suffix(".txt"), "".join(" ".join(map(str, row)) + "\n" for row in rows))
