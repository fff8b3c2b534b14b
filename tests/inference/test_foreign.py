"""Another maker's ONNX file. Each graph here gives fixed rows, plus the mean of its input on the first box's left."""

import json
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from PIL import Image

import lookonce
from lookonce.errors import FileError, LookonceError
from tests.samples import write

# Centre, size, and the scores of cat and dog. The second box overlaps the first by 0.6, and the third by 0.9.
ROWS = np.array([[20, 16, 20, 10, 0.9, 0.5], [25, 16, 20, 10, 0.8, 0], [21, 16, 20, 10, 0.7, 0]], np.float32).T[None]
NAMES = "{0: 'cat', 1: 'dog'}"
BLACK = np.zeros((64, 128, 3), np.uint8)


def graph(rows=ROWS, shape=(1, 3, 32, 64), kind=TensorProto.FLOAT, outputs=1, external=False, **metadata):
    dtype = helper.tensor_dtype_to_np_dtype(kind)
    first_x = np.zeros_like(rows)
    first_x.flat[0] = 10
    nodes = [
        helper.make_node("ReduceMean", ["input"], ["mean"], keepdims=0),
        helper.make_node("Mul", ["mean", "first_x"], ["shift"]),
        *(helper.make_node("Add", ["rows", "shift"], [f"out{index}"]) for index in range(outputs)),
    ]
    arrays = [numpy_helper.from_array(x.astype(dtype), name) for name, x in (("rows", rows), ("first_x", first_x))]
    ends = [helper.make_tensor_value_info(f"out{index}", kind, None) for index in range(outputs)]
    body = helper.make_graph(nodes, "theirs", [helper.make_tensor_value_info("input", kind, shape)], ends, arrays)
    model = helper.make_model(body, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    helper.set_model_props(model, {key: value for key, value in ({"names": NAMES} | metadata).items() if value})
    Path("theirs.data").unlink(missing_ok=True)
    onnx.save(model, "theirs.onnx", save_as_external_data=external, location="theirs.data", size_threshold=0)
    return "theirs.onnx"


@pytest.mark.parametrize("engine", ["openvino", "onnxruntime"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"kind": TensorProto.FLOAT16},
        {"external": True},
        {"shape": ("batch", 1, 32, 64), "names": '["cat", "dog"]'},
        {"shape": (2, 3, 32, 64), "rows": np.tile(ROWS, (2, 1, 1)), "names": '{"1": "dog", "0": "cat"}'},
        {"shape": (-1, 3, "height", None), "imgsz": "[32, 64]"},
    ],
    ids=["plain", "half", "external", "grey", "batch", "dynamic"],
)
def test_it_gives_the_best_class_of_each_box_after_nms_at_0_7(options, engine):
    found = lookonce.load(graph(**options), engine=engine)(BLACK + 255)
    assert found.names == ["cat", "cat", "cat"]
    assert found.boxes[:, 0].tolist() == pytest.approx([40, 30, 22], abs=0.1)
    assert lookonce.load("theirs.onnx", engine=engine)(BLACK).boxes.tolist() == [[20, 22, 60, 42], [30, 22, 70, 42]]


def test_a_dynamic_graph_is_padded_only_to_its_stride():
    path = graph(shape=("batch", 3, "height", "width"), imgsz="[640, 640]", stride="16")
    assert lookonce.load(path).spec.size == (640, 640)
    assert lookonce.load(path, size=64)(BLACK).boxes[0].tolist() == [20, 22, 60, 42]  # grey rows would move it
    with pytest.raises(FileError, match="multiples of 16"):
        lookonce.load(path, size=70)
    with pytest.raises(FileError, match="fixed"):
        lookonce.load(graph(), size=128)


def test_names_may_come_from_a_file_and_no_onnx_package_is_needed(monkeypatch):
    path = graph(names=None)
    monkeypatch.setitem(sys.modules, "onnx", None)
    assert lookonce.load(path, names=write("names.txt", "猫\n犬\n"))(BLACK).names == ["猫", "猫"]
    with pytest.raises(LookonceError, match=r"missing\.txt"):
        lookonce.load(path, names="missing.txt")


def test_weights_beside_it_are_part_of_the_model():
    assert lookonce.load(graph(external=True))(BLACK).scores[0] == pytest.approx(0.9)
    weaker = ROWS * np.array([1, 1, 1, 1, 0.5, 0.5])[:, None]
    assert lookonce.load(graph(weaker, external=True))(BLACK).scores[0] == pytest.approx(0.45)
    Path("theirs.data").unlink()
    with pytest.raises(FileError, match=r"needs its weights, theirs\.data"):
        lookonce.load("theirs.onnx")


def test_val_scores_every_class_of_a_box(cli):
    write("data/classes.txt", "dog\ncat\n")
    write("data/val/a.txt", "0 0.3125 0.5 0.3125 0.3125\n1 0.3125 0.5 0.3125 0.3125\n")
    Image.fromarray(BLACK).save("data/val/a.png")
    detector = lookonce.load(graph())
    assert lookonce.evaluate(detector, "data").ap == pytest.approx(1)
    assert not detector(BLACK, classes="dog")
    result = cli("val", "data", "--model", "theirs.onnx", "--model", Path("theirs.onnx").resolve())
    assert (result.code, "unknown" in result.out) == (0, True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"task": "segment", "outputs": 2}, "for segmentation"),
        ({"task": "pose"}, "for pose"),
        ({"task": "obb"}, "for oriented boxes"),
        ({"end2end": "True"}, "end-to-end"),
        ({"args": "{'nms': True}"}, "end-to-end"),
        ({"outputs": 2}, r"2 output\(s\)"),
        ({"rows": np.zeros((1, 300, 6))}, r"2 class names and an output of shape \[1, 300, 6\]"),
        ({"rows": np.zeros((1, 252, 7))}, r"shape \[1, 252, 7\]"),  # YOLOv5's
        ({"rows": np.zeros((1, 6))}, r"shape \[1, 6\]"),
        ({"rows": ROWS - 1}, "scores that are not from 0 to 1"),
        ({"rows": ROWS / 64 - np.eye(6, 3) * [4.5, 0, 0]}, "not in pixels"),
        ({"shape": (1, 32, 64, 3)}, r"shape \[1, 32, 64, 3\]"),
        ({"kind": TensorProto.UINT8}, "another type"),
        ({"names": None}, "no class names"),
        ({"names": "{1: 'cat', 2: 'dog'}"}, "not numbered from 0"),
        ({"names": "__import__('os')"}, "metadata names"),
        ({"imgsz": "'large'"}, "metadata imgsz"),
    ],
)
def test_other_layouts_are_refused(options, message):
    with pytest.raises(FileError, match=message):
        lookonce.load(graph(**options))


@pytest.mark.parametrize("content", [b"", b"version https://git-lfs.github.com/spec/v1\n", b"\x38\x01\x70\x01"])
def test_a_file_that_is_not_onnx_is_refused(content):
    with pytest.raises(FileError, match="damaged"):
        lookonce.load(write("theirs.onnx", content))


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (json.dumps({0: "𩸽", 1: "dog"}), ("𩸽", "dog")),
        (repr({0: "big\xa0cat\n", 1: ""}), ("big cat", "1")),
    ],
)
def test_metadata_may_be_json_and_names_are_tidied(names, expected):
    assert lookonce.load(graph(names=names, end2end="false", args='{"opset": null}')).classes == expected


def test_a_file_of_names_stands_in_for_unreadable_ones():
    assert lookonce.load(graph(names="cat, dog"), names=write("names.txt", "cat\ndog\n")).classes == ("cat", "dog")
