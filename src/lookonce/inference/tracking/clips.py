"""Where one clip ends and the next begins, in a stream of results."""

from pathlib import Path

from lookonce.detections import Detections

USUAL_RATE = 30.0  # frames a second, where a source does not say


def same_clip(previous: Detections | None, found: Detections) -> bool:
    """Whether `found` is a later frame of the same video. Pictures of one size in one folder are a clip too."""
    if previous is None or clip_name(previous) != clip_name(found):
        return False
    if previous.frame is not None and found.frame is not None:
        return found.frame > previous.frame
    return (previous.frame, previous.width, previous.height) == (found.frame, found.width, found.height)


def clip_name(found: Detections) -> str | None:
    """A video's own name, or a picture's folder."""
    return found.source if found.source is None or found.frame is not None else str(Path(found.source).parent)
