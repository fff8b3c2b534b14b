"""YOLO26n at 416 with random weights: `peer_yolo26.py torch|onnx|script FOLDER SOURCE REPEATS`.

`torch` and `onnx` go through Ultralytics' own predictor, and `script` calls ONNX Runtime with nothing around it. FOLDER
keeps the model. It prints what peer_predict.py does.
"""

import contextlib
import os
import sys
import time
from pathlib import Path

import cv2
import numpy as np

SIDE, CONF = 416, 0.25


def through_ultralytics(file):
    import torch
    from ultralytics import YOLO
    from ultralytics.utils import torch_utils

    torch_utils.NUM_THREADS = cv2.getNumberOfCPUs()  # it would leave a core idle
    model = YOLO(file, task="detect")
    torch.set_num_threads(torch_utils.NUM_THREADS)
    return lambda path: model.predict(path, imgsz=SIDE, conf=CONF, verbose=False)[0].boxes


def script(file):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = cv2.getNumberOfCPUs()
    session = onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
    cv2.setNumThreads(1)  # two thread pools would fight for the cores

    def detect(path):
        blob = cv2.dnn.blobFromImage(cv2.imread(path), 1 / 255, (SIDE, SIDE), swapRB=True)
        output = session.run(None, {"images": blob})[0][0]
        return np.flatnonzero((output[:, 4] if output.shape[1] == 6 else output[4:]) > CONF)

    return detect


def main(runtime, folder, source, repeats):
    os.environ |= {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false", "YOLO_CONFIG_DIR": folder}
    os.environ |= {"YOLO_VERBOSE": "false", "ORT_DISABLE_TELEMETRY": "1"}
    weights, graph, source = f"{folder}/yolo26n-random.pt", f"{folder}/yolo26n-random.onnx", Path(source)
    paths = list(map(str, sorted(source.iterdir()) if source.is_dir() else [source]))
    with contextlib.redirect_stdout(sys.stderr):
        if not Path(graph).exists():
            from ultralytics import YOLO

            YOLO("yolo26n.yaml").save(weights)
            YOLO(weights).export(format="onnx", imgsz=SIDE, simplify=False)
        detect = script(graph) if runtime == "script" else through_ultralytics(weights if runtime == "torch" else graph)
        for path in paths[:10] * (1 if source.is_dir() else 5):
            detect(path)
        start = time.perf_counter()
        counts = [len(detect(path)) for path in paths * int(repeats)]
    print((time.perf_counter() - start) / len(counts), np.mean(counts))


if __name__ == "__main__":
    main(*sys.argv[1:])
