"""What the server and the worker process tell each other."""

from typing import NamedTuple

from lookonce.boxes import Floats
from lookonce.data.dataset import Sample
from lookonce.labelling.photos import Photo


class Learn(NamedTuple):
    samples: list[Sample]
    classes: tuple[str, ...]
    confirmations: int  # in this run so far, with these


class Wanted(NamedTuple):
    """The photos to draft."""

    shown: list[Photo]  # on the screen
    upcoming: list[Photo]
    shortlist: list[Photo]  # from which later ones are chosen


class Drafts(NamedTuple):
    """Best first, and down to a low score."""

    photo: Photo
    boxes: Floats
    scores: Floats
    classes: list[int | str]  # the number of one of the folder's classes, or the name of one that only the model has
    learned: int  # how many confirmations the model had learned from


class Activity(NamedTuple):
    state: str  # "starting", "waiting" for the first boxes, "learning", "ready" or "failed"
    reason: str = ""
