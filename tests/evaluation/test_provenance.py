from dataclasses import replace

import pytest

from lookonce import load_dataset
from lookonce.data.copies import fingerprints
from lookonce.evaluation.provenance import describe
from tests.samples import dense_spec
from tests.scenes import photo, save


@pytest.fixture
def data():
    """The first test picture is a recompressed copy of the first training picture."""
    for name, seed in {"train/a": 0, "train/b": 1, "test/c": 0, "test/d": 2}.items():
        save(f"d/{name}.jpg", *photo(seed), quality=90 if "train" in name else 50)
    return load_dataset("d")


def sentences(data, trained, split="test", chose_checkpoint=False):
    spec = replace(dense_spec(), trained_on=None if trained is None else tuple(fingerprints(trained)))
    return describe(split, data.splits["test"], spec, data, chose_checkpoint=chose_checkpoint).text


def test_only_pictures_that_nothing_gave_away_played_no_part(data):
    train, test = data.splits["train"], data.splits["test"]
    assert sentences(data, train[1:]) == "They are from the test split. They played no part in training."
    for trained, said in [
        (train, "1 of them has a near-copy"),
        (None, "1 of them has a near-copy"),
        (test[1:], "trained on 1 of them"),
        (test, "fit, not accuracy"),
    ]:
        assert said in sentences(data, trained)
        assert "no part" not in sentences(data, trained)


def test_pictures_that_chose_the_checkpoint_are_said_to(data):
    assert sentences(data, [], "val", chose_checkpoint=True) == (
        "They were held out. These same pictures chose the checkpoint, so the figures are a little high."
    )
