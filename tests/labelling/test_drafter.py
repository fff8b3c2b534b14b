from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from lookonce import boxes, load_dataset
from lookonce.data.dataset import Objects, Sample
from lookonce.labelling.drafter import Drafter, _by_any_class
from lookonce.models.hardware import choose_hardware
from tests.samples import detections


def test_a_box_of_an_unsure_class_is_scored_by_all_its_classes():
    found = detections((50, 0, 60, 10, 0, 0.4), (0, 0, 10, 10, 1, 0.3), (0, 0, 10, 10, 2, 0.25), (0, 0, 10, 20, 0, 0.2))
    ranked = _by_any_class(found[:2], found)
    assert ranked.class_ids.tolist() == [1, 0] and np.allclose(ranked.scores, [0.55, 0.4])
    assert len(_by_any_class(found[:0], found[:0])) == 0


def test_a_given_model_drafts_at_once_and_keeps_its_classes_through_additions_and_renames(trained, shapes):
    drafter, sample = Drafter(str(trained.model), choose_hardware("cpu")), load_dataset(shapes).splits["val"][0]
    before, names = drafter.draft(sample.image)
    assert names and names == before.names
    drafter.add([], ("new", names[0].upper()))
    drafter.add([replace(sample, objects=Objects.of(before.boxes[:1], [1]))], ("new", "renamed"))
    after, classes = drafter.draft(sample.image)
    overlap = boxes.iou(before.boxes[:1], after.boxes)[0]
    assert overlap.max() > 0.99 and classes[overlap.argmax()] == 1


def test_a_model_with_added_classes_takes_another_and_still_drafts_its_own():
    folder = Path(__file__).parents[1] / "formats/2"
    drafter = Drafter(str(folder / "added-class/run"), choose_hardware("cpu", "float32"))
    sample = load_dataset(folder / "data").splits["train"][0]
    before, names = drafter.draft(folder / "tall.png")
    for classes in (("blue",), ("blue", "new-red")):
        drafter.add([replace(sample, objects=Objects.of(sample.objects.boxes, [len(classes) - 1]))], classes)
        drafter.take_waiting(1)
        drafter.step()
    after, later_names = drafter.draft(folder / "tall.png")
    assert names[0] == "green" and "green" in later_names
    assert after.boxes[later_names.index("green")].tolist() == before.boxes[0].tolist()


def test_tiny_objects_are_learned_at_their_own_scale(backbone, tmp_path):
    def scene(seed):
        corners = np.random.default_rng(seed).permutation(np.mgrid[10:1480:50, 10:780:50].reshape(2, -1).T)[:60]
        found, image = np.hstack([corners, corners + 20]), Image.new("RGB", (1500, 800), "darkgreen")
        for box in found.tolist():
            ImageDraw.Draw(image).ellipse(box, "white")
        image.save(path := tmp_path / f"{seed}.jpg")
        return Sample(path, image.size, Objects.of(found, [0] * len(found)))

    drafter, unseen = Drafter(None, choose_hardware("cpu")), scene(1)
    drafter.add([scene(0)], ("ball",))
    assert not drafter.can_draft
    drafter.take_waiting(1)
    for _ in range(2):
        drafter.learn_newest()
    found, classes = drafter.draft(unseen.image)
    assert set(classes) == {0}
    assert (boxes.iou(unseen.objects.boxes, found.boxes[:60]).max(1) > 0.6).mean() > 0.5
