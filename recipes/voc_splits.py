"""The pictures that both included models train on, and those that choose their checkpoints."""

from dataclasses import replace

import lookonce

HELD_OUT = 300


def load_voc(folder):
    voc = lookonce.load_dataset(folder)
    splits = {"train": voc.split("trainval"), "val": voc.split("val")[:HELD_OUT]}  # training leaves out what is in val
    return replace(voc, splits=splits)
