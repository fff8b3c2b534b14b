from lookonce import load_dataset
from lookonce.evaluation.headline import Headline
from lookonce.evaluation.outcomes import Outcome
from tests.reports import CLASSES, box, result, scores_of
from tests.scenes import photo, save, video


def recall_interval(folder):
    """The one object is found in the first half of the pictures."""
    samples = sorted(load_dataset(folder).splits["train"], key=lambda sample: sample.image)
    found = [[box(0, 0, 0.9)] if 2 * index < len(samples) else [] for index in range(len(samples))]
    results = [result([box(0, 0)], each, sample.image) for each, sample in zip(found, samples, strict=True)]
    recall = Headline.of([Outcome.of(*each) for each in results], 0.5, scores_of(results), CLASSES).recall
    assert recall.value == 0.5
    return recall.high - recall.low


def test_frames_of_one_video_say_less_than_as_many_photos():
    for number, frame in enumerate(video(5, 32)):
        save(f"frames/clip_mp4-{number:02}.jpg", *frame)
        save(f"photos/{number:02}.jpg", *photo(number))
    assert recall_interval("frames") > 1.8 * recall_interval("photos")
