"""The page in headless Chromium, with real mouse and key events, against `lookonce label` as a process."""

import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from lookonce import load_dataset
from lookonce.demo import SIDE, draw_shapes
from tests.browser import chromium_path

PATIENCE = 300_000  # ms; a busy machine is slow to start the worker
HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture
def context():
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path())
        context = browser.new_context(viewport={"width": 1000, "height": 640})
        context.set_default_timeout(PATIENCE)
        errors, addresses = [], []
        context.on("weberror", lambda error: errors.append(error.error))
        context.on("request", lambda request: addresses.append(request.url))
        yield context
    assert not errors
    assert all(address.startswith("http://127.0.0.1:") for address in addresses)


@contextmanager
def labelling():
    command = [sys.executable, "-m", "lookonce", "label", "photos", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.kill()


class Tab:
    def __init__(self, context, url):
        self.page = context.new_page()
        self.page.goto(url)
        self.shows("#name", ".jpg")

    def shows(self, selector, text):
        expect(self.page.locator(selector)).to_contain_text(text)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def point_at(self, x, y):
        """A pixel of the photo while it is fitted to the window."""
        stage = self.page.locator("#stage").bounding_box()
        scale = (min(stage["width"], stage["height"]) - 40) / SIDE
        middle = stage["x"] + stage["width"] / 2, stage["y"] + stage["height"] / 2
        self.page.mouse.move(middle[0] + (x - SIDE / 2) * scale, middle[1] + (y - SIDE / 2) * scale)

    def drag(self, x1, y1, x2, y2, button="left"):
        self.point_at(x1, y1)
        self.page.mouse.down(button=button)
        self.point_at(x2, y2)
        self.page.mouse.up(button=button)

    def name_class(self, name):
        self.page.keyboard.type(name)
        self.press("Enter")
        self.shows("#classes .current", name)

    def confirm(self):
        """Returns the name of the photo that was confirmed."""
        name = self.page.inner_text("#name")
        self.press("Enter")
        expect(self.page.locator("#name")).not_to_have_text(name)
        return name

    def draw_and_confirm(self, truth):
        for box in truth[self.page.inner_text("#name")]:
            self.drag(*box)
            self.press("Escape")
        self.press("Shift+X")  # any drafts
        return self.confirm()


def saved(name):
    return next(each.objects for each in load_dataset("photos").splits["train"] if each.image.name == name)


def edit_with_every_tool(tab):
    tab.drag(20, 20, 60, 60)
    tab.shows("#hint", "Type what this is")
    tab.name_class("shap")
    tab.drag(40, 40, 50, 70)  # move
    tab.drag(70, 90, 90, 100)  # resize by a corner
    tab.drag(200, 200, 150, 150)
    tab.press("c")
    tab.name_class(HOSTILE)
    tab.drag(200, 20, 240, 60)
    tab.press("x", "z", "y")
    tab.drag(100, 20, 140, 60)
    tab.drag(120, 40, 120, 40, "right")
    tab.shows("#confirm", "2 boxes")

    # At twice the zoom about a corner, and panned by 20, the place of 120 shows the photo's pixel 50.
    tab.point_at(0, 0)
    tab.page.mouse.wheel(0, -np.log(2) / 0.002)
    tab.shows("#zoom", "38")
    tab.drag(100, 100, 120, 120, "middle")
    tab.drag(220, 40, 250, 120)
    tab.press("1", "f")
    tab.page.hover("#classes li:first-child")
    tab.page.click("#classes li:first-child .rename")
    tab.page.keyboard.type("shape")
    tab.press("Enter")
    tab.shows("#classes", "shape")
    found = saved(name := tab.confirm())
    assert np.abs(found.boxes - [[30, 50, 90, 100], [150, 150, 200, 200], [100, 10, 115, 50]]).max() < 1
    assert found.class_ids.tolist() == [0, 1, 0]
    assert Path("photos/classes.txt").read_text() == f"shape\n{HOSTILE}\n"
    assert tab.page.locator("#classes img").count() == 0
    return name


def correct_in_two_tabs(tab, name, truth):
    tab.press("b")
    tab.shows("#name", name)
    other = Tab(tab.page.context, tab.page.url)
    other.press("Tab", "Delete")
    other.shows("#status", "not saved")
    other.confirm()
    other.page.close()
    tab.press("Tab", "x", "Tab", "x", "Tab", "x")
    for box in truth[name]:
        tab.drag(*box)
        tab.press("Escape")
    tab.press("Enter")
    expect(tab.page.locator("#conflict")).to_be_visible()
    assert len(saved(name)) == 2
    tab.press("Escape")
    tab.shows("#confirm", "2 boxes")
    tab.press("z")
    tab.confirm()
    assert np.abs(saved(name).boxes - truth[name]).max() < 1


def test_from_unlabelled_photos_through_a_kill_to_a_trained_model(context, backbone, cli):
    shapes = draw_shapes(Path("shapes"), {"train": 6})
    truth = {sample.image.name: sample.objects.boxes.tolist() for sample in load_dataset(shapes).splits["train"]}
    shutil.copytree(shapes / "images/train", "photos")
    with labelling() as (process, url):
        tab = Tab(context, url)
        correct_in_two_tabs(tab, edit_with_every_tool(tab), truth)
        tab.draw_and_confirm(truth)
        last = tab.draw_and_confirm(truth)
        workers = psutil.Process(process.pid).children()
        process.kill()
        tab.shows("#message", "is not running")
        tab.page.close()
    assert np.abs(saved(last).boxes - truth[last]).max() < 1
    _, alive = psutil.wait_procs(workers, 60)
    assert workers and all(each.status() == psutil.STATUS_ZOMBIE for each in alive)

    with labelling() as (process, url):
        tab = Tab(context, url)
        tab.shows("#count", "3 of 6")
        expect(tab.page.locator("#amount")).to_be_visible()  # the drafts have come
        tab.press(*"]]]]]")
        tab.shows("#confirm", "box")
        tab.press("p")
        expect(tab.page.locator("#photo-grid .chip:visible")).to_have_count(3)
        tab.page.keyboard.type(last)
        tab.press("Enter")
        tab.shows("#name", last)
        tab.page.click("#show-finish")
        tab.shows("#command", "lookonce train photos")
        process.terminate()
        assert process.stdout.read().endswith("lookonce train photos\n") and process.wait() == 0
    result = cli("train", "photos", "--epochs", 1, "--size", 64)
    assert result.code == 0 and "2 pictures to train on and 1 to score" in result.err
    assert Path("runs/train/model.safetensors").is_file()
