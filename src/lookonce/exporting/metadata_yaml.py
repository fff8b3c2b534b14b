"""The metadata.yaml from which Ultralytics reads an OpenVINO model's classes and input size."""

import logging
from pathlib import Path

import yaml

from lookonce.errors import FileError
from lookonce.files import replacing
from lookonce.inference.exported import Exported

log = logging.getLogger(__name__)

_NAME = "metadata.yaml"
_FOLDER_SUFFIX = "_openvino_model"  # Ultralytics knows the format by this part of the folder's name


def check_metadata_yaml(exported: Exported) -> None:
    """Refuse a folder in which Ultralytics would read this model with another's classes or size."""
    path = exported.path.with_name(_NAME)
    if _for_ultralytics(path) and path.exists() and path.read_bytes() != _content(exported):
        raise FileError(path, "exists already, and describes another model; delete it or choose another --out")


def write_metadata_yaml(exported: Exported) -> None:
    """Several exports may share a folder, and the file then stays that of the first."""
    path, content = exported.path.with_name(_NAME), _content(exported)
    if not path.exists():
        with replacing(path) as draft:
            draft.write_bytes(content)
    elif path.read_bytes() != content:
        log.warning("%s was there already, and does not describe %s.", path, exported.path.name)
    if not _for_ultralytics(path):
        log.info("Ultralytics opens an OpenVINO model only in a folder named like mine%s.", _FOLDER_SUFFIX)


def _for_ultralytics(path: Path) -> bool:
    return _FOLDER_SUFFIX in path.absolute().parent.name.lower()


def _content(exported: Exported) -> bytes:
    return yaml.safe_dump(exported.ultralytics_metadata, allow_unicode=True, sort_keys=False, encoding="utf-8")
