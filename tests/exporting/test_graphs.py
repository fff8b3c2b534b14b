import ast
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import onnx
import onnxruntime
import pytest

import lookonce
from lookonce.demo import draw_shapes
from lookonce.errors import LookonceError
from lookonce.images import read_image
from lookonce.models import tracing
from lookonce.openvino_core import CORE
from tests.samples import LAYERS, write


@pytest.fixture(scope="module")
def photo(shapes):
    return shapes / "images/val/0000.jpg"


@pytest.fixture(scope="module")
def exported(trained, tmp_path_factory):
    return lookonce.export(trained.model, out=tmp_path_factory.mktemp("onnx"))[0]


@pytest.fixture(scope="module")
def unseen(tmp_path_factory):
    """Enough pictures to compare two models. On 16, rounding alone moves AP by 0.02."""
    return draw_shapes(tmp_path_factory.mktemp("unseen") / "data", {"train": 2, "val": 200}, seed=5)


def rows_of(boxes, scores):
    return np.concatenate([(boxes[..., :2] + boxes[..., 2:]) / 2, boxes[..., 2:] - boxes[..., :2], scores], -1)


@pytest.mark.parametrize("cfg", sorted(LAYERS.glob("*.cfg")), ids=lambda path: path.stem)
def test_every_family_exports_and_opencv_runs_it(cfg):
    pixels = read_image(cfg.with_suffix(".png"))
    expected = rows_of(*lookonce.load(cfg, engine="torch", precision="float32").engine(pixels[None]))
    network = cv2.dnn.readNetFromONNX(str(lookonce.export(cfg, "onnx")[0]))
    network.setInput(cv2.dnn.blobFromImage(pixels, 1 / 255))
    assert network.forward().swapaxes(1, 2) == pytest.approx(expected, abs=2e-3)
    assert len(lookonce.export(cfg, "openvino")) == 2


def test_the_layout_and_metadata_are_the_usual_ones(trained):
    (path,) = lookonce.export(trained.model, out="wide.onnx", size="128x96", batch=2)
    session = onnxruntime.InferenceSession(path)
    ends = [(end.name, end.type, end.shape) for end in (*session.get_inputs(), *session.get_outputs())]
    assert ends == [("images", "tensor(float)", [2, 3, 96, 128]), ("output0", "tensor(float)", [2, 7, 480])]
    metadata = session.get_modelmeta().custom_metadata_map
    assert ast.literal_eval(metadata["names"]) == {0: "circle", 1: "square", 2: "triangle"}
    assert (metadata["imgsz"], metadata["stride"], metadata["task"]) == ("[96, 128]", "16", "detect")


@pytest.mark.parametrize(
    ("format", "engine", "batch"), [("onnx", "openvino", 1), ("onnx", "onnxruntime", 3), ("openvino", None, 2)]
)
def test_an_export_finds_the_same_without_pytorch(trained, shapes, photo, format, engine, batch):
    path = lookonce.export(trained.model, format, "out", batch=batch)[0]
    source = lookonce.load(trained.model, engine="torch", precision="float32")
    results = list(lookonce.load("out", engine=engine, precision="float32").stream(shapes / "images/val"))
    assert len(results) == 16
    for found in results:
        assert found.boxes == pytest.approx(source(found.source).boxes, abs=0.02)
        assert found.names == source(found.source).names
    program = f"import sys, lookonce; lookonce.load(sys.argv[1], engine={engine!r})(sys.argv[2]); print(*sys.modules)"
    assert "torch" not in subprocess.check_output([sys.executable, "-c", program, path, photo], text=True).split()


def test_an_export_that_differs_is_not_kept(trained, monkeypatch):
    forward = tracing._UsualLayout.forward
    monkeypatch.setattr(tracing._UsualLayout, "forward", lambda self, images: forward(self, images.flip(1)))
    with pytest.raises(LookonceError, match="differs"):
        lookonce.export(trained.model, out="out/model.onnx")
    assert not list(Path("out").iterdir())


@pytest.mark.parametrize("format", ["onnx", "openvino"])
def test_int8_is_smaller_as_accurate_and_keeps_boxes_in_float(cli, trained, exported, shapes, unseen, photo, format):
    result = cli("export", trained.model, "--format", format, "--int8", shapes)
    files = list(map(Path, result.out.splitlines()))
    assert "before int8" in result.err
    assert files[-1].stat().st_size < 0.5 * exported.stat().st_size
    detector = lookonce.load(files[0])
    original = lookonce.load(exported, precision="float32")
    assert lookonce.evaluate(detector, unseen).ap == pytest.approx(lookonce.evaluate(original, unseen).ap, abs=0.02)
    constants = [op.data for op in CORE.read_model(files[0]).get_ops() if op.get_type_name() == "Constant"]
    filters = [values for values in constants if values.dtype == np.int8 and values.ndim == 4]
    assert max(np.abs(values.astype(int)).max() for values in filters) in (63, 64)  # 2 · 255 · 64 fits in 16 bits
    assert format in str(detector.engine).lower()
    boxes, _ = detector.engine(read_image(photo)[None, :96, :96])
    assert len(np.unique(boxes.round(3))) > 1000


def test_what_is_not_our_export_or_cannot_change_is_refused(exported):
    foreign = onnx.load(exported)
    foreign.ClearField("metadata_props")
    onnx.save(foreign, "foreign.onnx")
    for path, options, message in [
        ("foreign.onnx", {}, "no class names"),
        (write("cut.onnx", exported.read_bytes()[:5000]), {}, "damaged"),
        (write("cut.xml", "<net"), {}, "damaged"),
        (exported, {"size": 192}, "fixed"),
        (exported, {"engine": "torch"}, "is an export"),
    ]:
        with pytest.raises(LookonceError, match=message):
            lookonce.load(path, **options)
