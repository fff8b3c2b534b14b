"""Recognising one picture under any name, by its bytes."""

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


def copies_in(samples: list[Sample], others: list[Sample]) -> dict[Sample, Sample]:
    """Those of `samples` whose picture is among `others` too, each with its twin there."""
    # Only files of one length and picture size can be equal, which spares hashing nearly all of them.
    ours, theirs = ({s: (s.image.stat().st_size, s.size) for s in split} for split in (samples, others))
    common = set(ours.values()) & set(theirs.values())
    suspects, twins = ([sample for sample, key in side.items() if key in common] for side in (ours, theirs))
    by_digest = dict(zip(fingerprints(twins), twins, strict=True))
    return {s: by_digest[key] for s, key in zip(suspects, fingerprints(suspects), strict=True) if key in by_digest}


@lru_cache(1 << 18)
def _digest(path: Path, version: tuple[int, ...]) -> str:
    return sha256(path)[:12]
