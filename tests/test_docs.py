import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

import lookonce
from lookonce.demo import draw_shapes
from lookonce.training import train as training
from tests.doubles import write_video

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLES = [
    (page, code) for page in PAGES for code in re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S)
]
# The benchmarks' commands need public data sets.
COMMANDS = {
    page: lines
    for page in PAGES
    if page.stem != "benchmarks"
    and (
        lines := re.findall(
            r"^lookonce (.*)", "".join(re.findall(r"```sh\n(.*?)```", page.read_text("utf-8"), re.S)), re.M
        )
    )
}


@pytest.fixture
def files(trained):
    """Those that the examples name."""
    lookonce.export(trained.model, out="model.weights")
    draw_shapes(Path("photos"), {"train": 8, "val": 2}, seed=2)
    shutil.copy("photos/images/val/0000.jpg", "photo.jpg")
    shutil.move(draw_shapes(Path("new"), {"train": 2}, seed=1) / "images/train", "new-photos")
    write_video(Path("clip.mp4"), frames=2)


@pytest.mark.parametrize("page", COMMANDS, ids=lambda page: page.stem)
def test_commands_run(page, cli, files, backbone, trained, monkeypatch):
    def briefly(*arguments, **options):
        return real(*arguments, **options | {"time": None, "epochs": 1, "size": 64})

    real = training.train
    monkeypatch.setattr(training, "train", briefly)
    if not COMMANDS[page][0].startswith("train"):
        shutil.copytree(trained.folder, "runs/train" if page.stem != "darknet" else "elsewhere")
    for line in COMMANDS[page]:
        result = cli(*shlex.split(line, comments=True))
        assert result.code == 0, (line, result.err)


def test_the_notebook_runs():
    cells = json.loads((ROOT / "docs/yolo.ipynb").read_text("utf-8"))["cells"]
    code = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    names = {}
    exec(code.replace("STEPS = 192, 600", "STEPS = 128, 40"), names)
    assert names["STEPS"] == 40
    assert names["result"].ap50 > 0


@pytest.mark.parametrize(("page", "code"), EXAMPLES, ids=[page.stem for page, _ in EXAMPLES])
def test_python_examples_run(page, code, files, trained, monkeypatch):
    real = lookonce.train
    monkeypatch.setattr(lookonce, "train", lambda data, time, **options: real(data, trained.model, epochs=1), False)
    names = {}
    exec(compile(code, page, "exec"), names)
    assert len(next(names[name] for name in ("found", "boxes", "counts") if name in names))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target, heading in re.findall(r"\]\((?!https)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        file = page.parent / target if target else page
        assert file.exists()
        if heading:
            titles = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.M)
            assert heading in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


def test_ci_runs_the_readmes_test_command():
    (command,) = [line for line in (ROOT / "README.md").read_text("utf-8").splitlines() if "pytest" in line]
    assert command in (ROOT / ".ci/run").read_text()
