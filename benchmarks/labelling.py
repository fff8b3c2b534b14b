"""A scripted labeller works through the HTTP API of `lookonce label`, on photos whose true boxes it knows.

    python benchmarks/labelling.py --set aquarium=DIR --set potholes=DIR --set football=DIR

It keeps a draft, with the draft's own corners, if that overlaps a true box by an IoU of 0.6. It changes the class of a
kept draft if need be, deletes the others, and draws what is missing. Each run has an empty cache and no bfloat16.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np
from published import AVX2

import lookonce
from lookonce.boxes import iou

KEPT_IOU, SMALL_EDIT = 0.6, 1 / 3  # the work of a deletion or a change of class, where a drawing is 1
LOOK_SECONDS, DRAW_SECONDS = 2.0, 3.0  # that a person takes for each photo, and for each box that they draw
RESULTS = Path(__file__).with_name("results")


@contextmanager
def labelling(folder, *options):
    """Yields the page's address."""
    command = [sys.executable, "-m", "lookonce", "label", folder, "--no-browser", *options]
    environment = os.environ | AVX2 | {"LOOKONCE_CACHE": str(folder.with_name("cache"))}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()
            process.communicate()


class Client:
    def __init__(self, url):
        self.url, self.opener = url, build_opener(ProxyHandler({}))
        self.confirmed_at, self.learning_seconds = [], []

    def fetch(self, path, method="GET", body=None):
        data = None if body is None else json.dumps(body).encode()
        with self.opener.open(Request(f"{self.url}api/{path}", data, method=method)) as response:
            return response.read()

    def call(self, *request):
        return json.loads(self.fetch(*request))

    def next(self):
        if photo := self.call("next", "POST", {}):
            self.fetch(f"photos/{photo['id']}/screen.jpg")
        return photo

    def wait(self, seconds):
        """Notes meanwhile when the next photo's drafts have learned from each confirmation. Returns the last state."""
        end = time.monotonic() + seconds
        while True:
            state, now = self.call("state"), time.monotonic()
            if state["activity"]["state"] == "failed":
                raise SystemExit(state["activity"]["reason"])
            newly_learned = self.confirmed_at[len(self.learning_seconds) : state["learned"] or 0]
            self.learning_seconds += [now - then for then in newly_learned]
            if now >= end:
                return state
            time.sleep(min(0.1, end - now))


def correct(drafts, truth, names):
    """The boxes to confirm, and the work that they take. `drafts` are pairs of a box and its class's name."""
    overlap = iou(np.array([box for box, _ in drafts], np.float32).reshape(-1, 4), truth.boxes)
    boxes, work = truth.boxes.tolist(), len(truth) + SMALL_EDIT * len(drafts)
    while overlap.size and overlap.max() >= KEPT_IOU:
        draft, true = np.unravel_index(overlap.argmax(), overlap.shape)
        boxes[true], name = drafts[draft]
        work -= 1 + (SMALL_EDIT if name == names[truth.class_ids[true]] else 0)
        overlap[draft], overlap[:, true] = 0, 0
    return [{"box": box, "class": names[index]} for box, index in zip(boxes, truth.class_ids, strict=True)], work


def shown_drafts(photo, state):
    drafts = photo["drafts"] or {"boxes": []}
    names = {index: each["name"] for index, each in enumerate(state["classes"])}
    shown = (each for each in drafts["boxes"] if each["score"] >= drafts["threshold"])
    return [(each["box"], names.get(each["class"], each["class"])) for each in shown]


def label_all(client, truth, names, seconds):
    """Each photo gets a person's time, shortened by the factor at which the rest would just fit in `seconds`."""
    start, rows, photo = time.monotonic(), [], client.next()
    by_hand = LOOK_SECONDS + DRAW_SECONDS * np.mean(list(map(len, truth.values())))
    while photo:
        usual = np.mean([*[by_hand] * 10, *(row["human_seconds"] for row in rows)][-10:])
        share = np.clip((start + seconds - time.monotonic()) / (len(truth) - len(rows)) / usual, 0, 1)
        state = client.wait(share * LOOK_SECONDS)
        if not photo["drafts"]:  # the page shows late drafts too, until the first edit
            photo = client.call(f"photos/{photo['id']}")
        boxes, work = correct(shown_drafts(photo, state), truth[photo["name"]], names)
        state = client.wait(share * DRAW_SECONDS * work)
        row = {"boxes": len(boxes), "work": round(work, 3), "human_seconds": LOOK_SECONDS + DRAW_SECONDS * work}
        client.confirmed_at.append(time.monotonic())
        client.call(f"photos/{photo['id']}", "PUT", {"boxes": boxes, "version": photo["version"]})
        photo = client.next()
        row["next_ms"] = round(1000 * (time.monotonic() - client.confirmed_at[-1]), 1)
        rows.append(row | {"training": state["activity"]["state"] == "learning"})
    return {"seconds": time.monotonic() - start, "learning_seconds": client.learning_seconds, "photos": rows}


def run(source, args):
    dataset = lookonce.load_dataset(source)
    samples = random.Random(0).sample(dataset.split(args.split), args.photos)
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch, "photos")).mkdir()
        for sample in samples:
            shutil.copy(sample.image, folder)
        truth = {sample.image.name: sample.objects for sample in samples}
        with labelling(folder, *(["--model", args.model] if args.model else [])) as url:
            return label_all(Client(url), truth, dataset.classes, 60 * args.minutes)


def work_saved(rows):
    return 1 - sum(row["work"] for row in rows) / sum(row["boxes"] for row in rows)


def median_and_worst(values, unit):
    return f"{np.median(values):.1f} {unit}, {max(values):.1f} {unit}" if values else "never"


def table_row(name, result):
    rows = result["photos"]
    while_training = [row["next_ms"] for row in rows[:-1] if row["training"]]
    cells = [
        name,
        sum(row["boxes"] for row in rows),
        f"{work_saved(rows):.0%}",
        f"{work_saved(rows[len(rows) // 2 :]):.0%}",
        median_and_worst(result["learning_seconds"], "s"),
        median_and_worst(while_training, "ms"),
        f"{sum(row['human_seconds'] for row in rows) / result['seconds']:.1f}×",
    ]
    return f"| {' | '.join(map(str, cells))} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--set", action="append", required=True, metavar="NAME=DIR")
    parser.add_argument("--photos", type=int, default=100)
    parser.add_argument("--split", default="train")
    parser.add_argument("--minutes", type=float, default=4, help="at most, for each set; inf keeps a person's pace")
    parser.add_argument("--model", help="for lookonce label --model")
    parser.add_argument("--results", type=Path, default=RESULTS / "labelling.json")
    args = parser.parse_args()
    results = {}
    print("| Set | Boxes | Work saved | In the second half | Learned in (median, worst) | Next photo in | Pace |")
    print("|---|---|---|---|---|---|---|")
    for name, source in (entry.split("=", 1) for entry in args.set):
        results[name] = run(Path(source), args)
        args.results.write_text(json.dumps(results) + "\n")
        print(table_row(name, results[name]), flush=True)
    print(f"Mean work saved: {np.mean([work_saved(result['photos']) for result in results.values()]):.0%}")


if __name__ == "__main__":
    main()
