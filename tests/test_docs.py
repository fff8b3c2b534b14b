import re
import shutil
from pathlib import Path

import pytest

import lookonce
from tests.doubles import write_video

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLES = [
    (page, code) for page in PAGES for code in re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S)
]


@pytest.mark.parametrize(("page", "code"), EXAMPLES, ids=[page.stem for page, _ in EXAMPLES])
def test_python_examples_run(page, code, trained, shapes, monkeypatch):
    lookonce.export(trained.model, out="model.weights")
    shutil.copytree(shapes, "photos")
    shutil.copy(shapes / "images/val/0000.jpg", "photo.jpg")
    write_video(Path("clip.mp4"))
    real = lookonce.train
    monkeypatch.setattr(lookonce, "train", lambda data, time, **options: real(data, trained.model, epochs=1), False)
    names = {}
    exec(compile(code, page, "exec"), names)
    assert len(names["found"] if "found" in names else names["boxes"])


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
