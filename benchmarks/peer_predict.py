"""The scripts that people write to run a Darknet model: `peer_predict.py opencv|onnxruntime FILE SIDE SOURCE REPEATS`.

FILE is a .weights with its cfg beside it, or an ONNX export. It prints seconds for each picture, after a warm-up, and
the mean number of boxes.
"""

import os
import sys
import time
from pathlib import Path

import cv2
import numpy as np

CONF, IOU = 0.25, 0.45


def opencv(file, side):
    network = cv2.dnn.readNetFromDarknet(str(Path(file).with_suffix(".cfg")), file)
    outputs = network.getUnconnectedOutLayersNames()

    def candidates(blob):
        network.setInput(blob)
        rows = np.concatenate([each[each[:, 4] > CONF] for each in network.forward(outputs)])
        row, class_ids = (rows[:, 5:] > CONF).nonzero()
        return rows[row, :4], rows[row, 5 + class_ids], class_ids

    return candidates


def onnxruntime(file, side):
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = cv2.getNumberOfCPUs()
    session = onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
    cv2.setNumThreads(1)  # two thread pools would fight for the cores

    def candidates(blob):
        output = session.run(None, {"images": blob})[0][0]
        class_ids, row = np.divmod(np.flatnonzero(output[4:] > CONF), output.shape[1])
        return output[:4, row].T / side, output[4 + class_ids, row], class_ids

    return candidates


def frames(source):
    if source.suffix == ".mp4":
        capture = cv2.VideoCapture(str(source))
        while (frame := capture.read()[1]) is not None:
            yield frame
    else:
        yield from (cv2.imread(str(path)) for path in (sorted(source.iterdir()) if source.is_dir() else [source]))


def main(runtime, file, side, source, repeats):
    side = int(side)
    candidates = {"opencv": opencv, "onnxruntime": onnxruntime}[runtime](file, side)

    def detect(image):
        boxes, scores, class_ids = candidates(cv2.dnn.blobFromImage(image, 1 / 255, (side, side), swapRB=True))
        boxes = np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, 2:]]) * (image.shape[1::-1] * 2)
        return boxes[list(cv2.dnn.NMSBoxesBatched(boxes, scores, class_ids, CONF, IOU))]

    for _ in range(2):
        detect(next(frames(Path(source))))
    start = time.perf_counter()
    counts = [len(detect(image)) for _ in range(int(repeats)) for image in frames(Path(source))]
    print((time.perf_counter() - start) / len(counts), np.mean(counts))


if __name__ == "__main__":
    main(*sys.argv[1:])
