"""What each process of test_team.py runs under torchrun: `team_member.py DATA CFG MODEL`."""

import os
import sys
from contextlib import suppress

import torch

from lookonce.cli import main
from lookonce.models import Model
from lookonce.models.hardware import choose_hardware
from lookonce.team import ALONE, join_team
from lookonce.training.batches import Batch
from lookonce.training.learner import Learner
from lookonce.training.recipe import Recipe
from tests.samples import anchor_spec, dense_spec, grid_spec, labels, region_spec

SCENES = [[(4, 4, 20, 14, 0), (30, 10, 60, 60, 1), (5, 30, 25, 55, 1)], [(9, 9, 40, 30, 0)], [], [(30, 30, 60, 62, 1)]]


def gradients(team=ALONE):
    found = {}
    for spec in anchor_spec(), region_spec(), grid_spec(), dense_spec():
        torch.manual_seed(0)
        model, pixels = Model(spec), torch.randint(0, 256, (4, 64, 64, 3), dtype=torch.uint8)
        learner = Learner(model, model.head.loss_settings({}), Recipe(), choose_hardware("cpu", "float32"), team)
        model.eval()  # batch norm is frozen
        own = slice(4 // team.size * team.rank, 4 // team.size * (team.rank + 1))
        learner.backward(Batch(pixels[own], labels(*SCENES[own])))
        found[spec.name] = torch.cat([parameter.grad.flatten() for parameter in model.parameters()])
    return found


def command(name, *arguments):
    """Run it with this member's output in a file of its own."""
    with open(f"{name}-{os.environ['RANK']}.txt", "w") as sys.stdout, suppress(SystemExit):  # noqa: PTH123
        main([*arguments, "--device", "cpu", "--precision", "float32"])


if __name__ == "__main__":
    from safetensors.torch import save_file

    data, cfg, model = sys.argv[1:]
    if cfg == "die":
        step = Learner.step
        dies = os.environ["RANK"] == "1"
        Learner.step = lambda self, *rest: os._exit(9) if dies and self.steps == 3 else step(self, *rest)
        main(["train", data, "--model", model, "--time", "10m", "--device", "cpu"])
    save_file(gradients(join_team()), f"gradients-{join_team().rank}.safetensors")
    command("val", "val", data, "--model", model, "--json", "--engine", "torch")
    command("predict", "predict", f"{data}/images/val", "clip.mp4", "--model", model, "--json", "--out", "drawn")
    command("train", "train", data, "--model", cfg, "--epochs", "3", "--out", "run")
    command("scored", "val", data, "--model", "run", "--json", "--engine", "torch")
    command("timed", "train", data, "--resume", "--time", "3", "--out", "run")
    sys.stdout = sys.__stdout__
