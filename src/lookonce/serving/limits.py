"""How much a server takes on."""

from dataclasses import dataclass

_LARGEST_UPLOADS_HELD = 8


@dataclass(frozen=True)
class Limits:
    upload_mb: float = 32  # of one request
    megapixels: float = 64  # of one picture
    queue: int = 64  # pictures that are in the model or waiting for it

    @property
    def upload_bytes(self) -> int:
        return round(self.upload_mb * 10**6)

    @property
    def held_bytes(self) -> int:
        """The limit for all uploads together, from their first byte until they are answered."""
        return _LARGEST_UPLOADS_HELD * self.upload_bytes
