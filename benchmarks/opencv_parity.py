"""Export a model to Darknet's format, run it in OpenCV 4's reader, and compare every box with ours.

python benchmarks/opencv_parity.py MODEL PICTURE PYTHON_WITH_OPENCV_4
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import lookonce
from lookonce.images import read_image
from lookonce.resize import fit

PEER = """
import sys, cv2, numpy as np
cfg, weights, pixels, result = sys.argv[1:]
net = cv2.dnn.readNetFromDarknet(cfg, weights)
net.setInput(cv2.dnn.blobFromImage(np.load(pixels), 1 / 255))
np.save(result, np.concatenate(net.forward(net.getUnconnectedOutLayersNames())))
print("OpenCV", cv2.__version__)
"""
OPENCV_ZEROES_BELOW = 0.2


def main(model, picture, peer_python):
    detector = lookonce.load(model, precision="float32")
    pixels = fit(read_image(picture), detector.spec).pixels
    (boxes,), (scores,) = detector.engine(pixels[None])
    with tempfile.TemporaryDirectory() as folder:
        cfg, weights, _ = lookonce.export(model, "darknet", folder)
        np.save(Path(folder, "pixels.npy"), pixels)
        subprocess.check_call([peer_python, "-c", PEER, cfg, weights, "pixels.npy", "rows.npy"], cwd=folder)
        rows = np.load(Path(folder, "rows.npy"))
    centre, size = rows[:, :2] * detector.spec.size, rows[:, 2:4] * detector.spec.size
    pixel_gap = np.abs(np.hstack([centre - size / 2, centre + size / 2]) - boxes).max()
    shown = np.maximum(scores, rows[:, 5:]) > OPENCV_ZEROES_BELOW + 1e-3
    score_gap = np.abs(rows[:, 5:] - scores)[shown].max()
    print(f"{len(rows)} boxes within {pixel_gap:.4f} px; {shown.sum()} scores above 0.2 within {score_gap:.6f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
