import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest

from lookonce.errors import FileError
from lookonce.inference.video import Video
from lookonce.inference.video_writer import VideoWriter, default_suffix
from tests.browser import rendered_page
from tests.doubles import disk_full_at, spot


@pytest.fixture(params=["ffmpeg", "opencv"])
def encoder(request, monkeypatch):
    if request.param == "opencv":
        monkeypatch.setenv("PATH", "")
    elif not shutil.which("ffmpeg"):
        pytest.skip("needs ffmpeg")
    return request.param


def write(path, frames, rate=24.0, live=False):
    writer = VideoWriter(Path(path), rate, frames[0].shape[1::-1], live)
    try:
        for number, frame in enumerate(frames):
            writer.write(frame, number)
    finally:
        writer.close()
    return Path(path)


def noise(count):
    return list(np.random.default_rng(0).integers(0, 256, (count, 64, 128, 3), np.uint8))


@pytest.mark.parametrize("name", ["-a 12:30 映画%d.MP4", "a.mov", "a.mkv", "a.avi", "a.webm"])
def test_a_video_keeps_its_frames_rate_and_colours(encoder, name, capfd):
    video = Video(path := write(name, [spot(number, (127, 63)) for number in range(9)], 30000 / 1001))
    frames = [frame.pixels for frame in video]
    assert (len(frames), frames[0].shape, video.rate) == (9, (64, 128, 3), pytest.approx(29.97, abs=0.01))
    assert frames[8][24, 40].tolist() == pytest.approx([255, 0, 0], abs=16)
    if path.suffix in (".MP4", ".webm"):
        assert (
            b"V_VP8" if path.suffix == ".webm" else b"avc1" if encoder == "ffmpeg" else b"mp4v"
        ) in path.read_bytes()
    assert capfd.readouterr().err == ""


def test_a_recording_plays_even_if_its_end_is_lost(encoder):
    whole = (path := write(f"a{default_suffix(live=True)}", noise(40), rate=2.0, live=True)).read_bytes()
    path.write_bytes(whole[: len(whole) * 3 // 4])
    assert len(list(Video(path))) >= 16


@pytest.mark.parametrize("name", ["a.mp4", "a.webm"])
@pytest.mark.parametrize("share", [0.1, 0.9])
def test_a_full_disk_is_an_error(encoder, name, share):
    size = write(f"whole-{name}", noise(30)).stat().st_size
    with (
        pytest.raises(FileError, match=f"{name}: .*(the disk may be full|ffmpeg said)"),
        disk_full_at(int(share * size)),
    ):
        write(name, noise(30))


def test_the_bit_rate_is_bounded(encoder):
    scene = cv2.resize(noise(1)[0], (1000, 360), interpolation=cv2.INTER_CUBIC)
    path = write("a.mp4", [scene[:, 3 * number : 3 * number + 640].copy() for number in range(100)], 25.0)
    assert path.stat().st_size * 8 / 4 < 2e6


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
def test_a_browser_plays_it():
    write("a.mp4", [spot(number) for number in range(12)])
    report = "document.body.append(`${event.type} ${this.videoWidth} ${this.duration}`)"
    Path("page.html").write_text(f'<body><video src="a.mp4" onloadeddata="{report}" onerror="{report}"></video>')
    assert "loadeddata 128 0.5" in rendered_page(Path("page.html").absolute().as_uri(), "--virtual-time-budget=5000")
