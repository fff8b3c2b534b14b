"""The app behind a real server, because a test client has no connections to stall or close."""

import gc
import io
import json
import select
import socket
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing
from dataclasses import replace
from http.client import HTTPConnection

import httpx2
import pytest
import uvicorn
from PIL import Image
from starlette.responses import Response
from starlette.routing import Route

from lookonce import decoding, webserver
from lookonce.serving.app import create_app
from lookonce.serving.limits import Limits
from tests.browser import rendered_page
from tests.doubles import bright_spot_detector, spot
from tests.samples import anchor_spec

CLASSES = "cat, big", "<b>犬</b>"


def encoded(pixels, format="PNG"):
    Image.fromarray(pixels).save(file := io.BytesIO(), format)
    return file.getvalue()


PICTURE = encoded(spot(3))


@pytest.fixture
def detector():
    return bright_spot_detector(replace(anchor_spec(), classes=CLASSES))


@pytest.fixture
def start(detector):
    """Starts a server, and returns a client for it."""

    def start(key=None, routes=(), **limits):
        app = create_app(detector, Limits(**limits), key=key)
        app.router.routes[:0] = routes
        listener = stack.enter_context(webserver.listen("127.0.0.1", 0))
        server = uvicorn.Server(webserver.uvicorn_config(app))
        (thread := threading.Thread(target=server.run, args=([listener],))).start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)
        return stack.enter_context(httpx2.Client(base_url=webserver.url_of(listener), timeout=60, trust_env=False))

    with ExitStack() as stack:
        yield start


def begin_upload(client, length, sent):
    connection = socket.create_connection((client.base_url.host, client.base_url.port), timeout=60)
    connection.sendall(b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%b" % (length, sent))
    return connection


def test_the_answer_is_the_record_of_predict(start, detector):
    client, expected = start(), detector(PICTURE).to_dict()
    assert [each["name"] for each in expected["detections"]] == [CLASSES[1]]
    for content_type in ("image/png", "image/jpeg", "application/x-www-form-urlencoded"):
        assert client.post("/predict", content=PICTURE, headers={"Content-Type": content_type}).json() == expected
    assert client.post("/predict", content=iter([PICTURE[:50], PICTURE[50:]])).json() == expected
    assert client.post("/predict", files={"file": ("写真.png", PICTURE)}).json() == expected | {"source": "写真.png"}


def test_options_come_from_the_query_or_the_form(start):
    client = start()
    for options, count in [
        ({"conf": "0.95"}, 0),
        ({"conf": "0.85"}, 1),
        ({"classes": CLASSES[0]}, 0),
        ({"classes": f"0,{CLASSES[1]}"}, 1),
        ({"classes": ["1", "0"]}, 1),
        ({"classes": ""}, 1),
    ]:
        assert len(client.post("/predict", params=options, content=PICTURE).json()["detections"]) == count
        assert len(client.post("/predict", data=options, files={"file": PICTURE}).json()["detections"]) == count


def test_mistakes_are_named(start, tmp_path):
    (path := tmp_path / "photo.png").write_bytes(PICTURE)
    client, form = start(), {"Content-Type": "multipart/form-data; boundary=x"}
    for request, message in [
        ({}, "is empty"),
        ({"content": str(path)}, "not a readable picture"),
        ({"json": {"url": f"{client.base_url}/health"}}, "not a readable picture"),
        ({"files": {"file": (None, str(path))}}, "send one picture"),
        ({"files": {"file": (str(path), b"")}}, "is empty"),
        ({"content": PICTURE[:-60]}, "cannot be read"),
        ({"files": {"image": PICTURE}}, 'the form field "file"'),
        ({"files": [("file", PICTURE)] * 2}, "send one picture"),
        ({"content": PICTURE, "headers": form}, "the form cannot be read"),
        ({"content": PICTURE, "params": {"conf": "nan"}}, "from 0 to 1"),
        ({"content": PICTURE, "params": {"conf": "high"}}, "from 0 to 1"),
        ({"content": PICTURE, "params": {"classes": "bus"}}, "no class 'bus'"),
        ({"content": PICTURE, "params": {"confidence": "0.5"}}, "no option 'confidence'"),
    ]:
        response = client.post("/predict", **request)
        assert response.status_code == 400, request
        assert message in response.json()["error"]


def test_too_many_pixels_are_refused_from_the_header(start, monkeypatch):
    client = start(megapixels=0.01)
    assert client.post("/predict", content=encoded(spot(0, (100, 100)))).status_code == 200
    header_only = encoded(spot(0, (101, 100)), "BMP")[:100]
    assert client.post("/predict", content=header_only).status_code == 413
    monkeypatch.setattr(decoding, "MAX_PIXELS", 10_000)
    assert client.post("/predict", content=header_only).status_code == 413


def test_a_large_upload_is_refused_before_it_is_sent(start):
    with begin_upload(start(), 10**10, b"") as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_a_client_that_sends_everything_first_still_gets_the_status(start):
    url = start(upload_mb=1).base_url
    connection = HTTPConnection(url.host, url.port)
    connection.request("POST", "/predict", bytes(20_000_000), {"Connection": "close"})
    with connection.getresponse() as response:
        assert (response.status, json.load(response)) == (
            413,
            {"error": "the request is larger than the limit of 1 MB"},
        )


def test_a_full_queue_gets_503_and_recovers(start, detector):
    client, release, find = start(queue=2), threading.Event(), detector.engine.function
    detector.engine.function = lambda pixels: release.wait(60) and find(pixels)
    with ThreadPoolExecutor(5) as pool:
        sent = [pool.submit(client.post, "/predict", content=PICTURE) for _ in range(5)]
        answers = (each.result() for each in as_completed(sent))
        refused = [next(answers) for _ in range(3)]
        health = client.get("/health")
        release.set()
        assert [each.status_code for each in (*refused, health, *answers)] == [503, 503, 503, 200, 200, 200]
    assert refused[0].headers["Retry-After"] == "1"
    assert client.post("/predict", content=PICTURE).status_code == 200


def test_stalled_uploads_count_only_for_their_bytes(start):
    client = start(queue=1, upload_mb=0.001)
    with ExitStack() as stack:
        for _ in range(4):
            stack.enter_context(begin_upload(client, 1000, b"x"))
        assert client.post("/predict", content=PICTURE).status_code == 200
        nearly_whole = [stack.enter_context(begin_upload(client, 1000, b"x" * 999)) for _ in range(9)]
        (refused,) = select.select(nearly_whole, [], [], 60)[0]
        assert refused.recv(100).startswith(b"HTTP/1.1 503")
        assert client.post("/predict", content=PICTURE).status_code == 503
    assert any(client.post("/predict", content=PICTURE).status_code == 200 for _ in range(200))


def test_no_upload_waits_for_the_garbage_collector(start):
    """The command collects cycles rarely, so uploads that were caught in one would add up to gigabytes."""
    client, junk, good = start(upload_mb=1.5), bytes(10**6), encoded(spot(0, (600, 600)), "BMP")
    form = {"Content-Type": "multipart/form-data; boundary=x"}
    client.post("/predict", content=junk)  # loads the decoders

    def status(body, headers=None, query=""):
        """This client, unlike the other, makes no cycles of its own."""
        with closing(HTTPConnection(client.base_url.host, client.base_url.port)) as connection:
            connection.request("POST", f"/predict{query}", body, headers or {})
            return connection.getresponse().status

    def in_form(name):
        return b'--x\r\nContent-Disposition: form-data; name="%b"; filename="a"\r\n\r\n%b\r\n--x--' % (name, good)

    cases = [(good,), (junk,), (good[:-5000],), ([junk, junk],), (good, {}, "?conf=x")]
    cases += [(in_form(b"file"), form), (in_form(b"other"), form), (in_form(b"file")[:-9], form), (junk, form)]
    gc.disable()
    tracemalloc.start()
    try:
        for case, expected in zip(cases, [200, 400, 400, 413, 400, 200, 400, 400, 400], strict=True):
            before = tracemalloc.get_traced_memory()[0]
            assert [status(*case) for _ in range(8)] == [expected] * 8
            assert tracemalloc.get_traced_memory()[0] - before < 4 * 10**6, cases.index(case)
    finally:
        tracemalloc.stop()
        gc.enable()


def test_a_stalled_upload_times_out(start, monkeypatch):
    monkeypatch.setattr(webserver, "UPLOAD_SECONDS", 0.01)
    with begin_upload(start(), 1000, b"x") as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 408")


def test_a_key_guards_the_model_and_allows_any_host_name(start):
    client, elsewhere = start(key="secret"), {"Host": "detector.example.test"}
    assert start().get("/health", headers=elsewhere).status_code == 403
    for given, status in [(b"", 401), (b"Bearer secre", 401), (b"Bearer \xe9", 401), (b"bearer secret", 200)]:
        headers = elsewhere | {"Authorization": given}
        assert client.post("/predict", content=PICTURE, headers=headers).status_code == status
        assert client.get("/model", headers=headers).status_code == status
    for path in ("/health", "/", "/docs", "/openapi.json"):
        assert (response := client.get(path, headers=elsewhere)).status_code == 200
        assert "犬" not in response.text
        assert "secret" not in response.text


def test_the_answers_are_as_the_openapi_document_says(start):
    client = start()
    document = client.get("/openapi.json").json()
    kinds = {"object": dict, "array": list, "string": str, "number": float, "integer": int, "null": type(None)}

    def check(value, schema):
        if "$ref" in schema:
            schema = document["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
        names = schema["type"] if isinstance(schema["type"], list) else [schema["type"]]
        assert type(value) in map(kinds.get, names)
        if isinstance(value, dict):
            assert list(value) == schema["required"]
            for name, field in value.items():
                check(field, schema["properties"][name])
        elif isinstance(value, list):
            check(value[0], schema["items"])

    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            for content in (PICTURE, b"broken") if method == "post" else (None,):
                response = client.request(method, path, content=content)
                described = operation["responses"][str(response.status_code)]
                check(response.json(), described["content"]["application/json"]["schema"])


DROP_A_PHOTO = """
const transfer = new DataTransfer();
transfer.items.add(new File([new Uint8Array(%s)], "<i>spot.png"));
document.dispatchEvent(new DragEvent("drop", { dataTransfer: transfer }));
"""


def test_the_pages_work_in_a_browser(start):
    script = start().get("/index.js").text + DROP_A_PHOTO % list(PICTURE)
    url = start(routes=[Route("/index.js", Response(script, media_type="text/javascript"))]).base_url
    page = rendered_page(str(url), "--virtual-time-budget=5000")
    assert "&lt;i&gt;spot.png: 1 &lt;b&gt;犬&lt;/b&gt;" in page
    assert "inset: 25% 78.125% 50% 9.375%" in page
    page = rendered_page(f"{url}/docs", "--virtual-time-budget=5000")
    assert f"curl -F file=@photo.jpg {url}/predict" in page
    assert "<td>class_id</td><td>integer</td>" in page
