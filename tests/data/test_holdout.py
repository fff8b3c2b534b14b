import random
from dataclasses import replace
from pathlib import Path

import pytest
from PIL import Image, ImageOps

from lookonce import load_dataset
from lookonce.data.copies import fingerprints
from lookonce.data.splits import scoring_samples, training_and_validation
from tests.scenes import fixed_camera, photo, save, video


def split(trained_on=(), **options):
    return training_and_validation(load_dataset("d"), None, None, trained_on, **options)


def stems(samples, separator="_"):
    return {sample.image.stem.split(separator)[0] for sample in samples}


def numbers(samples):
    return sorted(int(sample.image.stem.split("_jpg")[0].replace("-", "_").split("_")[-1]) for sample in samples)


def classes(samples):
    return {int(index) for sample in samples for index in sample.objects.class_ids}


def photos(count, start=0):
    for index in range(start, start + count):
        save(f"d/IMG_{index:04}.jpg", *photo(index))


def assert_val_and_resuming_agree(train, val, earlier=()):
    record, paths = [*earlier, *fingerprints(train)], [[sample.image for sample in side] for side in (train, val)]
    assert [[sample.image for sample in side] for side in split(record, resuming=True)] == paths
    assert [sample.image for sample in scoring_samples(load_dataset("d"), None, record)] == paths[1]


def test_roboflow_copies_stay_together_however_they_were_augmented():
    for index in range(120):
        save(f"d/p{index // 3}_jpg.rf.{index:032x}.jpg", *photo(index))
    train, val = split()
    assert (len(train), len(val)) == (102, 18)
    assert stems(train).isdisjoint(stems(val))
    assert_val_and_resuming_agree(train, val)


def test_unrelated_photos_with_one_roboflow_stem_still_split():
    for index in range(40):
        save(f"d/image_jpg.rf.{index:032x}.jpg", *photo(index))
    assert list(map(len, split())) == [34, 6]


@pytest.mark.parametrize("scene", [photo, fixed_camera])
def test_resized_recompressed_and_mirrored_copies_stay_together_under_any_name(scene):
    for index in range(40):
        picture, (class_id, x, *rest) = scene(index)
        save(f"d/{index}_a.png", picture, (class_id, x, *rest))
        save(f"d/{index}_b.jpg", picture.resize((100, 75), Image.Resampling.LANCZOS), (class_id, x, *rest), quality=50)
        save(f"d/{index}_c.jpg", ImageOps.mirror(picture), (class_id, 1 - x, *rest))
    train, val = split()
    assert (len(train), len(val)) == (102, 18)
    assert stems(train).isdisjoint(stems(val))


@pytest.mark.parametrize("name", ["clip{}_{:06}.jpg", "clip{}_mp4-{}_jpg.rf.0a.jpg"])
@pytest.mark.parametrize("pans", [False, True])
def test_clips_are_held_out_whole(name, pans):
    for clip in range(7):
        for number, frame in enumerate(video(clip, 12, pans)):
            save("d/" + name.format(clip, number), *frame)
    train, val = split()
    assert (len(train), len(val), len(stems(val))) == (72, 12, 1)


@pytest.mark.parametrize("pans", [False, True])
def test_one_video_gives_a_block_with_a_gap_around_it(pans):
    for number, frame in enumerate(video(0, 100, pans)):
        save(f"d/clip_{number:06}.jpg", *frame)
    train, val = split()
    assert numbers(val) == list(range(numbers(val)[0], numbers(val)[-1] + 1))
    assert (len(train), 10 <= len(val) <= 18) == (80, True)
    assert min(abs(ours - theirs) for ours in numbers(val) for theirs in numbers(train)) > 2
    assert_val_and_resuming_agree(train, val)


def test_a_class_that_only_one_clip_has_is_on_both_sides():
    for clip in range(8):
        for number, (picture, (_, *box)) in enumerate(video(clip, 20)):
            save(f"d/clip{clip}_{number:06}.jpg", picture, (clip, *box))
    assert list(map(classes, split())) == [set(range(8))] * 2


@pytest.mark.parametrize("scene", [photo, fixed_camera])
def test_numbered_stills_are_split_one_by_one(scene):
    for index in range(100):
        save(f"d/IMG_{index:06}.jpg", *scene(index))
    train, val = split()
    assert (len(train), len(val)) == (85, 15)
    assert numbers(val)[-1] - numbers(val)[0] > 40


@pytest.mark.parametrize("numbered", [False, True])
def test_parts_that_all_lie_in_one_place_still_split(numbered):
    """With numbers they cannot be told from a video in which little moves, and so are split in blocks."""
    picture, label = photo(0)
    for index in range(100):
        part = picture.copy()
        part.paste(photo(index + 1)[0].resize((24, 24)), (60, 50))
        save(f"d/{index if numbered else 'x' * (index + 1)}.png", part, label)
    train, val = split()
    assert (len(train), len(val) >= 15) == (80 if numbered else 85, True)


def test_every_class_that_can_be_is_on_both_sides():
    for index in range(60):
        picture, (_, *box) = photo(index)
        save(f"d/{index}.jpg", picture, (index // 2 if index < 11 else 6, *box))
    train, val = split()
    assert (classes(train), classes(val), len(val)) == (set(range(7)), {0, 1, 2, 3, 4, 6}, 9)


def test_background_pictures_are_on_both_sides():
    photos(60)
    for index in range(60):
        save(f"d/empty{index}.jpg", photo(100 + index)[0])
    assert 3 <= sum(not len(sample.objects) for sample in split()[1]) <= 18


def test_the_split_does_not_depend_on_order_and_survives_new_photos():
    photos(100)
    dataset = load_dataset("d")
    val = {sample.image for sample in split()[1]}
    shuffled = replace(dataset, splits={"train": random.Random(0).sample(dataset.splits["train"], 100)})
    assert {sample.image for sample in training_and_validation(shuffled, None, None)[1]} == val
    photos(10, start=100)
    assert len(val & {sample.image for sample in split()[1]}) >= 12


def test_fine_tuning_on_the_same_data_holds_out_the_same_pictures():
    photos(40)
    train, val = split()
    assert numbers(split(fingerprints(train))[1]) == numbers(val)


def test_fine_tuning_holds_out_only_new_photos_and_trains_on_some_of_them():
    photos(60)
    earlier = fingerprints(load_dataset("d").splits["train"])
    photos(10, start=60)
    for index in range(20):
        save(f"d/again_{index + 1000}.jpg", *photo(3 * index), quality=60)
    train, val = split(earlier)
    assert (len(train), len(val)) == (85, 5)
    assert set(numbers(val)) < set(range(60, 70))
    assert_val_and_resuming_agree(train, val, earlier)


def test_a_checkpoint_that_trained_on_everything_gets_a_split_and_a_warning(caplog):
    photos(20)
    assert list(map(len, split(fingerprints(load_dataset("d").splits["train"])))) == [17, 3]
    assert "fit, not accuracy" in caplog.text


def test_a_run_that_split_by_digests_alone_resumes_and_is_scored_without_its_leaks():
    for index in range(60):
        save(f"d/p{index // 2 if index < 30 else index}_jpg.rf.{index:032x}.jpg", *photo(index))
    trained_on = sorted(fingerprints(load_dataset("d").splits["train"]))[9:]
    train, val = split(trained_on, resuming=True)
    assert sorted(fingerprints(train)) == trained_on
    assert 0 < len(val) < 9
    assert stems(train).isdisjoint(stems(val))
    assert_val_and_resuming_agree(train, val)


def test_an_unreadable_picture_does_not_stop_the_split():
    photos(20)
    Path("d/IMG_0003.jpg").write_bytes(Path("d/IMG_0003.jpg").read_bytes()[:900])
    assert list(map(len, split())) == [17, 3]
