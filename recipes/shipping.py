"""What the recipes of the included models share."""

import argparse
import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from lookonce.checkpoint import Checkpoint, read_checkpoint, write_checkpoint


def arguments(description, *paths):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in paths:
        parser.add_argument(name, type=Path)
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    return parser.parse_args()


def write_shipped(model, path, filters=np.float16, also_trained_on=(), **changes):
    """Write a trained model under the file's name, without a backbone that is downloaded."""
    trained = read_checkpoint(model)
    trained_on = tuple(sorted({*trained.spec.trained_on, *also_trained_on}))
    spec = replace(trained.spec, name=path.stem, trained_on=trained_on, **changes)
    downloaded = set(filter(spec.is_frozen, trained.tensors)) if spec.cached_layer is not None else set()
    own = {name: array for name, array in trained.tensors.items() if name not in downloaded}
    write_checkpoint(Checkpoint(spec, {name: a.astype(filters) if a.ndim > 1 else a for name, a in own.items()}), path)
