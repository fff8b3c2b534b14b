from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np
import pytest
from PIL import Image

import lookonce
from lookonce.training.batches import PictureStore, batches
from tests.samples import anchor_spec, picture, write


def first_batches(store, count, size):
    with ThreadPoolExecutor(2) as pool:
        return list(islice(batches(lookonce.load_dataset("d").splits["train"], store, size, None, 0, pool), count))


def test_training_and_prediction_see_the_same_rgb_pixels():
    write("d/a.txt", "0 .5 .5 .5 .5")
    Image.new("RGB", (100, 50), (200, 100, 10)).save("d/a.png")
    ((pixels, labels, _),) = first_batches(PictureStore(anchor_spec()), 1, 1)
    seen = []
    lookonce.Detector(anchor_spec(), lambda given: seen.append(given) or np.zeros((2, 1, 40, 4)))("d/a.png")
    assert pixels[0, 0, 0].tolist() == [200, 100, 10]
    assert np.array_equal(seen[0], pixels)
    assert labels.boxes.tolist() == [[[16, 16, 48, 48]]]


@pytest.mark.parametrize(("budget", "kept"), [(None, 5), (0, 0)])
def test_every_readable_picture_comes_once_an_epoch_whatever_the_memory(budget, kept, caplog):
    for index in range(6):
        picture(f"d/{index}.jpg")
        write(f"d/{index}.txt", f"{index} .5 .5 .5 .5")
    write("d/3.jpg", picture("whole.jpg").read_bytes()[:2000])
    store = PictureStore(anchor_spec(), budget)
    order = [int(index) for _, labels, _ in first_batches(store, 5, 2) for index in labels.class_ids]
    assert sorted(order[:5]) == sorted(order[5:]) == [0, 1, 2, 4, 5]
    assert order[:5] != order[5:]
    assert (len(store), caplog.text.count("3.jpg")) == (kept, 1)
