"""Stand-ins for a network and a full disk, and small videos."""

from contextlib import contextmanager

import cv2
import numpy as np
import pytest

import lookonce
from lookonce.inference.engine import Engine
from tests.samples import anchor_spec


class Scripted(Engine):
    """An engine whose two arrays come from a function of the pixels."""

    def __init__(self, function):
        self.function = function

    def __call__(self, pixels, busy=False):
        return self.function(pixels)


def bright_spot_detector(spec=None):
    """Finds the box around the pixels whose red is over 200."""

    def find(pixels):
        boxes, scores = np.zeros((len(pixels), 1, 4), np.float32), np.zeros((len(pixels), 1, 2), np.float32)
        for index, image in enumerate(pixels):
            if (where := np.argwhere(image[..., 0] > 200)[:, ::-1]).size:
                boxes[index, 0], scores[index, 0, 1] = [*where.min(0), *where.max(0) + 1], 0.9
        return boxes, scores

    return lookonce.Detector(spec or anchor_spec(), Scripted(find))


def spot(number, size=(128, 64)):
    """RGB, with a red square whose left edge is at 4 × number."""
    pixels = np.zeros((size[1], size[0], 3), np.uint8)
    pixels[16:32, 4 * number : 4 * number + 16, 0] = 255
    return pixels


def write_video(path, frames=12, rate=24.0, codec="mp4v"):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), rate, (128, 64))
    for number in range(frames):
        writer.write(np.ascontiguousarray(spot(number % 28)[..., ::-1]))
    writer.release()
    return path


def kept(targets):
    """The rows of a head's targets that are learned."""
    return type(targets)(*(column[targets.kept] for column in targets))


@contextmanager
def disk_full_at(size):
    """No file can grow past `size`. As on a full disk, the write that reaches it is short, and the next one fails."""
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def frame_of(number, *objects, source="clip.mp4"):
    """A result for a 640×480 frame. An object is its box's centre x and y, then perhaps its class and score."""
    rows = sorted(((*each, *("car", 0.9)[len(each) - 2 :]) for each in objects), key=lambda row: -row[3])
    boxes = np.array([[x - 30, y - 20, x + 30, y + 20] for x, y, *_ in rows], np.float32).reshape(-1, 4)
    classes = "car", "bus", "truck"
    ids = np.array([classes.index(row[2]) for row in rows], int)
    scores = np.array([row[3] for row in rows], np.float32)
    return lookonce.Detections(boxes, scores, ids, ids * 0, classes, 640, 480, source, number, number / 25, 25.0)
