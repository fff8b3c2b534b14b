"""What each version of the checkpoint format stored still opens whole. The files in formats/ never change."""

import json
import shutil
from pathlib import Path

import pytest

import lookonce
from lookonce.checkpoint import FORMAT

FORMATS = Path(__file__).parent / "formats"
each_format = pytest.mark.parametrize("folder", [FORMATS / str(n) for n in range(1, FORMAT + 1)])


@each_format
@pytest.mark.parametrize("model", ["run", "model.onnx", "model.xml"])
def test_a_stored_model_finds_what_it_found(folder, model):
    (record,) = folder.glob("found-in-*.json")
    (picture,) = folder.rglob(f"{record.stem.removeprefix('found-in-')}.png")
    (expected,) = json.loads(record.read_text())
    found = lookonce.load(folder / model, precision="float32", device="cpu")(picture)
    assert found.names == [expected["name"]]
    assert [*found.boxes[0], *found.scores] == pytest.approx([*expected["box"], expected["score"]], abs=0.01)


@each_format
def test_a_stored_run_resumes(folder):
    run = lookonce.train(folder / "data", out=shutil.copytree(folder / "run", "run"), resume=True, epochs=203)
    assert run.steps == 203
    assert lookonce.evaluate(run.last, folder / "data", split="train").ap50 == 1


def test_a_stored_run_with_an_added_class_finds_what_it_found_and_resumes():
    folder = FORMATS / "2/added-class"
    expected = json.loads((folder / "found.json").read_text())
    for model in ("run", "model.onnx"):
        found = lookonce.load(folder / model, precision="float32", device="cpu")(FORMATS / "2/tall.png")
        assert found.names == [each["name"] for each in expected]
        assert found.scores == pytest.approx([each["score"] for each in expected], abs=0.01)
    run = lookonce.train(folder / "data", out=shutil.copytree(folder / "run", "run"), resume=True, epochs=63)
    assert (run.steps, lookonce.evaluate(run.last, FORMATS / "2/data", split="train").ap50) == (63, 1)
