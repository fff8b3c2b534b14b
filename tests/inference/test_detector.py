import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import lookonce
from lookonce.catalogue import ModelChoice, open_model
from lookonce.errors import FileError, LookonceError
from lookonce.images import read_image
from lookonce.inference import graphs, loading, selection
from lookonce.inference.graphs import graph_cache
from tests.doubles import Scripted, bright_spot_detector, spot
from tests.samples import LAYERS, anchor_spec, write

ENGINES = ["torch", "openvino", "onnxruntime"]


def canned(*rows, **spec_changes):
    """A detector whose engine gives these (row, box, scores)."""
    boxes, scores = np.zeros((1, 40, 4), np.float32), np.zeros((1, 40, 2), np.float32)
    for row, box, score in rows:
        boxes[0, row], scores[0, row] = box, score
    engine = Scripted(lambda _: (boxes, scores))
    engine.any_size = False
    return lookonce.Detector(replace(anchor_spec(), **spec_changes), engine)


@pytest.fixture(scope="module")
def pictures(shapes):
    return sorted((shapes / "images/val").iterdir())


def test_boxes_are_in_the_original_pixels_and_classes_do_not_suppress_each_other():
    rows = (0, [16, 24, 32, 60], [0.6, 0.9]), (1, [16, 24, 33, 60], [0.5, 0]), (20, [40, 20, 50, 30], [0.3, 0.1])
    found = canned(*rows, (21, [0, 0, 9, 9], [1, 1]), resize="letterbox")(np.zeros((128, 256, 3), np.uint8))
    assert found.boxes.tolist() == [[64, 32, 128, 128], [64, 32, 128, 128], [160, 16, 200, 56]]
    assert (found.class_ids.tolist(), found.strides.tolist()) == ([1, 0, 0], [32, 32, 16])
    assert found[found.scores > 0.5].names == ["1", "0"]


def test_nothing_found_is_empty():
    found = canned()(np.zeros((9, 9), np.uint8))
    assert (len(found), found.boxes.shape, found.to_dict()["detections"]) == (0, (0, 4), [])


def test_the_cap_on_candidates_says_when_it_cuts(monkeypatch, caplog):
    monkeypatch.setattr(selection, "MAX_CANDIDATES", 2)
    found = canned(*[(row, [row * 9, 0, row * 9 + 5, 5], [0.5 + row / 8, 0]) for row in range(4)])(
        np.zeros((9, 9), np.uint8)
    )
    assert found.scores.tolist() == [0.875, 0.75]
    assert "only that many" in caplog.text


@pytest.mark.parametrize("engine", ENGINES)
def test_path_pillow_and_array_agree(trained, pictures, engine):
    detector = lookonce.load(trained.model, engine=engine)
    with Image.open(pictures[0]) as image:
        results = [detector(source) for source in (pictures[0], str(pictures[0]), image, np.asarray(image))]
    assert len(results[0])
    assert all(np.array_equal(each.boxes, results[0].boxes) for each in results)


def test_batch_norm_is_frozen_when_predicting(trained, pictures):
    engine = lookonce.load(trained.model, engine="torch", precision="float32").engine
    pixels = read_image(pictures[0])[None, :96, :96]
    beside_white = engine(np.concatenate([pixels, np.full_like(pixels, 255)]))[1][:1]
    assert engine(pixels)[1] == pytest.approx(beside_white, abs=1e-5)


def test_engines_agree_and_bfloat16_keeps_boxes_sharp(trained, pictures):
    pixels = np.tile(read_image(pictures[0])[None, :96, :96], (1, 1, 10, 1))
    exact, same, rough = (
        lookonce.load(trained.model, size="960x96", engine=engine, precision=precision).engine(pixels)
        for engine, precision in (("torch", "float32"), ("openvino", "float32"), ("openvino", "bfloat16"))
    )
    assert same[0] == pytest.approx(exact[0], abs=1e-2)
    assert same[1] == pytest.approx(exact[1], abs=1e-4)
    assert np.abs(rough[0] - exact[0])[0, :, 0].mean() < 0.2  # bfloat16 itself steps by 4 pixels at 900


@pytest.mark.parametrize("engine", ENGINES)
def test_a_letterboxed_picture_is_padded_only_to_the_stride(trained, pictures, engine):
    detector = lookonce.load(trained.model, engine=engine, precision="float32", resize="letterbox", size=192)
    exact = lookonce.load(trained.model, engine="torch", precision="float32", size="192x96")
    wide = np.hstack([read_image(path) for path in pictures[:2]])
    assert len(exact(wide))
    assert detector(wide).boxes == pytest.approx(exact(wide).boxes, abs=0.02)
    assert detector(wide).strides.tolist() == exact(wide).strides.tolist()
    assert len(detector(wide.swapaxes(0, 1), conf=0.01))


def test_a_batch_may_mix_shapes():
    detector = bright_spot_detector(replace(anchor_spec(size=(128, 128)), resize="letterbox"))
    detector.engine.batch = 3
    found = detector.stream([spot(0), spot(1, (64, 128)), spot(2), spot(3, (128, 100))])
    assert [each.boxes.tolist() for each in found] == [[[x, 16, x + 16, 32]] for x in (0, 4, 8, 12)]


def test_the_next_engine_stands_in_for_one_that_is_not_installed(trained, monkeypatch):
    monkeypatch.setattr(loading, "find_spec", lambda name: name != "openvino")
    assert "ONNX Runtime" in repr(lookonce.load(trained.model, device="cpu"))
    with pytest.raises(LookonceError, match="pip install openvino"):
        lookonce.load(trained.model, engine="openvino")


def test_two_processes_may_compile_into_one_cache(trained, pictures, monkeypatch):
    monkeypatch.setenv("LOOKONCE_CACHE", "cache")
    command = [sys.executable, "-m", "lookonce", "predict", pictures[0], "--model", trained.model, "--json"]
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(subprocess.check_output, [[*command, "--device", "cpu"]] * 2)
    (entry,) = graph_cache().folder.iterdir()
    assert first == second
    assert graph_cache().fetch(entry.name)


@pytest.mark.parametrize("engine", ENGINES)
def test_streams_and_threads_give_the_same_as_calls(trained, pictures, engine):
    detector = lookonce.load(trained.folder, engine=engine, device="cpu")
    expected = [detector(path).to_dict() for path in pictures]
    assert [found.to_dict() for found in detector.stream(pictures[0].parent)] == expected
    with ThreadPoolExecutor(4) as pool:
        assert [found.to_dict() for found in pool.map(detector, pictures)] == expected


def test_a_stream_can_pass_broken_files(pictures):
    sources, errors = [write("broken.jpg", "x"), pictures[0]], []
    assert [found.source for found in canned().stream(sources, on_error=errors.append)] == [str(pictures[0])]
    assert [error.file for error in errors] == sources[:1]
    with pytest.raises(FileError):
        list(canned().stream(sources))


def test_an_untrained_model_does_not_predict():
    with pytest.raises(LookonceError, match="no trained weights"):
        lookonce.load("yolov3-tiny")


def test_a_cached_graph_runs_without_pytorch(trained, pictures):
    count = len(lookonce.load(trained.model)(pictures[0]))
    program = "import sys, lookonce; print(len(lookonce.load(sys.argv[1])(sys.argv[2])), 'torch' in sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", program, trained.model, pictures[0]], text=True)
    assert printed == f"{count} False\n"


def test_the_graph_cache_is_never_stale_or_trusted_blindly(tmp_path, monkeypatch):
    monkeypatch.setenv("LOOKONCE_CACHE", "cache")
    source, image = LAYERS / "v2-reorg-region.weights", read_image(LAYERS / "v2-reorg-region.png")[None]

    def scores(weights):
        return lookonce.load(source.with_suffix(".cfg"), weights=write("a.weights", weights)).engine(image)[1]

    first = scores(source.read_bytes())
    (entry,) = graph_cache().folder.iterdir()
    whole = entry.read_bytes()
    entry.write_bytes(whole[:500] + bytes(200) + whole[700:])
    assert np.array_equal(scores(source.read_bytes()), first)
    assert graph_cache().fetch(entry.name) is not None

    monkeypatch.setattr(graphs, "MAX_CACHE_BYTES", len(whole) + 1000)
    assert not np.array_equal(scores(source.read_bytes()[:-400] + bytes(400)), first)
    assert not entry.exists()

    monkeypatch.setenv("LOOKONCE_CACHE", str(write("a file", "") / "cache"))
    assert np.array_equal(scores(source.read_bytes()), first)


def test_the_first_calls_of_a_process_may_come_from_many_threads(trained, pictures):
    program = """import sys, lookonce, concurrent.futures as futures
detector = lookonce.load(sys.argv[1], size=320)
print(len({str(found) for found in futures.ThreadPoolExecutor(12).map(detector, sys.argv[2:] * 50)}))"""
    assert subprocess.check_output([sys.executable, "-c", program, trained.model, pictures[0]], timeout=120) == b"1\n"


def test_ctrl_c_works_after_detectors_are_freed(trained):
    program = """import gc, signal, sys, lookonce
signal.signal(signal.SIGINT, lambda *_: print("handled"))
detectors = [lookonce.load(sys.argv[1], device="cpu") for _ in range(2)]
while detectors:
    del detectors[0]
    gc.collect()
signal.raise_signal(signal.SIGINT)"""
    assert subprocess.check_output([sys.executable, "-c", program, trained.model], text=True) == "handled\n"


def test_a_compiled_nano_with_trimmed_padding_agrees_with_pytorch():
    model = open_model(ModelChoice("nano-voc", size=128, resize="pad"))
    model = replace(model, spec=replace(model.spec, trim_padding=True))
    compiled, exact = (loading.open_engine(model, engine, "cpu", "float32") for engine in ("openvino", "torch"))
    for shape in (64, 128), (128, 96):
        pixels = np.random.default_rng(0).integers(0, 256, (1, *shape, 3), np.uint8)
        assert compiled(pixels)[0] == pytest.approx(exact(pixels)[0], abs=0.02)
    shapes = []
    spy = Scripted(lambda pixels: shapes.append(pixels.shape) or compiled(pixels))
    lookonce.Detector(model.spec, spy)(np.zeros((90, 160, 3), np.uint8))
    assert shapes == [(1, 96, 128, 3)]
