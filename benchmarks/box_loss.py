"""Which box loss learns faster: validation AP of yolov3-tiny after the same few steps from random weights.

python benchmarks/box_loss.py DATA
"""

import statistics
import sys
import tempfile

import lookonce


def main(data, epochs=10, size=256, seeds=2):
    dataset = lookonce.load_dataset(data)
    for box_loss in ("iou", "paper"):
        runs = []
        for seed in range(seeds):
            with tempfile.TemporaryDirectory() as out:
                options = {"epochs": epochs, "size": size, "seed": seed, "settings": {"box_loss": box_loss}}
                runs.append(lookonce.train(dataset, "yolov3-tiny", out=out, progress=False, **options).scores)
        ap, ap50 = statistics.mean(run.ap for run in runs), statistics.mean(run.ap50 for run in runs)
        print(f"{box_loss}: AP {ap:.3f} ({', '.join(f'{run.ap:.3f}' for run in runs)}), AP50 {ap50:.3f}")


if __name__ == "__main__":
    main(sys.argv[1])
