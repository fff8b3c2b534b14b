import pytest
from starlette.responses import Response
from starlette.routing import Route
from starlette.testclient import TestClient

from lookonce import webserver
from lookonce.errors import LookonceError


async def echo(request):
    body = await webserver.read_body(request, limit=10)
    if body == b"mistake":
        raise LookonceError("caf\udce9.jpg is wrong")
    return Response(body)


def client(**options):
    app = webserver.create_app([Route("/", echo, methods=["GET", "POST"])], **options)
    return TestClient(app, base_url="http://127.0.0.1:8000")


@pytest.mark.parametrize(
    ("method", "headers", "status"),
    [
        ("POST", {}, 200),
        ("POST", {"Host": "LocalHost:9000", "Origin": "http://LocalHost:9000"}, 200),
        ("POST", {"Host": "[::1]:8000"}, 200),
        ("POST", {"Origin": "http://127.0.0.1:8000", "Sec-Fetch-Site": "same-origin"}, 200),
        ("GET", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 200),
        ("GET", {"Host": "example.test:8000"}, 403),
        ("GET", {"Host": "127.0.0.1.example.test"}, 403),
        ("POST", {"Origin": "http://example.test"}, 403),
        ("POST", {"Origin": "http://127.0.0.1:9000"}, 403),
        ("POST", {"Origin": "null"}, 403),
        ("GET", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"}, 403),
        ("POST", {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "document"}, 403),
    ],
)
def test_other_hosts_and_sites_are_refused(method, headers, status):
    response = client().request(method, "/", headers=headers)
    assert response.status_code == status
    assert "default-src 'self'" in response.headers["Content-Security-Policy"]
    assert client(local_only=False).request(method, "/", headers=headers).status_code == 200


def test_a_body_is_capped_whether_or_not_it_states_its_length():
    assert client().post("/", content=b"x" * 10).content == b"x" * 10
    assert client().post("/", content=b"x" * 11).status_code == 413
    assert client().post("/", content=iter([b"x" * 6] * 2)).status_code == 413


def test_errors_are_json():
    assert client().get("/nothing").json() == {"error": "Not Found"}
    response = client().post("/", content=b"mistake")
    assert (response.status_code, response.json()) == (400, {"error": "caf?.jpg is wrong"})


def test_a_port_that_cannot_be_had():
    with webserver.listen("127.0.0.1", 0) as listener:
        port = listener.getsockname()[1]
        assert webserver.url_of(listener) == f"http://127.0.0.1:{port}"
        with pytest.raises(LookonceError, match=f"port {port} is in use"):
            webserver.listen("127.0.0.1", port)
    with pytest.raises(LookonceError, match="from 0 to 65535"):
        webserver.listen("127.0.0.1", 65536)
