"""A model that keeps learning from the confirmed photos, and drafts boxes for the others."""

import random
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from lookonce import boxes, names
from lookonce.catalogue import ModelChoice, open_model
from lookonce.checkpoint import Checkpoint
from lookonce.data.dataset import Objects, Sample
from lookonce.data.scale import ObjectSizes
from lookonce.detections import Detections
from lookonce.images import ImageLike
from lookonce.inference.detector import Detector
from lookonce.inference.draft_labels import one_box_per_object
from lookonce.inference.torch_engine import TorchEngine
from lookonce.labelling.examples import MAX_PHOTOS, Examples
from lookonce.models.hardware import Hardware
from lookonce.spec import ModelSpec
from lookonce.training import plan
from lookonce.training.kept_classes import pictures_with
from lookonce.training.learner import Learner
from lookonce.training.recipe import RECIPES
from lookonce.training.start import starting_model, starting_spec

_LOWEST_SCORE, _MAX_DRAFTS = 0.05, 2000
_SAME_OBJECT_IOU = 0.4  # a model that has seen few photos gives loose doubles
_SAME_BOX_IOU = 0.8
_FIRST_STEPS, _QUICK_STEPS = 12, 4  # before a new model's first drafts, and after each later photo
_LR_SHARE, _WARM_UP_STEPS = 0.3, 10  # of the family's peak rate
_EMA_SHARE = 0.1
# An input's side is that of a square with the same area. `base` is held to the first of these, so that it is quick,
# and gives way to `nano` if the objects need more than the second.
_MAX_BASE_SIDE, _NANO_SIDE = 512, 1000
_RESCALE = 1.25  # a smaller change of scale does not repay computing the features again


class Drafter:
    """It starts from `model`, or else from the starting weights of `base` or `nano`, whichever suits the objects."""

    def __init__(self, model: str | None, hardware: Hardware) -> None:
        self._choice, self._hardware = ModelChoice(model or "base"), hardware
        self._chooses_family = model is None
        self._source = open_model(self._choice, for_training=True)
        self._known = self._source.spec.classes if self._source.complete else ()
        self._outputs: list[int] = []  # for each of the folder's classes, which of the model's it is
        self._classes = list(self._known)  # the model's; a class keeps its first name when the user renames it
        self._samples: dict[Path, Sample] = {}
        self._scaled_at = 0  # how many boxes there were when the scale was chosen
        self._learner: Learner | None = None
        self._examples: Examples | None = None
        self._waiting: list[Sample] = []  # not among the examples yet
        self._newest: list[Path] = []  # not trained on yet
        self._steps = 0
        if self._known:
            self._build(self._source, self._source.spec)

    def add(self, samples: list[Sample], classes: tuple[str, ...]) -> None:
        """Take confirmed photos, whose class ids index `classes`. Classes are only ever renamed or appended."""
        self._add_classes(classes)
        for sample in random.Random(0).sample(samples, min(len(samples), MAX_PHOTOS)):
            objects = replace(sample.objects, class_ids=np.array(self._outputs, np.int64)[sample.objects.class_ids])
            self._samples.pop(sample.image, None)
            self._samples[sample.image] = mapped = replace(sample, objects=objects)
            self._waiting = [*(each for each in self._waiting if each.image != sample.image), mapped]
            self._newest.append(sample.image)
        if not (count := sum(len(sample.objects) for sample in self._samples.values())):
            return
        source = self._learner.checked_average().checkpoint() if self._learner else self._source
        spec = source.spec
        if self._choice.is_built_in and count >= 2 * self._scaled_at:
            source, spec = self._rescaled(source)
            self._scaled_at = count
        spec = self._with_a_branch(source) if spec.branches else spec.with_classes(self._classes)
        if self._learner is None or spec != self._learner.model.spec:
            self._build(source, spec)

    @property
    def has_waiting(self) -> bool:
        return self._examples is not None and bool(self._waiting)

    @property
    def has_examples(self) -> bool:
        return self.has_waiting or bool(self._examples)

    @property
    def can_draft(self) -> bool:
        return self._steps > 0 or bool(self._known)

    @property
    def steps_a_photo(self) -> int:
        """Few on cached features, where more would only learn the same views by heart."""
        return 6 if self._examples is not None and self._examples.features else 40

    def take_waiting(self, seconds: float) -> None:
        """Prepare the photos that wait to be trained on, newest first, for about that long."""
        end = time.monotonic() + seconds
        while self._examples is not None and self._waiting and (time.monotonic() < end or not self._examples):
            self._examples.add(self._waiting.pop())

    def add_view(self) -> bool:
        return self._examples is not None and self._examples.add_view()

    def learn_newest(self) -> None:
        """A few steps, each with the photos that have come since the last call."""
        newest, self._newest = self._newest, []
        for _ in range(_QUICK_STEPS if self.can_draft else _FIRST_STEPS):
            self.step(newest)

    def step(self, including: Sequence[Path] = ()) -> None:
        assert self._learner is not None and self._examples is not None
        self._steps += 1
        self._learner.step(self._examples.batch(including), _LR_SHARE * min(1, self._steps / _WARM_UP_STEPS))
        self._learner.losses()  # raises if the loss is not finite

    def draft(self, image: ImageLike) -> tuple[Detections, list[int | str]]:
        """One box for each object, and its class: a number among the folder's, or else the model's name for it."""
        assert self._learner is not None and self._examples is not None
        model, cache = self._learner.checked_average(), self._examples.features
        engine = TorchEngine(model, self._hardware, cache.of_batch if cache else None)
        found = Detector(model.spec, engine, quiet=True)(image, _LOWEST_SCORE)
        found = _by_any_class(one_box_per_object(found, _SAME_OBJECT_IOU)[:_MAX_DRAFTS], found)
        numbers = {output: class_id for class_id, output in enumerate(self._outputs)}
        return found, [numbers.get(output, found.classes[output]) for output in found.class_ids.tolist()]

    def _add_classes(self, classes: tuple[str, ...]) -> None:
        matches = names.match(classes, self._known) if self._known else {}
        for index in range(len(self._outputs), len(classes)):
            if index in matches and matches[index] not in self._outputs:
                self._outputs.append(matches[index])
            else:
                self._outputs.append(len(self._classes))
                self._classes.append(f"new class {len(self._classes)}")

    def _with_a_branch(self, source: Checkpoint) -> ModelSpec:
        """For a model that had classes added: its last branch learns all that have boxes, and the others are kept."""
        classes, samples = tuple(self._classes), list(self._samples.values())
        pictures = pictures_with(samples, len(classes))
        kept = [index for index in range(len(self._known)) if not pictures[index]]
        return starting_spec(source, classes, samples, kept)

    def _rescaled(self, source: Checkpoint) -> tuple[Checkpoint, ModelSpec]:
        """The weights and the spec that suit the objects. Every box counts the same here, as each is as much work."""
        samples = [
            replace(sample, objects=Objects.of(sample.objects.boxes, np.zeros(len(sample.objects))))
            for sample in self._samples.values()
        ]
        sizes, running = ObjectSizes.of(samples), self._scaled_at > 0
        family = source.spec.family
        if self._chooses_family:
            limit = _NANO_SIDE * (1 if not running else _RESCALE if family == "base" else 1 / _RESCALE)
            if (wanted := "nano" if sizes.wanted_side > limit else "base") != family:
                source, running, self._steps = open_model(ModelChoice(wanted), for_training=True), False, 0
        spec = plan.with_chosen_input(source.spec, self._choice, samples)
        if spec.cached_layer is not None:
            spec = replace(spec, size=sizes.size(min(sizes.wanted_side, _MAX_BASE_SIDE)), tiling=None)
        change = max(_side(spec), _side(source.spec)) / min(_side(spec), _side(source.spec))
        return source, source.spec if running and change < _RESCALE else spec

    def _build(self, source: Checkpoint, spec: ModelSpec) -> None:
        spec = replace(spec, trim_padding=False)  # the cache holds features of whole inputs
        recipe = replace(RECIPES[spec.family], ema_share=_EMA_SHARE)
        model = starting_model(source, spec)
        self._learner = Learner(model, model.head.loss_settings({}), recipe, self._hardware)
        if self._examples is None or _input_of(self._examples.spec) != _input_of(spec):
            self._examples = Examples(model, recipe, self._hardware)
            self._waiting = list(self._samples.values())[-MAX_PHOTOS:]


def _by_any_class(kept: Detections, found: Detections) -> Detections:
    """`kept`, each scored by the sum over the classes that its box was `found` with.

    A right box of an unsure class still saves most of a drawing.
    """
    votes = (boxes.iou(kept.boxes, found.boxes) > _SAME_BOX_IOU) * found.scores
    scores = np.zeros_like(kept.scores)
    for class_id in np.unique(found.class_ids):
        scores += votes[:, found.class_ids == class_id].max(1)
    return replace(kept, scores=np.minimum(scores, 1))[np.argsort(-scores, kind="stable")]


def _input_of(spec: ModelSpec) -> tuple[object, ...]:
    return spec.family, spec.size, spec.resize, spec.tiling


def _side(spec: ModelSpec) -> int:
    return max(spec.tiling.sides if spec.tiling and spec.tiling.sides else spec.size)
