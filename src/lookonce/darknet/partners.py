"""Finding the cfg, weights and names that belong together."""

import re
from pathlib import Path

from lookonce.errors import FileError
from lookonce.names import read_names

# What Darknet appends to a cfg's name when it saves weights.
_SAVED_AS = re.compile(r"(_(best|final|last|ema|\d+))?\.(weights|backup|conv\.\d+)$", re.IGNORECASE)


def is_weights(path: Path) -> bool:
    return bool(_SAVED_AS.search(path.name))


def find_cfg(weights: Path) -> Path:
    stems = (weights.stem, _SAVED_AS.sub("", weights.name))
    cfgs = _beside(weights, ".cfg")
    named = [cfg for stem in stems for cfg in cfgs if cfg.stem == stem]
    if named or len(cfgs) == 1:
        return (named or cfgs)[0]
    raise FileError(weights, f"has no {stems[1]}.cfg beside it; name its cfg with --cfg")


def find_weights(cfg: Path) -> Path | None:
    candidates = [path for path in _beside(cfg, ".weights") if cfg.stem in (path.stem, _SAVED_AS.sub("", path.name))]
    exact = [path for path in candidates if path.stem == cfg.stem]
    if len(exact or candidates) > 1:
        raise FileError(cfg, f"could go with {', '.join(path.name for path in candidates)}; choose with --weights")
    return next(iter(exact or candidates), None)


def find_names(files: list[Path], classes: int) -> Path | None:
    """A names file called like one of `files`, or else the only one beside them that has the right length."""
    candidates = list(dict.fromkeys(path for file in files for path in _beside(file, ".names")))
    if named := [path for file in files for path in candidates if path.stem == file.stem]:
        return named[0]
    fitting = [path for path in candidates if len(read_names(path)) == classes]
    if len(set(map(read_names, fitting))) > 1:
        raise FileError(files[0], f"could go with {', '.join(path.name for path in fitting)}; choose with --names")
    return next(iter(fitting), None)


def _beside(file: Path, suffix: str) -> list[Path]:
    return sorted(path for path in file.parent.iterdir() if path.suffix.lower() == suffix and path.name[0] != ".")
