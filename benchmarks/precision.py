"""What bfloat16 and int8 cost in accuracy.

    python benchmarks/precision.py MODEL VOC_TRAINVAL VOC_TEST [--pictures 1000]

int8 is calibrated on trainval, and all are scored on the first pictures of test.
"""

import argparse
import tempfile
from dataclasses import replace

import lookonce


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("model", "trainval", "test"):
        parser.add_argument(name)
    parser.add_argument("--pictures", type=int, default=1000)
    args = parser.parse_args()
    test = lookonce.load_dataset(args.test)
    test = replace(test, splits={"test": test.split("test")[: args.pictures]})
    with tempfile.TemporaryDirectory() as scratch:
        models = {"float32": (args.model, "float32"), "default": (args.model, None)}
        for format in ("openvino", "onnx"):
            models[f"int8 {format}"] = lookonce.export(args.model, format, scratch, int8=args.trainval)[0], None
        for name, (model, precision) in models.items():
            detector = lookonce.load(model, precision=precision, device="cpu")
            scores = lookonce.evaluate(detector, test, split="test")
            print(f"{name:14} AP {100 * scores.ap:.2f}  AP50 {100 * scores.ap50:.2f}  ({detector.engine})", flush=True)


if __name__ == "__main__":
    main()
