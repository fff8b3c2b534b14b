"""YOLOv2's head. It is v3's on a single grid, except that the classes compete in a softmax."""

from typing import ClassVar

from torch import Tensor
from torch.nn.functional import cross_entropy

from lookonce.models.heads.anchor import AnchorHead


class RegionHead(AnchorHead):
    cfg_keys: ClassVar[dict[str, str]] = {"thresh": "ignore"}

    def class_probabilities(self, logits: Tensor) -> Tensor:
        return logits.softmax(-1)

    def class_loss(self, logits: Tensor, class_ids: Tensor) -> Tensor:
        return cross_entropy(logits, class_ids, reduction="none")
