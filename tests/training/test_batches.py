from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np
import pytest
from PIL import Image

import lookonce
from lookonce.models import Model
from lookonce.models.hardware import choose_hardware
from lookonce.resize import fit
from lookonce.team import Team
from lookonce.training import store
from lookonce.training.batches import Pictures
from tests.doubles import Scripted
from tests.samples import anchor_spec, picture, write


def loader(memory=1e9, *team):
    samples = lookonce.load_dataset("d").splits["train"]
    return Pictures(Model(anchor_spec()), samples, choose_hardware("cpu"), None, memory, *team)


def first_batches(pictures, count, size):
    with ThreadPoolExecutor(2) as pool:
        return list(islice(pictures.batches(0, size, 0, pool), count))


def order_of(pictures, count, size):
    return [int(index) for batch in first_batches(pictures, count, size) for index in batch.labels.class_ids]


def six_pictures():
    for index in range(6):
        picture(f"d/{index}.jpg")
        write(f"d/{index}.txt", f"{index} .5 .5 .5 .5")


def test_training_and_prediction_see_the_same_rgb_pixels():
    write("d/a.txt", "0 .5 .5 .5 .5")
    Image.new("RGB", (100, 50), (200, 100, 10)).save("d/a.png")
    ((pixels, labels, *_),) = first_batches(loader(), 1, 1)
    seen = []
    lookonce.Detector(anchor_spec(), Scripted(lambda given: seen.append(given) or np.zeros((2, 1, 40, 4))))("d/a.png")
    assert pixels[0, 0, 0].tolist() == [200, 100, 10]
    assert np.array_equal(seen[0], pixels)
    assert labels.boxes.tolist() == [[[16, 16, 48, 48]]]


@pytest.mark.parametrize(("memory", "disk", "decoded"), [(1e9, 0, 6), (0, 1 << 30, 6), (0, 0, 12)])
def test_every_picture_comes_once_an_epoch_whatever_the_room(memory, disk, decoded, monkeypatch):
    six_pictures()
    expected, calls = first_batches(loader(), 12, 1), []
    monkeypatch.setattr(store, "_MAX_DISK_BYTES", disk)
    monkeypatch.setattr(store, "fit", lambda *arguments: calls.append(1) or fit(*arguments))
    batches = first_batches(loader(memory), 12, 1)
    order = [int(batch.labels.class_ids) for batch in batches]
    assert sorted(order[:6]) == sorted(order[6:]) == list(range(6))
    assert order[:6] != order[6:]
    assert all(np.array_equal(ours.pixels, theirs.pixels) for ours, theirs in zip(batches, expected, strict=True))
    assert len(calls) == decoded


def test_a_team_and_batches_made_ahead_draw_the_same_pictures():
    six_pictures()
    ahead = loader()
    ahead._ahead = 3
    shares = [order_of(loader(1e9, Team(rank, 2)), 6, 1) for rank in range(2)]
    assert np.ravel(shares, "F").tolist() == order_of(ahead, 6, 2) == order_of(loader(), 6, 2)


def test_a_picture_that_cannot_be_decoded_is_named_once_and_left_out(caplog):
    six_pictures()
    write("d/3.jpg", picture("whole.jpg").read_bytes()[:2000])
    assert set(order_of(loader(), 12, 1)) == {0, 1, 2, 4, 5}
    assert caplog.text.count("3.jpg") == 1
