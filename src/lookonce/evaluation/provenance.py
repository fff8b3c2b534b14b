"""The report's sentences on which pictures were scored, and what that means for the figures."""

from lookonce.data.copies import fingerprints
from lookonce.data.dataset import Dataset, Sample
from lookonce.spec import ModelSpec


def describe(
    split_name: str, samples: list[Sample], spec: ModelSpec, dataset: Dataset, *, chose_checkpoint: bool
) -> str:
    """`samples` are the scored pictures. `chose_checkpoint` says that training picked the model by their score."""
    trained_on = set(spec.trained_on or ())
    seen = sum(key in trained_on for key in fingerprints(samples)) if trained_on else 0
    if seen == len(samples):
        return "The model trained on these pictures, so the figures show fit, not accuracy."
    origin = f"They are from the {split_name} split" if split_name in dataset.splits else "They were held out"
    if seen:
        return f"{origin}, and the model trained on {seen:,} of them, so the figures flatter it."
    if chose_checkpoint:
        return f"{origin}. These same pictures chose the checkpoint, so the figures are a little high."
    if split_name != "test":
        return f"{origin}. If they also chose the checkpoint in training, the figures are a little high."
    return f"{origin}, which played no part in training." if trained_on else f"{origin}."
