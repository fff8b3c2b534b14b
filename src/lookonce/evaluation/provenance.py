"""The report's sentences on which pictures were scored, and what that means for the figures."""

from typing import NamedTuple

from lookonce.data.dataset import Dataset, Sample
from lookonce.data.related import relations_in
from lookonce.data.splits import was_trained_on
from lookonce.spec import ModelSpec


class Provenance(NamedTuple):
    text: str
    seen: int  # scored pictures that the model trained on
    near: int  # others that have a near-copy or a neighbouring frame among its training pictures


def describe(
    split_name: str, samples: list[Sample], spec: ModelSpec, dataset: Dataset, *, chose_checkpoint: bool
) -> Provenance:
    """`samples` are the scored pictures. `chose_checkpoint` says that training picked the model by their score."""
    seen = was_trained_on(samples, spec.trained_on or ())
    if seen.all():
        return Provenance("The model trained on these pictures, so the figures show fit, not accuracy.", len(seen), 0)
    sentences = [f"They are from the {split_name} split." if split_name in dataset.splits else "They were held out."]
    if seen.any():
        sentences.append(f"The model trained on {seen.sum():,} of them, so the figures flatter it.")
    unseen = [sample for sample, trained in zip(samples, seen, strict=True) if not trained]
    if near := _count_near_training(unseen, spec, dataset):
        sentences.append(
            f"{near:,} of them {'has' if near == 1 else 'have'} a near-copy or a neighbouring video frame among the "
            "training pictures, so the figures may flatter the model."
        )
    if chose_checkpoint:
        sentences.append("These same pictures chose the checkpoint, so the figures are a little high.")
    elif split_name != "test":
        sentences.append("If they also chose the checkpoint in training, the figures are a little high.")
    elif spec.trained_on and not seen.any() and not near:
        sentences.append("They played no part in training.")
    return Provenance(" ".join(sentences), int(seen.sum()), near)


def _count_near_training(samples: list[Sample], spec: ModelSpec, dataset: Dataset) -> int:
    """A model with no record of its training pictures is taken to have trained on the rest of the training split."""
    scored = {sample.image for sample in samples}
    names = ("train", "trainval") if spec.trained_on is None else dataset.splits
    others = [sample for name in names for sample in dataset.splits.get(name, []) if sample.image not in scored]
    if not others or spec.trained_on == ():
        return 0
    relations = relations_in(dataset)
    if spec.trained_on is not None:
        linked = list(relations.shared(others, samples))  # only these need hashing
        others = [sample for sample, seen in zip(linked, was_trained_on(linked, spec.trained_on), strict=True) if seen]
    return len(relations.shared(samples, others))
