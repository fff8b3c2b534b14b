"""Recognising one picture under any name, by its bytes."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path

from lookonce.data.dataset import Sample
from lookonce.files import sha256


def fingerprints(samples: list[Sample]) -> list[str]:
    """A short digest of each picture's bytes. A file is hashed again only when it has changed."""

    def fingerprint(sample: Sample) -> str:
        status = sample.image.stat()
        return _digest(sample.image, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))

    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(fingerprint, samples))


def identities(samples: list[Sample]) -> list[str | None]:
    """The fingerprint of each picture that may equal another of them, and None for the rest."""
    # Only files of one length and picture size can be equal, which spares hashing nearly all of them.
    sizes = [(sample.image.stat().st_size, sample.size) for sample in samples]
    counts = Counter(sizes)
    suspects = [sample for sample, size in zip(samples, sizes, strict=True) if counts[size] > 1]
    keys = dict(zip(suspects, fingerprints(suspects), strict=True))
    return [keys.get(sample) for sample in samples]


def copies_in(samples: list[Sample], others: list[Sample]) -> dict[Sample, Sample]:
    """Those of `samples` whose picture is among `others` too, each with its twin there."""
    if not others:
        return {}
    keys = identities(samples + others)
    twins = {key: twin for key, twin in zip(keys[len(samples) :], others, strict=True) if key}
    return {sample: twins[key] for sample, key in zip(samples, keys, strict=False) if key in twins}


@lru_cache(1 << 18)
def _digest(path: Path, version: tuple[int, ...]) -> str:
    return sha256(path)[:12]
