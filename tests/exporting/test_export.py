from pathlib import Path

import onnxruntime
import pytest
import yaml

import lookonce
from lookonce.data.readers import data_yaml
from lookonce.demo import draw_shapes
from lookonce.errors import LookonceError
from tests.doubles import disk_full_at
from tests.samples import write


def test_an_exported_model_finds_the_same(trained, shapes):
    cfg, weights, _ = files = lookonce.export(trained.model, "darknet", "out/mine.weights")
    assert files == [Path("out/mine.cfg"), Path("out/mine.weights"), Path("out/mine.names")]
    picture = shapes / "images/val/0000.jpg"
    assert lookonce.load(weights)(picture, 0.1).to_dict() == lookonce.load(trained.model)(picture, 0.1).to_dict()
    assert "learning_rate=0.001" in cfg.read_text()


def test_an_export_overwrites_nothing(trained):
    _, weights, _ = lookonce.export(trained.model, "darknet", "out")
    with pytest.raises(LookonceError, match="exists already"):
        lookonce.export(weights, "darknet", "out")


@pytest.mark.parametrize("format", ["onnx", "openvino", "darknet"])
def test_a_full_disk_is_one_message_and_leaves_no_export(cli, small_cfg, format):
    with disk_full_at(4000):
        result = cli("export", small_cfg, "--format", format, "--out", "out")
    assert result.code == 2
    assert result.err.splitlines()[-1].startswith(f"error: {Path('out/small')}.")
    assert list(Path("out").glob("small*")) == []


def test_openvino_gets_the_metadata_yaml_that_ultralytics_reads(small_cfg):
    grey = write("grey.cfg", small_cfg.read_text().replace("channels=3", "channels=1"))
    names = write("names.txt", "yes\n007\n犬: big\n")
    xml, _ = lookonce.export(grey, "openvino", "grey_openvino_model", names=names, size="128x96")
    assert yaml.safe_load(xml.with_name("metadata.yaml").read_bytes()) == {
        "names": {0: "yes", 1: "007", 2: "犬: big"},
        "imgsz": [96, 128],
        "channels": 1,
        "stride": 16,
        "task": "detect",
        "batch": 1,
    }
    with pytest.raises(LookonceError, match="describes another model"):
        lookonce.export(small_cfg, "openvino", "grey_openvino_model")
    (onnx,) = lookonce.export(grey)
    assert onnxruntime.InferenceSession(onnx).get_modelmeta().custom_metadata_map["channels"] == "1"


def test_a_metadata_yaml_is_not_overwritten_or_taken_for_a_data_set(small_cfg, caplog):
    data = draw_shapes(Path("data"), {"train": 2, "val": 1})
    before = lookonce.load_dataset(data).classes
    lookonce.export(small_cfg, "openvino", data)
    first = (data / "metadata.yaml").read_bytes()
    assert not data_yaml.describes_data(data / "metadata.yaml")
    assert lookonce.load_dataset(data).classes == before
    lookonce.export(small_cfg, out=data / "large.xml", size=128)
    assert (data / "metadata.yaml").read_bytes() == first
    assert "does not describe large.xml" in caplog.text
