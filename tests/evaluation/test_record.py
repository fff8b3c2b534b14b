import logging
from pathlib import Path

import pytest

import lookonce
from lookonce.data.dataset import Dataset, Problem
from lookonce.evaluation.logged_warnings import collecting_warnings
from lookonce.evaluation.record import Record
from tests.reports import page_text
from tests.samples import picture, write


@pytest.mark.parametrize("own_handler", [False, True])
def test_collecting_neither_silences_nor_repeats_a_warning(own_handler, monkeypatch, capsys):
    monkeypatch.setattr(logging.getLogger(), "handlers", [logging.StreamHandler()] if own_handler else [])
    with collecting_warnings() as outer, collecting_warnings() as inner:
        logging.getLogger("lookonce.data").warning("%d lost", 3)
    assert (outer, inner, capsys.readouterr().err) == (["3 lost"], ["3 lost"], "3 lost\n")


def test_warnings_come_once_and_without_the_users_folders():
    data = Path("/srv/secret/photos").absolute()
    dataset = Dataset("YOLO", ("a",), {}, [Problem(data / "1.txt", 2, "clipped")], path=data)
    record = Record("name", dataset, "val", "cpu", 1, [f"{data / '1.txt'}:2: clipped", f"{Path.cwd() / 'x.jpg'}: bad"])
    assert record.warning_lines() == [f"{Path('photos/1.txt')}:2: clipped", "x.jpg: bad"]


def test_trainings_warnings_are_in_its_report(small_cfg):
    for number, split in enumerate(["train", "train", "val"]):
        picture(f"d/{split}/{number}.png", seed=number)
        write(f"d/{split}/{number}.txt", f"0 0.5 0.5 0.4 0.4\n{'1 0.2 0.2 0.3 0.3' if split == 'val' else ''}")
    run = lookonce.train("d", small_cfg, epochs=1, progress=False)
    assert "Warnings d: the train split has no box of class 1" in page_text(run.report)
