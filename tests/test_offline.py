"""With the backbone downloaded, no command uses the network or leaves an identifier. Nor is a main guard needed."""

import os
import subprocess
import sys
from pathlib import Path

from lookonce.demo import draw_shapes
from tests.doubles import write_video
from tests.samples import write

# The hook also reaches any Python process that a library starts.
HOOK = """
import os, sys
def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto", "urllib.Request"):
        with open(os.environ["ATTEMPTS"], "a") as file:
            print(event, arguments, file=file)
        raise OSError("no network")
sys.addaudithook(refuse)
"""
SCRIPT = """
import multiprocessing, os, socket, sys
import psutil
multiprocessing.set_start_method("spawn")
print("started")
from lookonce.cli import main
for command in [
    "check data", "anchors data --count 3", "show data --limit 1", "train data --size 64 --epochs 1 --out run",
    "train data --model CFG --epochs 1 --out small", "val data --model small", "predict clip.mp4 --size 64",
    "predict clip.mp4 --model small --engine onnxruntime", "export small --format openvino --int8 data",
]:
    try:
        main([sys.argv[1] if word == "CFG" else word for word in command.split()])
    except SystemExit as stop:
        assert not stop.code, command
    assert not psutil.Process().net_connections(), command
try:
    socket.getaddrinfo("localhost", 1)
except OSError:
    print("the hook works")
"""


def test_every_command_from_an_unguarded_script(backbone, small_cfg, tmp_path):
    draw_shapes(Path("data"), {"train": 8, "val": 2})
    write_video(Path("clip.mp4"), frames=2)
    write("site/sitecustomize.py", HOOK)
    Path("home").mkdir()
    # Libraries stay silent in CI or when told to, so every such variable is taken away.
    kept = {name: os.environ[name] for name in ("PATH", "LOOKONCE_CACHE", "SYSTEMROOT") if name in os.environ}
    places = {"HOME": "home", "PYTHONPATH": "site", "ATTEMPTS": "attempts", "HF_HUB_CACHE": backbone.parents[3]}
    environment = kept | {name: str(tmp_path / place) for name, place in places.items()}
    printed = subprocess.check_output([sys.executable, write("a.py", SCRIPT), small_cfg], env=environment, text=True)
    assert (printed.count("started"), printed.count("the hook works")) == (1, 1)
    (attempt,) = Path("attempts").read_text().splitlines()
    assert "localhost" in attempt
    assert [path for path in Path("home").rglob("*") if path.is_file() and "font" not in str(path)] == []
