"""How quick the page of `lookonce label` is in headless Chromium, on 12-megapixel photos with 200 boxes each.

    python benchmarks/labelling_page.py

The photos are drawn noise and already labelled, so the model trains all the while. Each time runs from a real key or
mouse event to the end of the frame that shows its result.
"""

import argparse
import json
import shutil
import tempfile
from pathlib import Path

import numpy as np
from labelling import RESULTS, labelling, median_and_worst
from PIL import Image
from playwright.sync_api import sync_playwright

# A timer that is set in a frame fires once that frame has been drawn.
STOPWATCH = """() => {
    const afterFrame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    const name = () => document.getElementById("name").textContent;
    window.times = { confirm: [], drag: [], zoom: [] };
    const time = (kind, isDone = () => true) => async (event) => {
        do await afterFrame(); while (!isDone());
        times[kind].push(performance.now() - event.timeStamp);
    };
    addEventListener("keydown", (event, before = name()) => time("confirm", () => name() !== before)(event));
    addEventListener("pointermove", (event) => event.buttons && time("drag")(event));
    addEventListener("wheel", time("zoom"));
}"""


def write_photos(folder, count):
    rng = np.random.default_rng(0)
    folder.mkdir()
    for index in range(count):
        Image.fromarray(rng.integers(0, 256, (375, 500, 3), np.uint8)).resize((4000, 3000)).save(
            folder / f"{index}.jpg"
        )
        rows = np.column_stack([rng.integers(0, 5, 200), rng.uniform(0.1, 0.9, (200, 2)), np.full((200, 2), 0.04)])
        np.savetxt(folder / f"{index}.txt", rows, "%g")


def edit_and_confirm(page):
    page.mouse.move(500, 300)
    page.mouse.down()
    for step in range(1, 6):
        page.mouse.move(500 + 20 * step, 300 + 20 * step)
    page.mouse.up()
    for _ in range(3):
        page.mouse.wheel(0, -300)
        page.wait_for_timeout(100)
    page.wait_for_timeout(1000)
    name = page.inner_text("#name")
    page.keyboard.press("Enter")
    page.locator("#name", has_not_text=name).wait_for()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--photos", type=int, default=10)
    parser.add_argument("--results", type=Path, default=RESULTS / "labelling_page.json")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        write_photos(folder := Path(scratch, "photos"), args.photos)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium") or shutil.which("google-chrome"))
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.set_default_timeout(300_000)
        with labelling(folder) as url:
            page.goto(url)
            page.locator("#activity.learning").wait_for()
            page.evaluate(STOPWATCH)
            for _ in range(args.photos - 1):
                edit_and_confirm(page)
            page.wait_for_timeout(1000)
            times = page.evaluate("times")
    args.results.write_text(json.dumps(times) + "\n")
    print("| Action | Median, worst |\n|---|---|")
    for kind, values in times.items():
        print(f"| {kind} | {median_and_worst(values, 'ms')} |")


if __name__ == "__main__":
    main()
