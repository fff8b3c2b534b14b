"""Time one training step (network, loss, optimiser) beside PyTorch-YOLOv3's, on the same cfg, size and batch.

    python benchmarks/step_speed.py DATA CFG... --peer-python PEERS/bin/python

The peer's environment needs `pip install --no-deps pytorchyolo`, torch, torchvision and tqdm. The two sides take
turns, each in a process of its own, on the same batch of real pictures.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
import types
from pathlib import Path

import numpy as np
import torch

WARM_UP = 2


def median_seconds(step, steps):
    times = []
    for _ in range(WARM_UP + steps):
        start = time.perf_counter()
        step()
        times.append(time.perf_counter() - start)
    return statistics.median(times[WARM_UP:])


def time_ours(cfg, batch, steps, precision):
    from lookonce.catalogue import ModelChoice, open_model
    from lookonce.models import Model
    from lookonce.models.hardware import choose_hardware
    from lookonce.models.heads import Labels
    from lookonce.training.batches import Batch
    from lookonce.training.learner import Learner
    from lookonce.training.process import tuned_for_training
    from lookonce.training.recipe import Recipe

    pixels, *labels = batch
    model = Model(open_model(ModelChoice(cfg, size=pixels.shape[1])).spec)
    learner = Learner(model, model.head.loss_settings({}), Recipe(), choose_hardware("cpu", precision))
    with tuned_for_training(learner.hardware):
        return median_seconds(lambda: learner.step(Batch(pixels, Labels(*labels)), 0.01), steps)


def time_peer(cfg, batch, steps):
    sys.modules["imgaug"] = types.ModuleType("imgaug")  # only its data loader uses this, and it needs NumPy 1
    from pytorchyolo.models import load_model
    from pytorchyolo.utils.loss import compute_loss

    pixels, boxes, class_ids, wanted, _ = batch
    images = (pixels.permute(0, 3, 1, 2) / 255).contiguous()
    box = boxes[*wanted] / pixels.shape[1]
    columns = (
        wanted[0, :, None],
        class_ids[*wanted][:, None],
        (box[:, :2] + box[:, 2:]) / 2,
        box[:, 2:] - box[:, :2],
    )
    targets = torch.cat(columns, 1)
    model = load_model(cfg).train()
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-5, weight_decay=model.hyperparams["decay"])

    def step():
        compute_loss(model(images), targets, model)[0].backward()
        optimizer.step()
        optimizer.zero_grad()

    return median_seconds(step, steps)


def save_batch(data, size, count, path):
    import lookonce
    from lookonce.catalogue import ModelChoice, open_model
    from lookonce.images import read_image
    from lookonce.models.heads import Labels
    from lookonce.resize import fit

    spec = open_model(ModelChoice("yolov3", size=size)).spec
    samples = lookonce.load_dataset(data).split("train")[:count]
    fitted = [fit(read_image(sample.image), spec) for sample in samples]
    objects = [sample.objects_for(spec) for sample in samples]
    np.savez(path, np.stack([each.pixels for each in fitted]), *(tensor.numpy() for tensor in Labels.of(objects)))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data")
    parser.add_argument("cfgs", nargs="+")
    parser.add_argument("--peer-python", default=sys.executable)
    parser.add_argument("--size", type=int, default=416)
    parser.add_argument("--batch", type=int, default=8)
    parser.add_argument("--steps", type=int, default=4)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--side", help=argparse.SUPPRESS)
    args = parser.parse_args()

    if args.side:
        batch = [torch.from_numpy(array) for array in np.load(args.data).values()]
        work = args.cfgs[0], batch, args.steps
        print(time_peer(*work) if args.side == "peer" else time_ours(*work, args.side))
        return
    sides = {"peer": args.peer_python, "bfloat16": sys.executable, "float32": sys.executable}
    with tempfile.TemporaryDirectory() as folder:
        batch = Path(folder, "batch.npz")
        save_batch(args.data, args.size, args.batch, batch)
        for cfg in args.cfgs:
            seconds = {side: [] for side in sides}
            for side, python in list(sides.items()) * args.rounds:
                command = [python, __file__, batch, cfg, "--side", side, "--steps", str(args.steps)]
                seconds[side].append(float(subprocess.check_output(command).split()[-1]))
            peer, *ours = (statistics.mean(times) for times in seconds.values())
            ratios = (
                f"{side} {t * 1000:.0f} ms ({peer / t:.2f}×)" for side, t in zip(list(sides)[1:], ours, strict=True)
            )
            print(f"{Path(cfg).stem}: PyTorch-YOLOv3 {peer * 1000:.0f} ms; lookonce", ", ".join(ratios))


if __name__ == "__main__":
    main()
