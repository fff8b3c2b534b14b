from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file

from lookonce.checkpoint import Checkpoint, read_checkpoint, write_checkpoint
from lookonce.errors import FileError
from lookonce.files import replacing
from lookonce.models import Model
from lookonce.models.hardware import choose_hardware
from tests.samples import anchor_spec, grid_spec, region_spec, write

PATH = Path("model.safetensors")


@pytest.mark.parametrize("spec", [anchor_spec(), region_spec(), grid_spec()])
def test_a_channels_last_model_reads_back_whole(spec):
    saved = choose_hardware().place(Model(spec.with_classes(["猫", "a,b"]))).checkpoint()
    write_checkpoint(saved, PATH)
    loaded = read_checkpoint(PATH)
    assert loaded.spec == saved.spec
    assert PATH.stat().st_mode == write("ordinary", "").stat().st_mode
    assert all(np.array_equal(loaded.tensors[name], saved.tensors[name]) for name in spec.tensors)


@pytest.mark.parametrize(
    ("metadata", "message"),
    [(None, "not a lookonce model"), ({"lookonce_format": "3"}, "upgrade"), ({"lookonce_format": "1"}, "damaged")],
)
def test_other_safetensors_are_refused(metadata, message):
    save_file({"a": np.zeros(1)}, PATH, metadata)
    with pytest.raises(FileError, match=message):
        read_checkpoint(PATH)


def test_missing_weights_and_cut_files_are_refused():
    write_checkpoint(Checkpoint(anchor_spec(), {}), PATH)
    for path in (PATH, write("cut.safetensors", PATH.read_bytes()[:50])):
        with pytest.raises(FileError, match="damaged"):
            read_checkpoint(path)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    write(PATH, "old")
    with pytest.raises(KeyboardInterrupt), replacing(PATH) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
