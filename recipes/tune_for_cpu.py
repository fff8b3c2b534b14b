"""Let a trained model predict faster on a CPU, as far as that costs it no more than 0.005 AP.

    python recipes/tune_for_cpu.py src/lookonce/shipped/nano-voc.safetensors VOC2007_TRAINVAL

It tries padding pictures only up to the stride, and then int8, calibrated on DATA's training pictures. Each is scored
on those of DATA's validation pictures that the model did not train on, and the file is rewritten with those that
pass. Its weights do not change.
"""

import argparse
import random
from dataclasses import replace
from pathlib import Path

import lookonce
from lookonce.checkpoint import Checkpoint, read_checkpoint, write_checkpoint
from lookonce.data.splits import scoring_samples, training_samples
from lookonce.inference.loading import open_engine
from lookonce.inference.quantisation import measure
from lookonce.resize import fit

MAX_LOSS = 0.005
CALIBRATION_PICTURES = 128


def some(samples, count):
    return random.Random(0).sample(samples, min(count, len(samples)))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "--val", type=Path, help="another data set to score on, and never one that results are reported on"
    )
    parser.add_argument("--pictures", type=int, default=1000, help="how many to score on")
    args = parser.parse_args()

    stored = read_checkpoint(args.model)
    if stored.spec.tiling:
        parser.error("for a tiled model, use lookonce export --int8")
    data = lookonce.load_dataset(args.data)
    scored = lookonce.load_dataset(args.val) if args.val else data
    scored = replace(scored, splits={"val": some(scoring_samples(scored, None, stored.spec.trained_on), args.pictures)})

    def score(name, model):
        engine = open_engine(model, "openvino", precision="int8" if model.statistics else "float32")
        ap = lookonce.evaluate(lookonce.Detector(model.spec, engine, quiet=True), scored, split="val").ap
        print(f"{name:16} AP {ap:.4f}", flush=True)
        return ap

    tensors = {name: array.astype("float32") for name, array in stored.tensors.items()}
    model = Checkpoint(replace(stored.spec, trim_padding=False), tensors)
    least = score("float32", model) - MAX_LOSS
    trimmed = replace(model, spec=replace(model.spec, trim_padding=True))
    if trimmed.spec.trims and score("trimmed padding", trimmed) >= least:
        model = trimmed
    inputs = (fit(sample.image, model.spec).pixels for sample in some(training_samples(data), CALIBRATION_PICTURES))
    calibrated = replace(model, statistics=measure(model, inputs))
    if score("int8", calibrated) >= least:
        model = calibrated
    write_checkpoint(replace(model, tensors=stored.tensors), args.model)
    print(f"Wrote {args.model}: trimmed padding {model.spec.trim_padding}, int8 {bool(model.statistics)}")


if __name__ == "__main__":
    main()
