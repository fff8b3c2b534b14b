"""Quantising an exported graph to 8 bits on a user's pictures, and measuring what that costs."""

import contextlib
import io
import logging
import random
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import compress
from typing import Any

import numpy as np

from lookonce import boxes
from lookonce.data.dataset import Dataset, Sample
from lookonce.data.reading import load_dataset
from lookonce.data.splits import scoring_samples, training_samples
from lookonce.errors import FileError, LookonceError
from lookonce.evaluation.scores import Scores
from lookonce.evaluation.scoring import evaluate, match_classes
from lookonce.files import PathLike
from lookonce.images import Pixels
from lookonce.inference.detector import Detector
from lookonce.inference.exported import Exported, as_images
from lookonce.inference.loading import open_engine
from lookonce.layer_specs import Dense, Dinov2
from lookonce.resize import cut_tile, fit, fit_level
from lookonce.spec import ModelSpec

log = logging.getLogger(__name__)

_CALIBRATION_PICTURES, _SCORED_PICTURES = 128, 500
_NOTABLE_LOSS = 0.02  # of AP


class Calibration:
    def __init__(self, data: Dataset | PathLike, spec: ModelSpec, batch: int) -> None:
        if not (find_spec("nncf") and find_spec("onnxruntime")):
            raise LookonceError("--int8 needs NNCF and ONNX Runtime; run: pip install nncf onnxruntime")
        dataset = load_dataset(data)
        match_classes(spec.classes, dataset.classes)
        scored = _some(scoring_samples(dataset, None, spec.trained_on), _SCORED_PICTURES)
        self._scored = Dataset(dataset.format, dataset.classes, {"val": scored}, [])
        taken = {sample.image for sample in scored}
        others = [s for s in training_samples(dataset) if s.image not in taken] if dataset.trainable else []
        self._pixels: list[Pixels] = []
        rng = random.Random(0)
        for sample in _some(others or scored, _CALIBRATION_PICTURES):
            with contextlib.suppress(FileError):  # a few pictures fewer calibrate as well
                self._pixels.append(_input(sample, spec, rng))
        self._spec, self._batch = spec, batch

    def quantise(self, graph: Any) -> Any:
        """`graph` is ONNX's or OpenVINO's. Only the network's layers change, and the box arithmetic stays float32."""
        import nncf

        log.info("Calibrating on %d pictures.", len(self._pixels))
        count, pixels = -(-len(self._pixels) // self._batch), np.stack(self._pixels)
        batches = np.resize(pixels, (count, self._batch, *pixels.shape[1:]))
        # The dense head's last layers hold fine box distances beside large logits, which one 8-bit scale blurs.
        dense = [scale for scale in self._spec.scales if isinstance(scale.layer, Dense)]
        outputs = [rf"^/model/layers\.{index}/" for scale in dense for index in (scale.position, *scale.inputs)]
        with contextlib.redirect_stdout(io.StringIO()), _silenced("nncf"), _silenced("torch.utils.cpp_extension"):
            return nncf.quantize(
                graph,
                nncf.Dataset(list(batches), lambda batch: {"images": as_images(batch)}),
                preset=nncf.QuantizationPreset.MIXED,
                subset_size=count,
                model_type=nncf.ModelType.TRANSFORMER if isinstance(self._spec.layers[0], Dinov2) else None,
                ignored_scope=nncf.Scope(patterns=[r"^(?!/model/layers\.|images)", *outputs], validate=False),
                # Processors without VNNI add pairs of products in 16 bits, which overflows unless weights keep to 7.
                advanced_parameters=nncf.AdvancedQuantizationParameters(overflow_fix=nncf.OverflowFix.ENABLE),
            )

    def score(self, exported: Exported) -> Scores:
        with _silenced("lookonce.evaluation"):  # the classes that do not match have been named
            return evaluate(Detector(exported.spec, open_engine(exported), quiet=True), self._scored, split="val")

    def report(self, before: Scores, exported: Exported) -> None:
        after = self.score(exported)
        log.log(
            logging.WARNING if before.ap - after.ap > _NOTABLE_LOSS else logging.INFO,
            "On %d pictures, AP is %.3f before int8 and %.3f after; AP50 is %.3f and %.3f.",
            *(after.images, before.ap, after.ap, before.ap50, after.ap50),
        )


def _input(sample: Sample, spec: ModelSpec, rng: random.Random) -> Pixels:
    """The picture as the network takes it, or one of its tiles. Those with objects give the largest activations."""
    finest = fit(sample.image, spec)
    if spec.tiling is None:
        return finest.pixels
    level = rng.choice(spec.tiling.levels(finest.placement.source, spec.size))
    fitted, tiles = fit_level(finest, level, spec), level.tiles
    windows = np.array([tile.window for tile in tiles], np.float32)
    has_objects = boxes.iou(windows, fitted.placement.to_input(sample.objects.boxes)).sum(1) > 0
    return cut_tile(fitted, rng.choice(list(compress(tiles, has_objects)) or tiles), spec.size)


@contextlib.contextmanager
def _silenced(name: str) -> Iterator[None]:
    logger = logging.getLogger(name)
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)


def _some(samples: list[Any], count: int) -> list[Any]:
    return random.Random(0).sample(samples, min(count, len(samples)))
