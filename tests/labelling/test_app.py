"""The HTTP API, with a stand-in for the process that trains."""

import io
import os
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from starlette.testclient import TestClient

from lookonce import load_dataset
from lookonce.images import read_image
from lookonce.labelling import session as sessions
from lookonce.labelling.app import create_app
from lookonce.labelling.messages import Drafts, Learn
from lookonce.labelling.photos import find_photos
from tests.doubles import spot
from tests.samples import exif, picture, write

BOX = [10, 5, 30, 25]


class Mailbox:
    def __init__(self, model, on_message):
        self.sent, self.reply = [], on_message

    def send(self, message):
        self.sent.append(message)

    def close(self):
        pass


@pytest.fixture
def start(monkeypatch):
    def start(photos=3):
        for index in range(photos):
            picture(f"d/{index}.jpg", seed=index)
        session = stack.enter_context(closing(sessions.Session(*find_photos(Path("d")), None, "train")))
        client = TestClient(create_app(session, "token"), base_url="http://127.0.0.1/token/api/")
        client.photos, client.worker = session.photos, session._worker
        return client

    monkeypatch.setattr(sessions, "Worker", Mailbox)
    with ExitStack() as stack:
        yield start


def confirm(client, index, *boxes, version=""):
    body = {"boxes": [{"box": box, "class": name} for name, box in boxes], "version": version}
    return client.put(f"photos/{index}", json=body)


def test_only_the_page_gets_in_and_only_the_folder_gets_out(start):
    picture("secret.jpg"), picture("elsewhere/more.jpg")
    Path("d").mkdir()
    Path("d/link.jpg").symlink_to("../secret.jpg"), Path("d/linked").symlink_to("../elsewhere")
    client = start(1)
    assert [photo["name"] for photo in client.get("photos").json()] == ["0.jpg"]
    for path in ("/", "/wrong/", "/wrong/api/state", "/wrong/main.js", "/é/api/photos/0/screen.jpg"):
        assert client.get(f"http://127.0.0.1{path}").status_code == 403
    for headers in ({"Host": "example.test"}, {"Origin": "http://example.test"}):
        assert client.post("classes", json={"name": "cat"}, headers=headers).status_code == 403
    for path in ("..%2Fapp.py", "%2E%2E", "api/photos/1/full.jpg", "api/photos/-1", "api/photos/0/other.jpg"):
        assert client.get(f"http://127.0.0.1/token/{path}").status_code == 404
    assert client.get("http://127.0.0.1/token/main.js").headers["content-type"].startswith("text/javascript")
    Path("d/0.jpg").unlink(), Path("d/0.jpg").symlink_to("../secret.jpg")
    assert "outside" in client.get("photos/0/full.jpg").json()["error"]


def test_bad_requests_write_nothing(start):
    client = start()
    bad = [(0, BOX), (-1, BOX), ("", BOX), ("a\0", BOX), ("x" * 101, BOX), ("cat", [30, 5, 10, 25]), ("cat", [1, 2])]
    for box in [*bad, ("cat", [200, 5, 1e300, 25])]:
        assert confirm(client, 0, box).status_code == 400, box
    assert client.put("photos/0", content=b'{"boxes": [').status_code == 400
    assert client.put("classes/0", json={"name": "cat"}).status_code == 400
    assert sorted(path.name for path in Path("d").iterdir()) == ["0.jpg", "1.jpg", "2.jpg"]


def test_two_tabs_get_different_photos_and_cannot_overwrite_each_other(start):
    client = start()
    first, second = (client.post("next", json={}).json() for _ in range(2))
    assert first["id"] != second["id"]
    saved = confirm(client, first["id"], ("cat", BOX)).json()
    assert confirm(client, first["id"], version=first["version"]).status_code == 409
    assert client.get(f"photos/{first['id']}").json() == saved and len(saved["boxes"]) == 1
    assert confirm(client, first["id"], version=saved["version"]).json()["boxes"] == []


def test_skipped_photos_come_back_and_unreadable_ones_are_named(start, caplog):
    write("d/broken.jpg", "not a picture")
    client, shown = start(), [None]
    for _ in range(6):
        shown.append(client.post("next", json={"leaving": shown[-1]}).json()["id"])
    assert sorted(shown[1:4]) == [0, 1, 2] and shown[4:] == shown[1:4]
    assert "broken.jpg" in caplog.text and client.get("state").json()["total"] == 3
    confirm(client, 0), confirm(client, 1)
    assert client.post("next", json={"leaving": 2}).json() is None


def test_a_turned_photo_is_shown_and_labelled_as_training_sees_it(start):
    Image.fromarray(spot(0, (2400, 64))).save(write("d/turned.jpg", ""), exif=exif(6))
    client = start(0)
    record = client.get("photos/0").json()
    screen, full = (Image.open(io.BytesIO(client.get(f"photos/0/{kind}.jpg").content)) for kind in ("screen", "full"))
    assert (record["width"], record["height"]) == full.size == (64, 2400) and screen.height == 2000
    confirm(client, 0, ("spot", [32, 0, 48, 16]))
    (sample,) = load_dataset("d").splits["train"]
    left, top, right, bottom = sample.objects.boxes[0].round().astype(int)
    for pixels in (np.asarray(full), read_image(sample.image)):
        assert pixels[top:bottom, left:right, 0].mean() > 200


def test_drafts_are_offered_and_judged_but_never_saved(start):
    client = start()
    boxes, scores = np.array([BOX, [50, 5, 70, 25], [80, 5, 90, 25]], np.float32), np.array([0.9, 0.8, 0.1], np.float32)
    client.worker.reply(Drafts(client.photos[1], boxes, scores, ["dog", "dog", "car"], 0))
    assert [box["class"] for box in client.get("photos/1").json()["drafts"]["boxes"]] == ["dog", "dog", "car"]
    assert not Path("d/labels").exists()
    confirm(client, 1, ("dog", BOX), ("cat", [0, 30, 20, 50]))
    state = client.get("state").json()
    assert state["classes"] == [{"name": "dog", "boxes": 1}, {"name": "cat", "boxes": 1}]
    assert state["quality"]["saved"] == pytest.approx((1 - 1 / 3) / 2)  # one draft was kept, and one deleted
    *_, learned = (message for message in client.worker.sent if isinstance(message, Learn))
    assert [sample.image.name for sample in learned.samples] == ["1.jpg"] and learned.classes == ("dog", "cat")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere"], "no such folder"),
        (["empty"], "holds no photos"),
        (["d/a.jpg"], "give the folder"),
        (["d", "--model", "nano"], "no trained weights"),
        (["d", "--port", "70000"], "from 0 to 65535"),
    ],
)
def test_mistakes_in_the_command(cli, arguments, message):
    picture("d/a.jpg"), Path("empty").mkdir()
    result = cli("label", "--no-browser", *arguments)
    assert result.code == 2 and message in result.err


def test_a_folder_that_cannot_be_written_is_refused(cli, monkeypatch):
    picture("d/a.jpg")
    monkeypatch.setattr("os.access", lambda _, mode: mode != os.W_OK)  # root may write anywhere
    assert "labels could not be saved" in cli("label", "d", "--no-browser").err
