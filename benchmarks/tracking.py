"""The tracker at its defaults on MOTChallenge sequences, scored by TrackEval.

    pip install --no-deps trackeval && pip install scipy tabulate
    python benchmarks/tracking.py MOT15/TUD-Campus MOT15/TUD-Stadtmitte

Each folder holds `det.txt` and `gt.txt`. TrackEval's own loader and metrics score the tracks, with its MOT15 rules.
"""

import argparse
import json
import shutil
import tempfile
from pathlib import Path

import numpy as np
import trackeval

import lookonce

METRICS = "MOTA", "HOTA", "IDF1", "IDSW", "CLR_FP", "CLR_FN"


def track(detections, length):
    """Rows of frame, id, left, top, width, height and score, from such rows without ids."""
    boxes = np.hstack([detections[:, 2:4], detections[:, 2:4] + detections[:, 4:6]]).astype(np.float32)
    size = np.ceil(boxes[:, 2:].max(0)).astype(int).tolist()  # the files do not give the picture's size
    tracker, rows = lookonce.Tracker(), []
    for frame in range(1, length + 1):
        these = np.flatnonzero(detections[:, 0] == frame)
        these = these[np.argsort(-detections[these, 6])]
        scores, zeros = detections[these, 6].astype(np.float32), np.zeros(len(these), int)
        found = tracker(lookonce.Detections(boxes[these], scores, zeros, zeros, ("person",), *size, frame=frame))
        for (left, top, right, bottom), score, track_id in zip(found.boxes, found.scores, found.track_ids, strict=True):
            rows.append([frame, track_id, left, top, right - left, bottom - top, score, -1, -1, -1])
    return rows


def score(folder):
    length = int(np.loadtxt(folder / "gt.txt", delimiter=",")[:, 0].max())
    with tempfile.TemporaryDirectory() as scratch:
        (truth := Path(scratch, "truth/clip/gt")).mkdir(parents=True)
        (tracks := Path(scratch, "trackers/lookonce/data")).mkdir(parents=True)
        shutil.copy(folder / "gt.txt", truth)
        np.savetxt(tracks / "clip.txt", track(np.loadtxt(folder / "det.txt", delimiter=","), length), "%g", ",")
        places = {"GT_FOLDER": f"{scratch}/truth", "TRACKERS_FOLDER": f"{scratch}/trackers", "SKIP_SPLIT_FOL": True}
        rules = {"BENCHMARK": "MOT15", "SEQ_INFO": {"clip": length}, "PRINT_CONFIG": False}
        dataset = trackeval.datasets.MotChallenge2DBox(places | rules)
        data = dataset.get_preprocessed_seq_data(dataset.get_raw_seq_data("lookonce", "clip"), "pedestrian")
    results = {}
    for metric in trackeval.metrics.CLEAR, trackeval.metrics.HOTA, trackeval.metrics.Identity:
        results |= metric({"PRINT_CONFIG": False}).eval_sequence(data)
    shares = {name: round(100 * float(np.mean(results[name])), 1) for name in METRICS[:3]}
    return shares | {name: int(results[name]) for name in METRICS[3:]}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sequences", nargs="+", type=Path)
    parser.add_argument("--results", type=Path, default=Path(__file__).with_name("results") / "tracking.json")
    args = parser.parse_args()
    results = {folder.name: score(folder) for folder in args.sequences}
    print(f"{'':16}", *(f"{name:>7}" for name in METRICS))
    for name, row in results.items():
        print(f"{name:16}", *(f"{value:7}" for value in row.values()))
    args.results.write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    main()
