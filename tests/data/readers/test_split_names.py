from pathlib import Path

import pytest

from lookonce.data.readers.split_names import splits_named


@pytest.mark.parametrize(
    ("root", "expected"),
    [
        ("d", {"test/train": "test", "train/test_tubes": "train", "other": None}),
        ("d", {"train/train": "train", "train/test_tubes": "train"}),
        ("d", {"val_imgs/train": "val", "train_imgs/train": "train"}),
        ("d", {"images/test/train": "test"}),
        ("test", {"train": "test", "car": "test"}),
        ("train", {"test_tubes": "train"}),
        # These outer folders only wrap the splits.
        ("d", {"train_data/images/train": "train", "train_data/images/val": "val", "test_images": "test"}),
        ("d", {"training/train_imgs": "train", "training/test_imgs": "test"}),
        ("d", {"test_project/train/images": "train"}),
        ("test", {"train/images": "train", "valid/images": "val"}),
        ("training_data", {"images": "train", "val": "val"}),
    ],
)
def test_the_outermost_split_decides(root, expected):
    found = splits_named([Path(root, folder) for folder in expected], Path(root))
    assert found == {Path(root, folder): split for folder, split in expected.items()}
