"""What the worker process does next: draft what is on the screen, learn the newest photo, or use a quiet moment."""

import time
from collections.abc import Callable
from queue import SimpleQueue

import numpy as np
import torch

from lookonce.errors import FileError
from lookonce.labelling.drafter import Drafter
from lookonce.labelling.messages import Activity, Drafts, Learn, Wanted
from lookonce.labelling.photos import Photo
from lookonce.models.hardware import choose_hardware
from lookonce.training.process import tuned_for_training

_MAX_STEPS_DUE = 1000
_STEPS_A_VIEW = 4
_ROUND_SECONDS = 1.5  # of further training between one set of drafts and the next


def learn(model: str | None, inbox: SimpleQueue[Learn | Wanted], send: Callable[[Drafts | Activity], None]) -> None:
    """It never returns."""
    # A GPU replays steps of one shape, and the batches here change shape as photos come.
    hardware = choose_hardware("cpu")
    with tuned_for_training(hardware) as threads:
        loop = _Loop(Drafter(model, hardware), inbox, send)
        while True:
            torch.set_num_threads(threads())
            loop.receive(wait=not loop.work())


class _Loop:
    def __init__(
        self, drafter: Drafter, inbox: SimpleQueue[Learn | Wanted], send: Callable[[Drafts | Activity], None]
    ) -> None:
        self._drafter, self._inbox, self._send = drafter, inbox, send
        self._wanted = Wanted([], [], [])
        self._confirmations = self._learned = self._steps_due = 0
        self._has_news = False  # whether a photo has come that the drafts have not learned from
        self._drafted: dict[Photo, int] = {}  # what the model had learned when it drafted each

    def receive(self, wait: bool = False) -> None:
        if wait and self._inbox.empty():
            self._send(Activity("ready" if self._drafter.can_draft else "waiting"))
        while wait or not self._inbox.empty():
            message, wait = self._inbox.get(), False
            if isinstance(message, Wanted):
                self._wanted = message
                continue
            self._drafter.add(message.samples, message.classes)
            self._confirmations, self._has_news = message.confirmations, True
            steps = self._drafter.steps_a_photo * len(message.samples)
            self._steps_due = min(_MAX_STEPS_DUE, self._steps_due + steps)

    def work(self) -> bool:
        """Whether there was anything to do."""
        self._draft_any([*self._wanted.shown, *self._wanted.upcoming[:1]])
        if not self._steps_due and not self._has_news:
            self._add_view()
        if self._drafter.has_examples and (self._has_news or self._steps_due > 0 or self._drafter.has_waiting):
            self._send(Activity("learning"))
            self._round()
            return True
        ahead = [*self._wanted.upcoming, *self._wanted.shortlist]
        stale = [photo for photo in ahead if self._drafted.get(photo, -1) < self._learned]
        if stale and self._drafter.can_draft:
            self._draft(stale[0])
        return bool(stale) and self._drafter.can_draft

    def _round(self) -> None:
        """After a confirmation it is short, so that the next photo soon has drafts that know of it."""
        drafter, is_quick, confirmations = self._drafter, self._has_news, self._confirmations
        self._has_news = False
        drafter.take_waiting(_ROUND_SECONDS)
        if not drafter.has_examples:  # none could be decoded
            return
        if is_quick:
            drafter.learn_newest()
            self._learned = confirmations
        else:
            end = time.monotonic() + _ROUND_SECONDS
            while self._steps_due > 0 and time.monotonic() < end and self._inbox.empty():
                drafter.step()
                self._steps_due -= 1
            if not self._inbox.empty():
                return
        self._draft_any(self._wanted.shown)
        for photo in self._wanted.upcoming[:1]:
            self._draft(photo)
        if is_quick or self._inbox.empty():
            self._add_view()
            self._draft_any([*self._wanted.upcoming, *self._wanted.shortlist], at_most=1)

    def _add_view(self) -> None:
        if self._drafter.add_view():
            self._steps_due += _STEPS_A_VIEW

    def _draft_any(self, photos: list[Photo], at_most: int | None = None) -> None:
        """Draft those that have no drafts yet."""
        if self._drafter.can_draft:
            for photo in [photo for photo in photos if photo not in self._drafted][:at_most]:
                self._draft(photo)

    def _draft(self, photo: Photo) -> None:
        self._drafted[photo] = self._learned
        try:
            found, classes = self._drafter.draft(photo.image())
            self._send(Drafts(photo, found.boxes, found.scores, classes, self._learned))
        except FileError:  # the server reports it when its turn comes
            self._send(Drafts(photo, np.zeros((0, 4), np.float32), np.zeros(0, np.float32), [], self._learned))
