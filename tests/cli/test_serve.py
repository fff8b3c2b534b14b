import json
import os
import re
import signal
import socket
import subprocess
import sys
from http.client import HTTPResponse

import pytest

from lookonce import webserver
from tests.samples import LAYERS

MODEL = min(LAYERS.glob("*.cfg"))


@pytest.mark.skipif(os.name == "nt", reason="Windows has no SIGTERM to send")
def test_it_answers_as_predict_does_and_sigterm_finishes_the_request(cli):
    picture = MODEL.with_suffix(".png")
    expected = json.loads(cli("predict", picture, "--model", MODEL, "--json", "--conf", "0.1").out)
    assert expected["detections"]
    body, command = picture.read_bytes(), [sys.executable, "-m", "lookonce", "serve", MODEL, "--port=0", "--conf=0.1"]
    head = f"POST /predict HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer k\r\nContent-Length: {len(body)}\r\n"
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | {"LOOKONCE_KEY": "k\n"}
    ) as server:
        try:
            address = "127.0.0.1", int(re.search(r"http://127.0.0.1:(\d+)", server.stdout.readline())[1])
            with socket.create_connection(address, 60) as busy, socket.create_connection(address, 60) as idle:
                idle.sendall(b"GET /health HTTP/1.1\r\nHost: a\r\n\r\n")
                busy.sendall(f"{head}Expect: 100-continue\r\n\r\n".encode())
                assert busy.recv(100).startswith(b"HTTP/1.1 100")
                server.send_signal(signal.SIGTERM)
                while idle.recv(1000):  # the server closes idle connections as it begins to stop
                    pass
                busy.sendall(body)
                with HTTPResponse(busy) as response:
                    response.begin()
                    assert json.load(response) == expected | {"source": None}
            assert server.wait(60) == 0
        finally:
            server.kill()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--host", "0.0.0.0"], "needs a key"),
        (["--host", "::"], "needs a key"),
        (["--host", ""], "needs a key"),
        (["--host", "0.0.0.0", "--key", " "], "the key should be"),
        (["--key", "clé"], "the key should be"),
    ],
)
def test_nothing_listens_beyond_loopback_without_a_key(cli, monkeypatch, options, message):
    monkeypatch.setenv("LOOKONCE_KEY", "")
    monkeypatch.delattr(webserver, "listen")
    result = cli("serve", MODEL, *options)
    assert result.code == 2
    assert message in result.err


def test_a_wrong_threshold_is_refused_at_the_start(cli):
    result = cli("serve", MODEL, "--port", "0", "--conf", "25")
    assert result.code == 2
    assert "from 0 to 1" in result.err
