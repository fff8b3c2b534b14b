"""Two gloo processes on loopback against one process."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

import lookonce
from tests.doubles import write_video
from tests.team_member import gradients

ROOT = Path(__file__).parent.parent


def launch(folder, *arguments):
    """Start two members as torchrun does, but with nothing that would stop one when the other fails."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    shared = {"WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port}
    members = [
        subprocess.Popen(
            [sys.executable, "-m", "tests.team_member", *arguments],
            cwd=folder,
            env=os.environ | shared | {"RANK": rank, "LOCAL_RANK": rank, "PYTHONPATH": str(ROOT)},
        )
        for rank in "01"
    ]
    try:
        return [member.wait(300) for member in members]
    finally:
        for member in members:
            member.kill()


@pytest.fixture(scope="module")
def team(shapes, small_cfg, trained, tmp_path_factory):
    folder = tmp_path_factory.mktemp("team")
    write_video(folder / "clip.mp4", frames=5)
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr", "127.0.0.1"]
    member = ["--nproc-per-node", "2", "-m", "tests.team_member", shapes, small_cfg, trained.model]
    subprocess.run(torchrun + member, cwd=folder, env=os.environ | {"PYTHONPATH": str(ROOT)}, check=True, timeout=600)
    return folder


@pytest.fixture(scope="module")
def alone(trained):
    return lookonce.load(trained.model, engine="torch", device="cpu", precision="float32")


def test_gradients_are_those_of_the_joined_batch(team):
    for rank in range(2):
        shared = load_file(team / f"gradients-{rank}.safetensors")
        for name, expected in gradients().items():
            assert shared[name] == pytest.approx(expected.numpy(), rel=1e-4, abs=1e-5)
            assert np.abs(shared[name]).max() > 0.01


def test_validation_gives_the_same_ap(team, alone, shapes):
    scores = json.loads((team / "val-0.txt").read_text())
    assert (scores["images"], scores["ap"]) == (16, pytest.approx(lookonce.evaluate(alone, shapes).ap, abs=1e-6))


def test_prediction_gives_each_result_once_and_only_the_leader_writes(team, alone, shapes):
    lines = list(map(json.loads, (team / "predict-0.txt").read_text().splitlines()))
    expected = list(alone.stream([shapes / "images/val", team / "clip.mp4"]))
    for line, found in zip(lines, expected, strict=True):
        assert (Path(line["source"]).name, line.get("frame")) == (Path(found.source).name, found.frame)
        assert np.reshape([each["box"] for each in line["detections"]], (-1, 4)) == pytest.approx(found.boxes, abs=0.02)
    assert len(list(team.glob("drawn/[!.]*"))) == 17
    assert {path.read_text() for path in team.glob("*-1.txt")} == {""}


def test_training_shares_epochs_scores_the_saved_model_and_stops_together(team):
    history = np.genfromtxt(team / "run/history.csv", delimiter=",", names=True)
    by_epochs = history[history["epoch"] <= 3]
    assert by_epochs["step"][-1] == 3 * 96 / 16
    assert by_epochs["ap"].max() == pytest.approx(json.loads((team / "scored-0.txt").read_text())["ap"], abs=1e-3)
    assert history["step"][-1] > by_epochs["step"][-1]
    assert "all (16 pictures)" in (team / "timed-0.txt").read_text()


def test_a_dead_member_ends_the_job(tmp_path, shapes, small_cfg):
    leader, dead = launch(tmp_path, shapes, "die", small_cfg)
    assert (leader > 0, dead) == (True, 9)
