"""What a report records of its run: the data, the time, the machine and the warnings."""

import os
import platform
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from lookonce.data.archive import shown
from lookonce.data.dataset import Dataset, Sample, counted_class_ids
from lookonce.data.reading import summarise
from lookonce.machine import usable_cores

_WARNINGS_SHOWN = 30


@dataclass(frozen=True)
class Training:
    folder: Path
    splits: Mapping[str, list[Sample]]  # the pictures of "train", "val" and "test", as the run used them
    history: Sequence[Mapping[str, float]]
    options: Mapping[str, object]  # by their names in `lookonce.train`
    chose_checkpoint: bool  # whether the reported pictures did


@dataclass(frozen=True)
class Record:
    name: str
    dataset: Dataset
    split: str  # that is scored
    device: str  # with its engine and precision
    seconds: float
    warnings: Sequence[str] = ()
    training: Training | None = None

    def facts(self) -> dict[str, str]:
        """The rows of the page's table."""
        classes = counted(len(self.dataset.classes), "class", "classes")
        facts = {"Name": self.name, "Data": f"{short_name(self.dataset.path)} ({self.dataset.format}, {classes})"}
        if run := self.training:
            titles = {"train": "Trained on", "val": "Validation split", "test": "Test split"}
            facts |= {titles[name]: _contents(samples) for name, samples in run.splits.items() if samples}
            facts["Options"] = ", ".join(f"{name}={_without_folders(value)}" for name, value in run.options.items())
            facts["Training took"] = duration(self.seconds)
            if run.history:
                last = run.history[-1]
                facts["Training took"] += f", for {counted(int(last['step']), 'step')} or {last['epoch']:.1f} epochs"
        else:
            facts["Scoring took"] = duration(self.seconds)
        facts["Machine"] = f"{_processor()}, {counted(usable_cores(), 'core')}, {platform.system()} ({self.device})"
        facts["Date"] = f"{datetime.now():%Y-%m-%d %H:%M}"
        return facts

    def warning_lines(self) -> list[str]:
        """With the repairs of the data, which may have been read before the run began."""
        lines = list(dict.fromkeys([*summarise(self.dataset.problems), *self.warnings]))
        more = [f"And {len(lines) - _WARNINGS_SHOWN:,} more."] if len(lines) > _WARNINGS_SHOWN else []
        return [*map(self._shortened, lines[:_WARNINGS_SHOWN]), *more]

    def _shortened(self, text: str) -> str:
        """Without the folders above the data and the user's own, because a report gets passed on."""
        path = self.dataset.path.absolute()
        above = (path.parent if path.is_file() else path).parent
        folders = {str(each) for each in (above, above.resolve(), Path.cwd(), Path.home()) if each != each.parent}
        text = shown(text)
        for folder in sorted(folders, key=len, reverse=True):
            text = text.replace(folder + os.sep, "")
        return text


def short_name(path: Path) -> str:
    """With its folder but not its whole path, because a report gets passed on."""
    parts = path.parts[1:] if path.anchor else path.parts
    return "/".join(parts[-2:]) or path.absolute().name


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min {rest} s" if minutes else f"{seconds:.1f} s"


def _without_folders(option: object) -> object:
    return short_name(Path(option)) if isinstance(option, str) else option


def _contents(samples: list[Sample]) -> str:
    labels = len(counted_class_ids(sample.objects for sample in samples))
    return f"{counted(len(samples), 'picture')} with {counted(labels, 'object')}"


def _processor() -> str:
    with suppress(OSError):  # on Linux, `platform` knows only the architecture
        if named := re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE):
            return named[1]
    return platform.processor() or platform.machine()
