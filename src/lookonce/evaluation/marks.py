"""Labels as marks to draw."""

from lookonce.data.dataset import Objects
from lookonce.drawing import GREY, Mark, class_colour


def label_marks(objects: Objects, classes: tuple[str, ...]) -> list[Mark]:
    return [
        Mark(box, GREY, classes[index], " (ignored)") if ignored else Mark(box, class_colour(index), classes[index])
        for box, index, ignored in zip(objects.boxes.tolist(), objects.class_ids.tolist(), objects.ignored, strict=True)
    ]
