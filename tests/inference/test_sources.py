import gc
import http.server
import io
import struct
import threading
import time
import weakref
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import lookonce
from lookonce.errors import FileError, LookonceError
from lookonce.inference import video
from lookonce.inference.sources import find_sources
from tests.doubles import bright_spot_detector, spot, write_video
from tests.samples import anchor_spec, picture, write


@pytest.fixture
def server():
    """Serves /live as a camera does, at 50 frames a second, and any other path as a file."""

    class Handler(http.server.SimpleHTTPRequestHandler):
        def do_GET(self):
            with suppress(ConnectionError):
                if not self.path.startswith("/live"):
                    super().do_GET()
                    return
                self.send_response(200)
                self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=next")
                self.end_headers()
                for number in range(3000):
                    Image.fromarray(spot(number % 28)).save(jpeg := io.BytesIO(), "JPEG")
                    head = f"--next\r\nContent-Type: image/jpeg\r\nContent-Length: {jpeg.tell()}\r\n\r\n"
                    self.wfile.write(head.encode() + jpeg.getvalue() + b"\r\n")
                    time.sleep(0.02)

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield f"127.0.0.1:{running.server_port}"
        running.shutdown()


@pytest.mark.parametrize("name", ["clip.mp4", "12:30 映画 [1].AVI"])
def test_every_frame_comes_in_order_with_its_time_and_colours(name):
    write_video(Path(name).absolute(), frames=20)
    found = list(bright_spot_detector().stream(name))
    assert [each.frame for each in found] == list(range(20))
    assert [each.seconds for each in found] == pytest.approx(np.arange(20) / 24, abs=1e-3)
    assert [each.boxes[0, 0] for each in found] == pytest.approx(4 * np.arange(20), abs=2)
    assert (found[3].to_dict()["frame"], found[3].to_dict()["source"]) == (3, name)


def test_a_phone_video_is_upright():
    clip = write_video(Path("clip.mp4")).read_bytes()
    matrix = clip.index(b"tkhd") + 44
    quarter_turn = struct.pack(">9i", 0, 1 << 16, 0, -1 << 16, 0, 0, 0, 0, 1 << 30)
    write("turned.mp4", clip[:matrix] + quarter_turn + clip[matrix + 36 :])
    found = next(bright_spot_detector().stream("turned.mp4"))
    assert (found.width, found.height) == (64, 128)
    assert found.boxes[0] == pytest.approx([32, 0, 48, 16], abs=2)


def test_results_hold_no_frames_and_few_are_read_ahead():
    alive = []

    def frames():
        for number in range(100):
            alive.append(weakref.ref(frame := spot(number % 28)))
            yield frame

    stream = bright_spot_detector().stream(frames())
    first = next(stream)
    assert len(alive) < 25
    results = [first, *stream]
    gc.collect()
    assert (len(results), sum(frame() is not None for frame in alive)) == (100, 0)
    assert next(bright_spot_detector().stream(write_video(Path("a.mp4")))).image is None


@pytest.mark.parametrize("keep", [False, True])
def test_a_loop_may_refill_one_array(keep):
    def frames(buffer):
        for number in range(20):
            buffer[:] = spot(number)
            yield buffer

    found = list(bright_spot_detector().stream(frames(spot(0)), keep_images=keep))
    assert [each.boxes[0, 0] for each in found] == list(range(0, 80, 4))
    assert np.array_equal(found[0].image, spot(0) if keep else None)


def test_a_live_stream_drops_late_frames_and_keeps_its_password(server):
    numbers = []
    for found in bright_spot_detector().stream(f"http://me:secret@{server}/live?token=secret"):
        numbers.append(found.frame)
        assert found.source == f"http://{server}/live"
        if len(numbers) == 4:
            break
        time.sleep(0.3)
    assert min(np.diff(numbers)) > 1


def test_a_live_stream_is_tracked_counted_and_recorded(server):
    def until_it_has_crossed(results):
        for found in results:
            yield found
            if found.counts["line 1"]["right"]:
                return

    results = bright_spot_detector().track(f"http://{server}/live", lines=[(64, 0, 64, 64)], keep_images=True)
    lookonce.save(until_it_has_crossed(results), "a.mp4", "csv")
    results.close()
    assert Path("a-counts.csv").read_text("utf-8").splitlines()[-1].endswith(f'"right","{anchor_spec().classes[1]}",1')
    assert len(list(video.Video(Path("a.mp4")))) > 1


def test_a_stride_skips_frames_and_is_not_taken_for_a_cut(caplog):
    found = list(bright_spot_detector().stream(write_video(Path("clip.mp4"), frames=100), stride=60))
    assert [(each.frame, each.seconds) for each in found] == [(0, 0), (60, pytest.approx(2.5))]
    assert (found[1].boxes[0, 0], caplog.text) == (pytest.approx(16, abs=2), "")
    with pytest.raises(LookonceError, match="stride 0"):
        next(bright_spot_detector().stream("clip.mp4", stride=0))


def test_a_video_at_a_url_loses_no_frame_and_a_missing_one_is_named(server):
    write_video(Path("clip.avi"), frames=20, codec="MJPG")
    slowly = (time.sleep(0.01) or found.frame for found in bright_spot_detector().stream(f"http://{server}/clip.avi"))
    assert list(slowly) == list(range(20))
    with pytest.raises(FileError, match=rf"^http://{server}/none.mp4: cannot be opened$"):
        list(bright_spot_detector().stream(f"http://me:secret@{server}/none.mp4"))


def test_a_number_is_a_camera(monkeypatch):
    opened, capture = [], video.cv2.VideoCapture
    clip = str(write_video(Path("clip.mp4")))
    monkeypatch.setattr(video.cv2, "VideoCapture", lambda number: opened.append(number) or capture(clip))
    assert next(bright_spot_detector().stream("1")).source == "camera 1"
    assert opened == [1]


def test_folders_globs_and_names_that_look_like_them():
    paths = [picture(name) for name in ("d [1]/a.jpg", "d [1]/e/b.PNG", "0/c.jpg")]
    clip = write_video(Path("d [1]/clip.mp4"))
    write("d [1]/notes.txt", "")
    assert find_sources(["d [1]"]) == find_sources(["d [1]/**/*"]) == [paths[0], clip, paths[1]]
    assert find_sources(["*/?.jpg"]) == [paths[2], paths[0]]
    assert find_sources(["0", 0]) == [paths[2], 0]
    for wrong, message in ("*.bmp", "matches no"), ("none.jpg", "no such file"), ("file:///a.mp4", "a URL starts"):
        with pytest.raises(LookonceError, match=message):
            find_sources([wrong])


def test_a_broken_video_is_named_and_the_rest_go_on(caplog):
    whole, errors = write_video(Path("whole.avi"), frames=100, codec="MJPG").read_bytes(), []
    sources = [write("broken.mp4", "x"), write("cut.avi", whole[: len(whole) // 3]), picture("a.jpg")]
    found = list(bright_spot_detector().stream(sources, on_error=errors.append))
    assert [error.file for error in errors] == sources[:1]
    assert (found[0].source, found[-1].source) == ("cut.avi", "a.jpg")
    assert "cut.avi: its frames end at" in caplog.text


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("rtsp://me:se?cret@cam/x", "rtsp://…"),
        ("rtsp://me:se@c/ret@cam:554/x?key=secret", "rtsp://cam:554/x"),
        ("rtsp://cam/user=me&Password=secret&channel=1.sdp", "rtsp://cam/user=me&Password=&channel=1.sdp"),
        ("rtsp://[fe80::1/x", "rtsp://[fe80::1/x"),
    ],
)
def test_a_urls_name_holds_no_secret(url, name):
    assert video.name_of(url) == name


def test_a_missing_source_is_named_without_its_password_and_the_rest_go_on():
    sources, errors = ["me:secret@cam/x", Path("rtsp://me:secret@cam/x"), "gone.jpg", picture("a.jpg")], []
    assert len(list(bright_spot_detector().stream(sources, on_error=errors.append))) == 1
    assert [str(error.file) for error in errors] == [str(Path(name)) for name in ("cam/x", "cam/x", "gone.jpg")]
