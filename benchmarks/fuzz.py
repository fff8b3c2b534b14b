"""Feed damaged files to a parser. Only a LookonceError may come out, soon, and without taking much memory.

    python benchmarks/fuzz.py {cfg,weights,labels} --seconds 600 [--seed N]

Each case changes one valid file in a few places. `labels` covers every label format, index file and zips. What is read
without an error must be sound: finite weights, a cfg that can be written again, boxes inside their pictures.
A case depends only on the seed and its number, so `--first NUMBER --cases 1` repeats one. Needs Linux or macOS.
"""

import argparse
import itertools
import json
import os
import random
import re
import resource
import shutil
import signal
import struct
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
from PIL import Image

from lookonce.darknet.cfg_reader import read_cfg
from lookonce.darknet.cfg_writer import format_cfg
from lookonce.darknet.weights import read_weights
from lookonce.data.findings import findings
from lookonce.data.reading import read_dataset
from lookonce.errors import LookonceError

NETWORKS = Path(__file__).parents[1] / "tests" / "darknet" / "layers"
CASE_SECONDS = 5  # of CPU time
MAX_GROWTH_MB = 200
MAX_ADDED_BYTES = 100_000  # repeating lines of repeats would soon fill the memory with the case itself

VALUES = [
    b"", b"0", b"-0", b"1", b"-1", b"2", b"7", b"-99", b"0.5", b"1,5", b"1e-320", b"1e-9", b"1e9", b"1e38", b"1e308",
    b"-1e308", b"1e999", b"nan", b"inf", b"NaN", b"65536", b"999999999", b"9" * 30, b"9" * 5000, b"1_0", b"0x10",
    b"true", b"[]", b"{}", b"[[]]", b'""', b'"1"', b'"nan"', b'"inf"', b'"\\u0000"', b'"\\ud800"', b"x", b"x" * 300,
    b".", b"./", b"a/" * 3000, b"C:\\", b"\\\\", b"train", b"val", b"test", b"a.jpg", b"a.txt", "²".encode(),
    "٣".encode(), "猫".encode(), b"[" * 5000, b'{"a":' * 5000, b"<a>" * 5000, b"&a", b"*a", b"&a [*a]", b"!!set",
    b"&#0;", b"&x;", b"<!--", b'<?xml version="1.0" encoding="x"?>', b"\0", b"\xff", b"\r", b"\n", b"\t", b" ", b",",
    b";", b":", b"=", b"#", b'"', b"'", b"\xef\xbb\xbf", b"\x1b[2J", b"\xe2\x80\xa8", b"null", b"? [a]",
]  # fmt: skip
WORD = re.compile(rb'"[^"\n]*"|[\w.+-]+')


def damage_text(data, rng):
    words, lines = list(WORD.finditer(data)), data.splitlines(keepends=True)
    kind = rng.randrange(10)
    if kind < 6 and words:
        numbers = [word for word in words if word[0][-1:].isdigit()]
        word = rng.choice(numbers if numbers and kind < 3 else words)
        value = rng.choice(words)[0] if kind in (0, 5) else rng.choice(VALUES)
        return data[: word.start()] + value + data[word.end() :]
    if kind < 9 and lines:
        at = rng.randrange(len(lines))
        lines[at : at + rng.choice((0, 1, 1, 5))] = [rng.choice(lines)] * rng.choice((0, 0, 1, 2, 200))
        return b"".join(lines)
    return damage_bytes(data, rng)


def damage_bytes(data, rng):
    at = rng.randrange(min(len(data), rng.choice((24, len(data)))) + 1)
    piece = rng.choice(
        (
            rng.choice(VALUES),
            rng.randbytes(rng.randint(1, 8)),
            struct.pack("<i", rng.choice((-(2**31), -1, 0, 1, 2, 1001, 2**31 - 1))),
            struct.pack("<f", rng.choice((np.nan, np.inf, 3e38, -1))),
        )
    )
    at -= at % rng.choice((1, 4))
    overwritten = data[:at] + piece + data[at + len(piece) :]
    return rng.choice((overwritten, overwritten, data[:at], data[:at] + piece + data[at:], data[:at] + data[at + 4 :]))


def cfg_cases(folder):
    def check(path):
        spec = read_cfg(path)
        (again := folder / "again.cfg").write_text(format_cfg(spec), "utf-8")
        try:
            assert read_cfg(again).tensors == spec.tensors
        except LookonceError as error:
            raise AssertionError("the cfg that was written cannot be read") from error

    return [(folder / "net.cfg", cfg.read_bytes(), damage_text, check) for cfg in sorted(NETWORKS.glob("*.cfg"))]


def weights_cases(folder):
    def case(cfg, backbone):
        spec = read_cfg(cfg)

        def check(path):
            tensors = read_weights(path, spec, backbone=backbone)
            assert backbone or len(tensors) == len(spec.tensors)
            assert all(each.shape == spec.tensors[name] and np.isfinite(each).all() for name, each in tensors.items())

        return folder / "net.weights", cfg.with_suffix(".weights").read_bytes(), damage_bytes, check

    return [case(cfg, backbone) for cfg in sorted(NETWORKS.glob("*.cfg")) for backbone in (False, True)]


def label_sets():
    """For each format, its files and their text. The pictures are images/a.jpg and images/b.jpg, or two frames."""
    rows = {"labels/a.txt": "0 0.5 0.5 0.2 0.4 0.9\n1 0.1 0.1 0.9 0.2 0.5 0.8\n", "labels/b.txt": "1 0,5 0,5 0,2 0,4\n"}
    listed = rows | {"train.txt": "data/images/a.jpg\n", "val.txt": "./images/b.jpg\n", "obj.names": "cat\ndog\n"}
    ends = "<xmin>2</xmin>\n<ymin>3</ymin>\n<xmax>20</xmax>\n<ymax>15.5</ymax>"
    xml = (
        "<annotation>\n<filename>a.jpg</filename>\n<size><width>32</width><height>24</height></size>\n<object>\n"
        f"<name>cat</name>\n<difficult>0</difficult>\n<bndbox>{ends}</bndbox>\n</object>\n</annotation>\n"
    )
    shapes = [
        {"label": "cat", "points": [[2, 3], [12.5, 9]], "shape_type": kind, "group_id": 1}
        for kind in ("rectangle", "circle", "polygon", "mask", "line")
    ]
    labelme = json.dumps({"shapes": shapes, "imagePath": "a.jpg", "imageWidth": 24, "imageHeight": 32}, indent=1)

    def coco(name):
        images = [{"id": 5, "file_name": name, "width": 32, "height": 24}]
        boxes = [{"id": n, "image_id": 5, "category_id": n, "bbox": [2, 3, 9.5, 8], "area": 50} for n in (1, 3)]
        names = [{"id": n, "name": f"c{n}", "supercategory": "c0" if n else "none"} for n in (0, 1, 3)]
        boxes[0]["iscrowd"] = 1
        outlines = (
            [[2, 3, 9.5, 4, 5, 12]],
            {"size": [24, 32], "counts": [50, 5, 19, 5]},
            {"size": [24, 32], "counts": "b15c00"},
        )
        boxes += [{"image_id": 5, "category_id": 1, "segmentation": outline} for outline in outlines]
        return json.dumps({"images": images, "annotations": boxes, "categories": names}, indent=1)

    drawn = (
        '<box label="cat" frame="0" outside="0" xtl="2" ytl="3" xbr="20" ybr="15.5" rotation="30"/>\n'
        '<polygon label="dog" frame="0" group_id="1" points="2,3;9.5,4;5,12"/>\n'
        '<ellipse label="cat" frame="0" cx="9" cy="9" rx="4" ry="3"/>\n'
        '<mask label="cat" frame="0" left="1" top="2" width="5" height="6"/>\n'
    )
    cvat = (
        "<annotations>\n<meta><job><subset>train</subset><start_frame>0</start_frame><stop_frame>4</stop_frame>\n"
        "<frame_filter>step=2</frame_filter><labels><label><name>cat</name></label></labels></job>\n"
        "<original_size><width>64</width><height>48</height></original_size></meta>\n{}</annotations>\n"
    )
    images = "".join(f'<image name="{name}.jpg" width="32" height="24">\n{drawn}</image>\n' for name in "ab")
    regions = [
        {"x": 10, "y": 20, "width": 30.5, "height": 40, "rotation": 15, "rectanglelabels": ["cat"]},
        {"x": 50, "y": 50, "radiusX": 10, "radiusY": 20, "ellipselabels": ["dog"]},
        {"points": [[5, 5], [50, 10], [20, 60]], "polygonlabels": ["cat"]},
    ]
    results = [{"id": "r", "original_width": 32, "original_height": 24, "value": region} for region in regions]
    tasks = [
        {"id": 1, "annotations": [{"result": results, "was_cancelled": False}], "data": {"image": "/0a1b2c3d-a.jpg"}},
        {"id": 2, "image": "/data/local-files/?d=images/b.jpg", "label": regions},
    ]
    table = "filename;width;height;class;xmin;ymin;xmax;ymax;split\na.jpg;32;24;cat;2;3;20;15,5;train\nb;;;;;;;;val\n"

    return {
        "cvat": {"annotations.xml": cvat.format(images)},
        "cvat video": {"annotations.xml": cvat.format(f'<track label="cat">\n{drawn}</track>\n')},
        "label studio": {"project-1.json": json.dumps(tasks, indent=1)},
        "box csv": {"boxes.csv": table},
        "bare box csv": {"boxes.csv": "a.jpg,2,3,20,15.5,1\nb.jpg,9,1,12,8,0\n", "classes.txt": "cat\ndog\n"},
        "lists": listed,
        "yolo": rows | {"classes.txt": "cat\ndog\n"},
        "unnamed": rows,
        "yaml": listed | {"data.yaml": "path: .\ntrain: [images]\nval: val.txt\nnc: 2\nnames:\n  0: cat\n  1: dog\n"},
        "darknet": listed | {"obj.data": "classes = 2\ntrain = data/train.txt\nvalid = val.txt\nnames = obj.names\n"},
        "csv": rows | {"index.csv": 'image,label,split\na.jpg,a.txt,train\n"images/b.jpg",labels/b.txt,val\n'},
        "voc": {"xml/a.xml": xml, "xml/b.xml": xml, "ImageSets/Main/train.txt": "a\n", "ImageSets/Main/val.txt": "b\n"},
        "labelme": {"images/a.json": labelme, "images/b.json": labelme},
        "coco": {"annotations/instances_train.json": coco("a.jpg"), "annotations/val.json": coco("images/b.jpg")},
    }


def labels_cases(folder):
    def check(path):
        dataset = read_dataset(path)
        findings(dataset, (416, 416))
        for sample in itertools.chain(*dataset.splits.values()):
            corners, ends, ids = *np.hsplit(sample.objects.boxes, 2), sample.objects.class_ids
            assert ((corners >= 0) & (corners < ends) & (ends <= sample.size)).all()
            assert ((ids >= 0) & (ids < len(dataset.classes))).all()

    cases = []
    for kind, files in label_sets().items():
        root = folder / kind
        (root / "images").mkdir(parents=True)
        for name, orientation in zip(
            ("frame_000000", "frame_000002") if "video" in kind else "ab", (1, 6), strict=True
        ):
            (tags := Image.Exif())[0x0112] = orientation
            Image.new("RGB", (32, 24)).save(root / "images" / f"{name}.jpg", exif=tags)
        for name, text in files.items():
            (path := root / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
            cases.append((path, text.encode(), damage_text, lambda path, root=root: check(root)))
            if path.suffix in (".yaml", ".data", ".csv") or kind in ("coco", "cvat", "label studio"):
                cases += [(path, text.encode(), damage_text, check)] * 2
        assert not any(problem.fatal for problem in read_dataset(root).problems)
    packed = Path(shutil.make_archive(folder / "export", "zip", folder / "yolo"))
    cases += [(packed, packed.read_bytes(), damage_bytes, check)] * 4
    return cases


TARGETS = {"cfg": cfg_cases, "weights": weights_cases, "labels": labels_cases}


class Hang(BaseException):
    """Not an Exception, so that no parser can catch it."""


def _hang(*_):
    raise Hang


def _peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def fuzz(target, folder, numbers, seed=0):
    """Yield "read" or "refused" for each case, or else a report of how it failed."""
    cases = TARGETS[target](folder)
    signal.signal(signal.SIGPROF, _hang)
    allowed = _peak_megabytes() + MAX_GROWTH_MB
    for number in numbers:
        rng = random.Random(f"{seed} {number}")
        path, valid, damage, check = rng.choice(cases)
        data = valid
        for _ in range(rng.choice((1, 1, 2, 3, 6))):
            data = damage(data, rng)[: len(valid) + MAX_ADDED_BYTES]
        path.write_bytes(data)
        signal.setitimer(signal.ITIMER_PROF, CASE_SECONDS)
        try:
            with warnings.catch_warnings(action="error"):
                check(path)
            outcome = "read"
        except LookonceError:
            outcome = "refused"
        except Exception, Hang:
            outcome = f"case {number}, {path.name}: {data[:600]!r}\n{traceback.format_exc(-3)[-1500:]}"
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
        if _peak_megabytes() > allowed:
            allowed = _peak_megabytes()
            outcome = f"case {number}, {path.name}: memory rose to {allowed:.0f} MB"
        path.write_bytes(valid)
        yield outcome


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--first", type=int, default=0, help="the number of the first case")
    parser.add_argument("--cases", type=int, default=sys.maxsize // 2, help="stop after this many")
    args = parser.parse_args()
    counts, seen, end = Counter(), set(), time.monotonic() + args.seconds
    with tempfile.TemporaryDirectory() as folder:
        os.environ["LOOKONCE_CACHE"] = str(Path(folder, "cache"))  # where zips are unpacked
        for outcome in fuzz(args.target, Path(folder), range(args.first, args.first + args.cases), args.seed):
            failed = outcome not in ("read", "refused")
            counts["failed" if failed else outcome] += 1
            if failed and (where := tuple(re.findall(r'File ".*", line \d+', outcome))) not in seen:
                seen.add(where)
                print(outcome, flush=True)
            if time.monotonic() > end:
                break
    tally = ", ".join(f"{counts[name]:,} {name}" for name in ("read", "refused", "failed"))
    print(f"{args.target}, seed {args.seed}: {counts.total():,} cases: {tally}; peak {_peak_megabytes():.0f} MB")
    sys.exit(bool(counts["failed"]))


if __name__ == "__main__":
    main()
