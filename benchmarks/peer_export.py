"""Other programs running our export: `peer_export.py JOB_JSON RESULT_JSON`. Runs in the peers' environment.

The job has `export`, `pictures` and `conf`. With `tile`, SAHI drives Ultralytics; without it, Ultralytics runs alone,
with NMS at `iou` and any other options. Each picture's result has rows of x1, y1, x2, y2, score and class.
"""

import json
import sys
import time
from pathlib import Path


def ultralytics(export, conf, iou, **options):
    from ultralytics import YOLO

    if Path(export).is_dir():  # Ultralytics leaves the precision to OpenVINO, which takes bfloat16 where it can
        import openvino

        core = openvino.Core()
        core.set_property("CPU", {"INFERENCE_PRECISION_HINT": "f32"})
        openvino.Core = lambda: core
    model = YOLO(export)
    return lambda picture: model(picture, conf=conf, iou=iou, verbose=False, **options)[0].boxes.data.tolist()


def sahi(export, conf, tile):
    from sahi import AutoDetectionModel
    from sahi.predict import get_sliced_prediction

    model = AutoDetectionModel.from_pretrained("ultralytics", export, confidence_threshold=conf, device="cpu")

    def detect(picture):
        found = get_sliced_prediction(picture, model, tile, tile, verbose=0).object_prediction_list
        return [[*map(float, each.bbox.to_xyxy()), float(each.score.value), each.category.id] for each in found]

    return detect


def main(job_file, result_file):
    job = json.loads(Path(job_file).read_text())
    pictures = job.pop("pictures")
    detect = (sahi if "tile" in job else ultralytics)(**job)
    detect(pictures[0])
    start, processor = time.perf_counter(), time.process_time()
    rows = [detect(picture) for picture in pictures]
    times = {"seconds": time.perf_counter() - start, "processor": time.process_time() - processor}
    Path(result_file).write_text(json.dumps({"rows": rows, **times}))


if __name__ == "__main__":
    main(*sys.argv[1:])
