"""A trained model that teaches another: with its features, and with pseudo-labels for unlabelled pictures."""

import logging
import shutil
import tempfile
import time
import weakref
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image

from lookonce import names
from lookonce.catalogue import ModelChoice, open_model
from lookonce.checkpoint import Checkpoint
from lookonce.data.dataset import Objects, Sample
from lookonce.data.windows import FEATURE_STRIDE, TeacherFeatures
from lookonce.detections import Detections
from lookonce.drawing import jpeg_bytes
from lookonce.errors import FileError, LookonceError
from lookonce.inference.detector import Detector
from lookonce.inference.draft_labels import one_box_per_object
from lookonce.inference.torch_engine import TorchEngine
from lookonce.inference.video import Video
from lookonce.models.hardware import Hardware
from lookonce.models.model import Model
from lookonce.resize import Resized, fit
from lookonce.spec import ModelSpec
from lookonce.team import Team
from lookonce.training.distillation.features import FeatureLoss, Projection
from lookonce.training.distillation.unlabelled import VideoFrame
from lookonce.training.feature_cache.cache import FeatureCache, one_core_each
from lookonce.training.options import Options

log = logging.getLogger(__name__)

_TIME_SHARE = 0.4
_FOR_PROJECTION = 64  # pictures, which are seen however short the time
_MAX_WITH_FEATURES = 20_000  # pictures, at 65 kB each
_IGNORED_SHARE = 0.5  # a detection with this share of the teacher's threshold is neither a label nor background


def open_teacher(options: Options, student: ModelSpec) -> Checkpoint | None:
    if options.teacher is None and options.unlabelled is not None:
        raise LookonceError("--unlabelled needs a --teacher to label them: train base first, and give its run")
    if options.teacher is not None and student.cached_layer is not None:
        raise LookonceError(f"{student.name} takes no teacher; add --model nano")
    return None if options.teacher is None else open_model(ModelChoice(options.teacher))


class Teacher:
    def __init__(
        self, source: Checkpoint, student: ModelSpec, unlabelled: list[Sample | VideoFrame], hardware: Hardware
    ) -> None:
        spec, self._unlabelled = source.spec, unlabelled
        if not source.complete:
            raise LookonceError(f"the teacher {spec.name} has no trained weights; train it first, and give its run")
        cached, probe = spec.cached_layer is not None and spec.tiling is None, student.trained_scales[0].probe
        self.feature_loss = FeatureLoss(student, probe) if cached and probe is not None else None
        if self.feature_loss is None and not unlabelled:
            raise LookonceError(f"{spec.name} can teach {student.name} only through pictures given as --unlabelled")
        matches = names.match(student.classes, spec.classes)
        known = {*matches, *student.kept_classes}
        unknown = [name for index, name in enumerate(student.classes) if index not in known]
        if unlabelled and unknown:
            raise LookonceError(f"the teacher does not know {unknown[0]}, so it cannot label; train it on this data")
        self._class_ids = np.full(len(spec.classes), -1)
        self._class_ids[list(matches.values())] = list(matches)

        model = hardware.place(Model.from_checkpoint(source).fused())
        room = _FOR_PROJECTION * (spec.shapes[0].values + spec.shapes[1].values)
        self._features = FeatureCache(model, hardware, room, len(unlabelled)) if cached else None
        features = self._features.of_batch if self._features else None
        self._detector = Detector(spec, TorchEngine(model, hardware, features), quiet=True)

    def teach(
        self, labelled: list[Sample], seconds: float, count: int | None, team: Team, report: Callable[[float], None]
    ) -> tuple[list[Sample], dict[Sample, TeacherFeatures], int]:
        """The pictures that it labelled, its features, and how many pictures it ran on (`count`, on resuming)."""
        start, known = time.monotonic(), set(labelled)
        pictures = [*(labelled if self.feature_loss else ()), *self._unlabelled]
        order = [pictures[index] for index in np.random.default_rng(0).permutation(len(pictures))][:count]
        features, project = self._features, None

        def outputs_for(index: int) -> tuple[Sample, TeacherFeatures | None] | None:
            if (opened := first[index] if index < len(first) else self._open(order[index])) is None:
                return None
            sample, resized = opened
            if sample not in known:
                found = self._detector.detect_resized([resized], _IGNORED_SHARE * self._detector.spec.threshold)[0]
                sample = replace(sample, objects=self._labels(found))
            if not (project and features and index < _MAX_WITH_FEATURES):
                return sample, None
            corner, size = np.array([resized.placement.offset, resized.placement.scaled]) / FEATURE_STRIDE
            (left, top), (right, bottom) = np.rint([corner, corner + np.maximum(size, 2)]).astype(int)
            return sample, project(features(resized.pixels)[top:bottom, left:right])  # without the padding

        outputs = []
        with one_core_each() as pool:
            first = list(pool.map(self._open, order[:_FOR_PROJECTION])) if self.feature_loss else []
            if features and any(first):
                project = Projection(list(pool.map(features, [resized.pixels for _, resized in filter(None, first)])))
            for each in pool.map(outputs_for, range(len(order))):
                outputs.append(each)
                report(len(outputs) / len(order))
                if count is None and len(outputs) >= len(first) and time.monotonic() > start + _TIME_SHARE * seconds:
                    break
        count = min(team.gather(len(outputs)))
        taught = dict(filter(None, outputs[:count]))
        new = [sample for sample in taught if sample not in known]
        log.info("The teacher took %.0f s for %d of %d pictures.", time.monotonic() - start, count, len(pictures))
        if self._unlabelled:
            boxes = sum(np.count_nonzero(~sample.objects.ignored) for sample in new)
            log.info("It found %d objects in %d unlabelled ones.", boxes, len(new))
        return new, {sample: maps for sample, maps in taught.items() if maps is not None}, count

    def _open(self, picture: Sample | VideoFrame) -> tuple[Sample, Resized] | None:
        try:
            if isinstance(picture, VideoFrame):
                image = Image.fromarray(Video(picture.video).frame(picture.number))
                with tempfile.NamedTemporaryFile(suffix=".jpg", dir=self._frames, delete=False) as file:
                    file.write(jpeg_bytes(image))
                picture = Sample(Path(file.name), image.size, Objects.of())
            return picture, fit(picture.image, self._detector.spec)
        except FileError as error:
            log.warning("%s; the teacher passes over it", error)
            return None

    @cached_property
    def _frames(self) -> str:
        folder = tempfile.mkdtemp(prefix="lookonce-frames-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return folder

    def _labels(self, found: Detections) -> Objects:
        """An object gets one class, the one that the teacher scores highest."""
        found = one_box_per_object(found[self._class_ids[found.class_ids] >= 0])
        return Objects.of(found.boxes, self._class_ids[found.class_ids], found.scores < self._detector.spec.threshold)
