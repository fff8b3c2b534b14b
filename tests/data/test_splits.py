from dataclasses import replace

import pytest

from lookonce import load_dataset
from lookonce.data import copies
from lookonce.data.copies import fingerprints
from lookonce.data.splits import final_test_samples, scoring_samples, training_and_validation
from lookonce.errors import LookonceError
from tests.samples import picture, write


@pytest.fixture
def twins():
    """Twenty pictures, each saved twice, with no validation split."""
    for index in range(40):
        picture(f"d/{index}.png", (8, 8), seed=index // 2)
        write(f"d/{index}.txt", "0 .5 .5 .5 .5")
    return load_dataset("d")


def test_held_out_pictures_take_their_copies_with_them(twins):
    train, val = training_and_validation(twins, None, None)
    assert (len(train), len(val)) == (34, 6)
    assert set(fingerprints(train)).isdisjoint(fingerprints(val))


def test_scoring_never_uses_training_pictures_unless_asked(twins):
    train, val = training_and_validation(twins, None, None)
    assert scoring_samples(twins, None, trained_on=None) == val
    assert scoring_samples(twins, None, fingerprints(train)) == val
    assert len(scoring_samples(twins, None, trained_on=["another data set"])) == 40
    with pytest.raises(LookonceError, match="--split train"):
        scoring_samples(twins, None, fingerprints(train + val))
    assert len(scoring_samples(twins, "train", fingerprints(train + val))) == 40
    assert list(map(len, training_and_validation(twins, None, "train"))) == [40, 40]


def test_a_validation_split_that_is_the_training_split_is_not_used(twins):
    write("d/data.yaml", "train: .\nval: .\nnames: [a]")
    dataset = load_dataset("d")
    assert list(map(len, training_and_validation(dataset, None, None))) == [34, 6]
    assert len(scoring_samples(dataset, None, None)) == 6


def test_validation_pictures_leave_a_split_that_contains_them(shared):
    assert list(map(len, training_and_validation(load_dataset(shared / "data/bccd"), "trainval", None))) == [205, 87]


def test_a_validation_split_that_the_model_trained_on_is_not_scored(shapes):
    dataset = load_dataset(shapes)
    val = dataset.splits["val"]
    assert scoring_samples(dataset, None, fingerprints(val[:10])) == val[10:]


def test_own_splits_lose_what_the_starting_checkpoint_trained_on(shapes, caplog):
    dataset = load_dataset(shapes)
    train, val, test = dataset.splits["train"], dataset.splits["val"][:8], dataset.splits["val"][8:]
    dataset = replace(dataset, splits={"train": train, "val": val, "test": test})
    earlier = fingerprints(val[:3] + test[:2])
    assert training_and_validation(dataset, None, None, earlier) == (train, val[3:])
    assert final_test_samples(dataset, train, val, earlier) == test[2:]
    assert "fit, not accuracy" not in caplog.text
    assert training_and_validation(dataset, None, None, fingerprints(val)) == (train, val)
    assert "fit, not accuracy" in caplog.text
    assert final_test_samples(dataset, train, val, fingerprints(test)) == []


def test_copies_of_validation_and_test_pictures_are_not_trained_on(caplog):
    for name, seed in {"train/a": 1, "train/b": 2, "train/c": 3, "val/other name": 2, "test/third": 3}.items():
        picture(f"d/{name}.bmp", seed=seed)
        write(f"d/{name}.txt", "0 .5 .5 .5 .5")
    with caplog.at_level("INFO"):
        train, val = training_and_validation(load_dataset("d"), None, None)
    assert [sample.image.stem for sample in train + val] == ["a", "other name"]
    assert "2 training pictures" in caplog.text


def test_a_test_split_that_is_the_training_split_takes_nothing_away(twins):
    write("d/data.yaml", "train: .\ntest: .\nnames: [a]")
    assert list(map(len, training_and_validation(load_dataset("d"), None, None))) == [34, 6]


def test_a_picture_is_hashed_again_only_when_it_has_changed(twins, monkeypatch):
    samples, hashed = twins.splits["train"], []
    before = fingerprints(samples)
    monkeypatch.setattr(copies, "sha256", lambda path: hashed.append(path) or "changed")
    picture(samples[3].image, (9, 9))
    assert fingerprints(samples) == [*before[:3], "changed", *before[4:]]
    assert hashed == [samples[3].image]
