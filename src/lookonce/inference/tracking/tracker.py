"""Lasting ids for the objects in a video, by ByteTrack's method (Zhang et al., 2022).

A track predicts where its box will be. Confident detections are matched to the predictions by overlap, and can start
new tracks. Weak detections, often of half-hidden objects, can only continue a track.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lookonce import boxes as geometry
from lookonce.boxes import Flags, Floats, Ints
from lookonce.detections import Detections
from lookonce.inference.draft_labels import one_box_per_object
from lookonce.inference.tracking import motion
from lookonce.inference.tracking.assignment import best_pairs
from lookonce.inference.tracking.clips import USUAL_RATE, same_clip
from lookonce.settings import parse_conf
from lookonce.spec import USUAL_CONF

WEAK_SCORE = 0.1  # the lowest score that can continue a track
_CONFIDENT_IOU, _WEAK_IOU, _NEW_TRACK_IOU = 0.2, 0.5, 0.3
_OTHER_CLASS_WEIGHT = 0.7  # a detection of another class can continue a track, but one of its own is preferred
_HITS_TO_CONFIRM, _HITS_WHEN_SKIPPING = 3, 2  # successive detections before a track gets an id
_LOST_SECONDS, _LOST_FRAMES = 1.0, 3  # a track ends when it has been missed for longer than both


class Tracker:
    """Call it on each frame's detections in turn. It starts afresh, from id 1, with each new video.

    A score above `conf` starts a track. Give it the weaker detections too, down to 0.1.
    """

    def __init__(self, conf: float = USUAL_CONF) -> None:
        self.conf = parse_conf(conf)
        self._previous: Detections | None = None
        self._tracks, self._last_id = _blank_tracks(0, 0), 0

    def __call__(self, found: Detections) -> Detections:
        """The detections that belong to a track, with its id, its smoothed box, and the class it has had most."""
        previous, self._previous = self._previous, found
        if previous is None or not same_clip(previous, found):
            self._tracks, self._last_id = _blank_tracks(0, len(found.classes)), 0
            hits_needed = 1
        else:
            frames = 1 if found.frame is None or previous.frame is None else found.frame - previous.frame
            self._advance(frames)
            hits_needed = _HITS_TO_CONFIRM if frames == 1 else _HITS_WHEN_SKIPPING
        found = one_box_per_object(found)
        detection_of = self._associate(found)
        self._correct(found, detection_of)
        starting = np.setdiff1d(np.flatnonzero(found.scores > self.conf), detection_of)
        self._start(found[starting])
        detection_of = np.concatenate([detection_of, starting])
        self._confirm(hits_needed)
        tracked = self._report(found, detection_of)
        self._drop_lost(found.frame_rate or USUAL_RATE)
        return tracked

    def _advance(self, frames: int) -> None:
        tracks = self._tracks
        tracks["state"]["velocity"][tracks["misses"] > 0, 2:] = 0  # a hidden box keeps its size
        tracks["state"] = motion.predicted(tracks["state"], frames)
        tracks["frames_unseen"] += frames

    def _associate(self, found: Detections) -> Ints:
        """Each track's row in `found`, or -1."""
        tracks = self._tracks
        detection_of, free = np.full(len(tracks), -1), np.ones(len(found), bool)
        expected = motion.boxes_of(tracks["state"])
        weights = np.where(tracks["votes"].argmax(1)[:, None] == found.class_ids, 1, _OTHER_CLASS_WEIGHT)

        def match(overlaps: Floats, which_tracks: Flags, which_detections: Flags, least: float) -> None:
            allowed = (which_tracks & (detection_of < 0))[:, None] & (which_detections & free)
            if allowed.any():
                rows, columns = best_pairs(np.where(allowed, weights * overlaps - least, 0))
                detection_of[rows], free[columns] = columns, False

        overlaps = geometry.iou(expected, found.boxes)
        confirmed, just_seen, confident = tracks["id"] > 0, tracks["misses"] == 0, found.scores > self.conf
        match(overlaps, confirmed, confident, _CONFIDENT_IOU)
        match(overlaps, confirmed & just_seen, ~confident & (found.scores > WEAK_SCORE), _WEAK_IOU)
        match(overlaps, ~confirmed, confident, _NEW_TRACK_IOU)
        # An object that is fast, or seen at a low frame rate, leaves its box before the filter has learned its speed.
        young = just_seen & (tracks["hits"] < _HITS_TO_CONFIRM)
        match(geometry.iou(_grown(expected), _grown(found.boxes)), young, confident, _NEW_TRACK_IOU)
        return detection_of

    def _correct(self, found: Detections, detection_of: Ints) -> None:
        tracks, seen = self._tracks, np.flatnonzero(detection_of >= 0)
        rows = detection_of[seen]
        tracks["state"][seen] = motion.corrected(tracks["state"][seen], found.boxes[rows])
        tracks["votes"][seen, found.class_ids[rows]] += found.scores[rows]
        tracks["hits"][seen] += 1
        tracks["misses"] += 1
        tracks["misses"][seen] = tracks["frames_unseen"][seen] = 0

    def _start(self, found: Detections) -> None:
        new = _blank_tracks(len(found), len(found.classes))
        new["state"], new["hits"] = motion.start(found.boxes), 1
        new["votes"][np.arange(len(found)), found.class_ids] = found.scores
        self._tracks = np.concatenate([self._tracks, new])

    def _confirm(self, hits: int) -> None:
        ready = np.flatnonzero((self._tracks["id"] == 0) & (self._tracks["hits"] >= hits))
        self._tracks["id"][ready] = self._last_id + 1 + np.arange(len(ready))
        self._last_id += len(ready)

    def _report(self, found: Detections, detection_of: Ints) -> Detections:
        shown = np.flatnonzero((detection_of >= 0) & (self._tracks["id"] > 0))
        shown = shown[np.argsort(detection_of[shown])]
        tracks = self._tracks[shown]
        return replace(
            found[detection_of[shown]],
            boxes=geometry.clip(motion.boxes_of(tracks["state"]), (found.width, found.height)),
            class_ids=tracks["votes"].argmax(1),
            track_ids=tracks["id"].copy(),
        )

    def _drop_lost(self, rate: float) -> None:
        tracks = self._tracks
        recent = (tracks["frames_unseen"] <= _LOST_SECONDS * rate) | (tracks["misses"] <= _LOST_FRAMES)
        self._tracks = tracks[np.where(tracks["id"] > 0, recent, tracks["misses"] == 0)]


def _blank_tracks(count: int, classes: int) -> NDArray[Any]:
    fields = [
        ("id", np.int64),  # 0 until the track is confirmed
        ("state", motion.STATE),
        ("votes", np.float64, (classes,)),  # the sum of its detections' scores, for each class
        ("hits", np.int64),
        ("misses", np.int64),  # successive frames that were looked at without finding it
        ("frames_unseen", np.int64),  # the same, but counting skipped frames too
    ]
    return np.zeros(count, fields)


def _grown(boxes: Floats) -> Floats:
    """Each box with its own size added on every side, as in buffered IoU (Yang et al., 2023)."""
    size = geometry.sizes(boxes)
    return boxes + np.hstack([-size, size])
