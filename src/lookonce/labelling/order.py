"""Which photo to show next: varied ones first, and then those that the model is least sure of."""

import random
from collections import deque

import numpy as np

from lookonce.boxes import Floats
from lookonce.errors import FileError
from lookonce.images import read_scaled
from lookonce.labelling.photos import Photo

_AHEAD = 2  # photos that are chosen in advance, so that they can be loaded and drafted
_VARIED_AMONG = 48
_SHORTLIST = 12  # the model looks at this many of the waiting photos at a time
_COMPARED_WITH = 200  # of the latest photos


def appearance(photo: Photo) -> Floats:
    """The photo's mean colour in each cell of an 8×8 grid."""
    try:
        pixels, _ = read_scaled(photo.image(), lambda _: (64, 64))
    except FileError:  # it is reported when its turn comes
        pixels = np.zeros((64, 64, 3), np.uint8)
    return pixels.reshape(8, 8, 8, 8, 3).mean((1, 3), dtype=np.float32).ravel()


def doubt(scores: Floats) -> float:
    """About the share of a photo's drafts that are expected to be wrong. It is 0.5 if nothing was found."""
    return float((np.minimum(scores, 1 - scores).sum() + 0.1) / (scores.sum() + 0.2))


class Order:
    """Photos are known by their numbers. The caller fills in `appearances` and `doubts` as they become known."""

    def __init__(self, unconfirmed: list[int], confirmed: list[int]) -> None:
        self._waiting = random.Random(0).sample(unconfirmed, len(unconfirmed))
        self._seen = deque(confirmed[-_VARIED_AMONG:], _COMPARED_WITH)
        self._skipped: deque[int] = deque()  # shown, and not confirmed
        self.upcoming: list[int] = []
        self.appearances: dict[int, Floats] = {}
        self.doubts: dict[int, float] = {}

    @property
    def shortlist(self) -> list[int]:
        return self._waiting[:_SHORTLIST]

    @property
    def without_appearance(self) -> list[int]:
        return [each for each in (*self._seen, *self._waiting[:_VARIED_AMONG]) if each not in self.appearances]

    def take(self, by_doubt: bool, leaving: int | None = None) -> int | None:
        """A photo that nobody has seen, or else the one that was skipped longest ago, other than `leaving`."""
        while self._waiting and len(self.upcoming) <= _AHEAD:
            self.upcoming.append(chosen := self._choose(by_doubt))
            self._waiting.remove(chosen)
            self._seen.append(chosen)
        photo = next((each for each in (*self.upcoming, *self._skipped) if each != leaving), None)
        if photo is not None:
            self.remove(photo)
            self._skipped.append(photo)
        return photo

    def remove(self, photo: int) -> None:
        """It is confirmed, or cannot be shown."""
        for photos in (self.upcoming, self._skipped, self._waiting):
            if photo in photos:
                photos.remove(photo)

    def _choose(self, by_doubt: bool) -> int:
        drafted = [photo for photo in self.shortlist if photo in self.doubts] if by_doubt else []
        candidates = drafted or self._waiting[:_VARIED_AMONG]
        novelty = self._novelty(candidates)
        if not drafted:
            return candidates[novelty.argmax()]
        # A photo that is like one just chosen has the same doubts, and would teach the same thing.
        worth = np.array([self.doubts[photo] for photo in drafted]) * np.minimum(1, novelty / np.median(novelty))
        if len(drafted) == _SHORTLIST < len(self._waiting):  # the surest makes way, or such photos would fill the list
            self._waiting.remove(surest := drafted[worth.argmin()])
            self._waiting.append(surest)
        return drafted[worth.argmax()]

    def _novelty(self, photos: list[int]) -> Floats:
        """How unlike each is to the most similar photo so far. It is 1, the least, while that is not known."""
        seen = np.array([self.appearances[photo] for photo in self._seen if photo in self.appearances])
        novelty = np.ones(len(photos), np.float32)
        for index, photo in enumerate(photos):
            if len(seen) and photo in self.appearances:
                novelty[index] += np.abs(seen - self.appearances[photo]).mean(1).min()
        return novelty
