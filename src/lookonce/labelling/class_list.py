"""A folder's class names, and the files that hold them. A class keeps its number for good."""

import json
import unicodedata
from pathlib import Path

import yaml

from lookonce.data.drafts import record_draft, unchanged_drafts
from lookonce.data.readers import data_yaml
from lookonce.errors import FileError, LookonceError
from lookonce.files import read_text, replacing
from lookonce.names import MAX_CLASSES, read_names, tidy, write_names

MAX_NAME_LENGTH = 100


class ClassList:
    """Every change is written at once to all of `files`, which are lists of names or a data.yaml."""

    def __init__(self, names: tuple[str, ...], files: list[Path], *, saved: bool) -> None:
        """`saved` says whether the files hold these names already."""
        self.names, self._saved = names, saved
        self._contents = {file: _contents(file) for file in files}  # as they were last seen

    def add(self, name: str) -> int:
        """The number of the class, which may exist already."""
        if (name := _checked(name)) not in self.names:
            if len(self.names) == MAX_CLASSES:
                raise LookonceError(f"there can be at most {MAX_CLASSES:,} classes")
            self._write((*self.names, name))
        return self.names.index(name)

    def rename(self, class_id: int, name: str) -> None:
        if (name := _checked(name)) == self.names[class_id]:
            return
        if name in self.names:
            raise LookonceError(f"there is a class called {name} already")
        self._write((*self.names[:class_id], name, *self.names[class_id + 1 :]))

    def ensure_written(self) -> None:
        """Call this before writing a label that uses the classes' numbers."""
        self._check_unchanged()
        if not self._saved:
            self._write(self.names)

    def _write(self, names: tuple[str, ...]) -> None:
        self._check_unchanged()
        for file in self._contents:
            was_drafted = unchanged_drafts([file])
            with replacing(file.resolve(), durable=True) as draft:
                if file.suffix.lower() in data_yaml.SUFFIXES:
                    draft.write_text(_with_names(read_text(file), names), "utf-8")
                else:
                    write_names(names, draft)
            if was_drafted:  # the data.yaml of `predict --save yolo` names no real splits, and must stay unused
                record_draft(file)
            self._contents[file] = _contents(file)
        self.names, self._saved = names, True

    def _check_unchanged(self) -> None:
        for file, contents in self._contents.items():
            if _contents(file) != contents:
                raise FileError(file, "was changed by another program; start `lookonce label` again to read it")


def agrees_with(file: Path, names: tuple[str, ...]) -> bool:
    """Whether a list of names has the same first classes."""
    listed = tuple(map(tidy, read_names(file)))
    return listed == names[: len(listed)]


def _contents(file: Path) -> bytes | None:
    return file.read_bytes() if file.exists() else None


def _checked(name: str) -> str:
    name = tidy(name)
    if not 0 < len(name) <= MAX_NAME_LENGTH or {"Cc", "Cn", "Cs"} & set(map(unicodedata.category, name)):
        raise LookonceError(f"a class name has 1 to {MAX_NAME_LENGTH} characters, and no control characters")
    return name


def _with_names(text: str, names: tuple[str, ...]) -> str:
    """A data.yaml with other `names` and `nc`. Its other keys and their comments stay as they are."""
    listed = json.dumps(names, ensure_ascii=False)  # a JSON list is a YAML list
    values, document = {"names": listed, "nc": str(len(names))}, yaml.compose(text, yaml.BaseLoader)
    entries = document.value if isinstance(document, yaml.MappingNode) else []
    for key, value in reversed(entries):
        if key.value in values:
            text = f"{text[: key.end_mark.index]}: {values[key.value]}{text[_end_of(value) :]}"
    return text if any(key.value == "names" for key, _ in entries) else f"{text.rstrip()}\nnames: {listed}\n"


def _end_of(node: yaml.Node) -> int:
    """A list or map that is written one item a line would otherwise reach to the next key, past any comments."""
    if isinstance(node, yaml.CollectionNode) and not node.flow_style:
        return _end_of(node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1])
    return node.end_mark.index
