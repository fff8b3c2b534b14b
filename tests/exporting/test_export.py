from pathlib import Path

import pytest

import lookonce
from lookonce.errors import LookonceError
from tests.doubles import disk_full_at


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
