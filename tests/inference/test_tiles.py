"""Most of these use a network that is perfect within a tile, so that every error comes from the tiling."""

import threading
import tracemalloc
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

import lookonce
from lookonce.boxes import iou
from lookonce.checkpoint import read_checkpoint, write_checkpoint
from lookonce.errors import LookonceError
from lookonce.images import read_image
from lookonce.inference import detector as detector_module
from lookonce.inference import selection
from lookonce.resize import fit
from lookonce.spec import Nms
from lookonce.tiling import Tiling
from tests.doubles import Scripted, bright_spot_detector
from tests.samples import anchor_spec, dense_spec, write

COLOURS = np.random.default_rng(0).integers(1, 256, (400, 3), np.uint8)


def tiled(engine, tiling, size=(128, 128), **changes):
    return lookonce.Detector(replace(dense_spec(size=size), tiling=tiling, **changes), Scripted(engine))


def by_colour(count, jitter=0.0):
    """An engine that finds the visible part of each of the first `count` colours, all as one class."""

    def find(pixels):
        boxes, scores = np.zeros((len(pixels), 256, 4), np.float32), np.zeros((len(pixels), 256, 2), np.float32)
        for index, image in enumerate(pixels):
            rng = np.random.default_rng(image.sum())
            for row, colour in enumerate(COLOURS[:count]):
                x, y, width, height = cv2.boundingRect(cv2.inRange(image, colour, colour))
                if width and height:
                    boxes[index, row] = np.array([x, y, x + width, y + height]) + rng.uniform(-jitter, jitter, 4)
                    scores[index, row, 0] = rng.uniform(0.5, 0.9)
        return boxes, scores

    return find


def painted(boxes, size=(500, 400), shape="rectangle"):
    """The picture, and the box of what can be seen of each object."""
    image = np.zeros((size[1], size[0], 3), np.uint8)
    for (left, top, right, bottom), colour in zip(np.array(boxes).tolist(), COLOURS.tolist(), strict=False):
        if shape == "rectangle":
            image[top:bottom, left:right] = colour
        elif shape == "slanted":
            cv2.line(image, (left, top), (right, bottom), colour, 14)
        else:
            centre, size = ((left + right) / 2, (top + bottom) / 2), (right - left, bottom - top)
            cv2.ellipse(image, (centre, size, 0), colour, -1)
    seen = np.array([cv2.boundingRect(cv2.inRange(image, colour, colour)) for colour in COLOURS[: len(boxes)]])
    return image, np.hstack([seen[:, :2], seen[:, :2] + seen[:, 2:]]).astype(np.float32)


def assert_one_box_each(found, truth, least=0.99):
    assert len(found) == len(truth)
    assert iou(truth, found.boxes).max(1).min() > least


TILINGS = [Tiling((500,), 32), Tiling((500,), 90), Tiling((500, 128), 32), Tiling.of_window(128, (128, 128))]


@pytest.mark.parametrize("shape", ["rectangle", "ellipse", "slanted"])
@pytest.mark.parametrize("tiling", TILINGS)
@pytest.mark.parametrize("side", [12, 30, 70, 140, 330])
def test_an_object_of_any_size_gets_one_box_wherever_it_lies(side, tiling, shape):
    detector, rng = tiled(by_colour(1), tiling), np.random.default_rng(side)
    for _ in range(12):
        size = (side * rng.uniform(0.8, 1.2, 2)).astype(int)
        corner = rng.integers(0, (500, 400) - size)
        image, truth = painted([[*corner, *corner + size]], shape=shape)
        assert_one_box_each(detector(image), truth, 0.99 if len(tiling.sides) == 1 else 0.6)


@pytest.mark.parametrize("nms", [Nms(), Nms("vote", 0.6)])
@pytest.mark.parametrize("shape", ["rectangle", "ellipse"])
@pytest.mark.parametrize(("width", "height"), [(27, 31), (45, 38), (70, 90), (150, 40), (160, 190)])
def test_a_crowd_of_touching_objects_stays_apart(width, height, shape, nms):
    corners = [(x, y) for x in range(0, 500 - width, width) for y in range(0, 400 - height, height)]
    image, truth = painted([(x, y, x + width, y + height) for x, y in corners], shape=shape)
    assert_one_box_each(tiled(by_colour(len(truth), jitter=1), Tiling((500,), 32), nms=nms)(image), truth, 0.8)


@pytest.mark.parametrize("tiling", TILINGS)
def test_small_objects_in_front_of_a_large_one_survive(tiling):
    image, truth = painted([(20, 30, 470, 380), *[(x, x - 30, x + 24, x - 6) for x in range(80, 380, 33)]])
    assert_one_box_each(tiled(by_colour(len(truth)), tiling)(image), truth, 0.6)


def test_a_misread_fragment_is_left_to_the_tile_that_sees_it_whole():
    def find(pixels):
        boxes, scores = by_colour(1)(pixels)
        return boxes, scores[..., ::-1] if boxes[0, 0, 2] == 128 else scores

    image, truth = painted([(118, 20, 148, 50)], (224, 128))
    found = tiled(find, Tiling((224,), 32))(image)
    assert (found.boxes.tolist(), found.class_ids.tolist()) == (truth.tolist(), [0])


def test_a_piece_that_the_next_tile_does_not_continue_is_kept_with_a_lower_score():
    def find(pixels):
        boxes, scores = by_colour(1)(pixels)
        return boxes, np.float32(0.8) * (scores > 0) * (boxes[0, 0, 0] > 0)

    found = tiled(find, Tiling((224,), 32))(painted([(60, 20, 170, 50)], (224, 128))[0])
    assert (found.boxes.tolist(), found.scores.tolist()) == ([[60, 20, 128, 50]], [pytest.approx(0.6)])


@pytest.mark.parametrize("window", [64, 300])
@pytest.mark.parametrize("channels", [1, 3])
def test_a_window_is_scaled_to_the_network(window, channels):
    image = np.zeros((400, 500, 3), np.uint8)
    image[200:220, 310:330] = 255
    spec = replace(anchor_spec(size=(128, 128)), tiling=Tiling.of_window(window, (128, 128)), channels=channels)
    assert bright_spot_detector(spec)(image).boxes == pytest.approx(np.array([[310, 200, 330, 220]]), abs=3)


def test_tens_of_thousands_of_objects_pass_the_cap_in_little_memory():
    corners = np.indices((16, 16)).reshape(2, -1).T * 8
    boxes = np.hstack([corners + 3, corners + 5]).astype(np.float32)[None]
    scores = np.tile(np.float32([0.9, 0]), (1, 256, 1))
    detector = tiled(lambda _: (boxes, scores), Tiling((1568,), 32), nms=Nms("vote", 0.6))
    tracemalloc.start()
    found = detector(np.zeros((1568, 1568, 3), np.uint8))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(found) == (1568 // 8) ** 2 > selection.MAX_CANDIDATES
    assert peak < 100e6


def test_large_pictures_in_a_stream_are_held_one_at_a_time(monkeypatch):
    monkeypatch.setattr(detector_module, "LARGE_PIXELS", 1000)
    Image.new("RGB", (300, 300)).save("a.png")
    detector, locked, errors = tiled(by_colour(1), Tiling((300,), 32)), [], []
    monkeypatch.setattr(
        detector_module, "fit", lambda *given: locked.append(detector._one_large_picture.locked()) or fit(*given)
    )
    assert len(list(detector.stream(["a.png"] * 3))) == 3
    assert locked == [True] * 3
    assert not list(detector.stream(write("broken.jpg", "x"), on_error=errors.append))
    assert len(errors) == 1


def test_the_tiles_of_one_picture_run_side_by_side():
    meeting = threading.Barrier(2, timeout=60)

    def find(pixels):
        meeting.wait()
        return by_colour(1)(pixels)

    image, truth = painted([(9, 9, 40, 40)], (224, 128))
    assert_one_box_each(tiled(find, Tiling((224,), 32))(image), truth)


@pytest.fixture(scope="module")
def mosaic(shapes):
    pictures = [read_image(path) for path in sorted((shapes / "images/val").iterdir())[:6]]
    return np.vstack([np.hstack(pictures[:3]), np.hstack(pictures[3:])])


@pytest.fixture(scope="module")
def tiled_model(trained, tmp_path_factory):
    checkpoint, path = read_checkpoint(trained.model), tmp_path_factory.mktemp("tiled") / "model.safetensors"
    spec = replace(checkpoint.spec, resize="pad", tiling=Tiling((288,), 40))
    write_checkpoint(replace(checkpoint, spec=spec), path)
    return path


def test_engines_exports_streams_and_thresholds_agree(tiled_model, mosaic):
    reference = lookonce.load(tiled_model, engine="torch", precision="float32")
    expected, weaker = reference(mosaic), reference(mosaic, 0.001)
    assert len(expected) >= 6
    assert weaker[weaker.scores > reference.spec.threshold].boxes == pytest.approx(expected.boxes)
    (export,) = lookonce.export(tiled_model, batch=4)
    for model, engine in (tiled_model, "openvino"), (tiled_model, "onnxruntime"), (export, None):
        detector = lookonce.load(model, engine=engine, precision="float32")
        for found in detector(mosaic), *detector.stream([mosaic] * 2):
            assert_one_box_each(found, expected.boxes)
    together = reference.detect_resized([fit(each, reference.spec) for each in (mosaic[:50], mosaic)], 0.001)
    assert_one_box_each(together[1][: len(expected)], expected.boxes)


def test_size_trades_a_models_tiles_down_to_one_pass(trained, tiled_model, mosaic):
    one_pass = lookonce.load(tiled_model, size=96, engine="torch")
    padded = lookonce.load(trained.model, resize="pad", engine="torch")
    assert "(1 tile and" in repr(one_pass)
    assert len(padded(mosaic, 0.05))
    assert one_pass(mosaic, 0.05).boxes == pytest.approx(padded(mosaic, 0.05).boxes)


def test_any_model_takes_a_tile_size(trained, tiled_model):
    (export,) = lookonce.export(trained.model)
    for model in trained.model, tiled_model, export:
        assert lookonce.load(model, tile=200).spec.tiling == Tiling((), 19, 200)
    assert lookonce.load(tiled_model, tile=200, size=128, engine="torch").spec.size == (128, 128)
    for tile in 0, 1.5, "wide":
        with pytest.raises(LookonceError, match="tile"):
            lookonce.load(trained.model, tile=tile)


def test_the_commands_take_a_tile_size(cli, trained, shapes):
    exported = cli("export", trained.model, "--tile", 80).out.strip()
    assert lookonce.load(exported).spec.tiling.window == 80
    for command in ("predict", shapes / "images/val/0000.jpg"), ("val", shapes):
        result = cli(*command, "--model", exported, "--tile", 90, "--json")
        assert (result.code, "tiles of 90 pixels" in result.err) == (0, True)


def test_int8_calibrates_on_tiles(tiled_model, shapes):
    scores = [
        lookonce.evaluate(lookonce.export(tiled_model, "openvino", size=120, int8=int8)[0], shapes).ap50
        for int8 in (None, shapes)
    ]
    assert scores[0] > 0.5
    assert scores[1] == pytest.approx(scores[0], abs=0.05)


def test_darknet_files_say_that_they_lose_the_tiling(tiled_model, caplog):
    cfg, *_ = lookonce.export(tiled_model, "darknet")
    assert "letter_box=1" in cfg.read_text()
    assert "cannot say that the model expects pictures scaled to 288 pixels" in caplog.text


def test_an_export_tells_its_reader_what_to_do(tiled_model, caplog):
    import onnx

    caplog.set_level("INFO", "lookonce")
    (export,) = lookonce.export(tiled_model, size=300)
    metadata = {entry.key: entry.value for entry in onnx.load(export).metadata_props}
    assert (metadata["resize"], metadata["padding"]) == ("pad", "114")
    assert metadata["tiling"] == '{"sides":[300],"overlap":40,"window":null}'
    assert "longer side to 300 pixels" in metadata["preprocessing"]
    assert metadata["preprocessing"] in caplog.text
    assert lookonce.load(export, size=200).spec.tiling.sides == (200,)
