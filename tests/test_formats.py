"""What each version of the checkpoint format stored still opens whole. The files in formats/ never change."""

import json
import shutil
from pathlib import Path

import pytest

import lookonce
from lookonce.checkpoint import FORMAT

pytestmark = pytest.mark.parametrize("folder", [Path(__file__).parent / f"formats/{n}" for n in range(1, FORMAT + 1)])


@pytest.mark.parametrize("model", ["run", "model.onnx", "model.xml"])
def test_a_stored_model_finds_what_it_found(folder, model):
    (record,) = folder.glob("found-in-*.json")
    (picture,) = folder.rglob(f"{record.stem.removeprefix('found-in-')}.png")
    (expected,) = json.loads(record.read_text())
    found = lookonce.load(folder / model, precision="float32", device="cpu")(picture)
    assert found.names == [expected["name"]]
    assert [*found.boxes[0], *found.scores] == pytest.approx([*expected["box"], expected["score"]], abs=0.01)


def test_a_stored_run_resumes(folder):
    run = lookonce.train(folder / "data", out=shutil.copytree(folder / "run", "run"), resume=True, epochs=203)
    assert run.steps == 203
    assert lookonce.evaluate(run.last, folder / "data", split="train").ap50 == 1
