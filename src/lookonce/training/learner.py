"""One step of learning: network, loss, optimiser, and the running average of the weights."""

import copy
from typing import Any

import torch
from torch import Tensor

from lookonce.checkpoint import Tensors
from lookonce.errors import LookonceError
from lookonce.models.hardware import Hardware
from lookonce.models.heads import Labels
from lookonce.models.model import Model
from lookonce.team import ALONE, Team
from lookonce.training.batches import Batch
from lookonce.training.hints import HintLoss
from lookonce.training.network import Network
from lookonce.training.optimizers import optimizers_for
from lookonce.training.recipe import Recipe

_MAX_GRADIENT_NORM = 10.0
_AVERAGE_EVERY = 4  # steps; averaging reads and writes every weight


class Learner:
    """A step never waits for the device. `losses`, `checked_average` and `state` do."""

    def __init__(
        self,
        model: Model,
        loss_settings: Any,
        recipe: Recipe,
        hardware: Hardware,
        team: Team = ALONE,
        hint_loss: HintLoss | None = None,
    ) -> None:
        self.model = hardware.place(model).train()
        self.network = Network(self.model, hardware, team, hint_loss)
        self._beside = dict(hint_loss.to(hardware.device).named_parameters("hint")) if hint_loss else {}
        self.hardware, self.steps = hardware, 0
        self._average = copy.deepcopy(self.model).eval().requires_grad_(False)
        self._loss_settings, self._seed = loss_settings, hash((recipe.seed, team.rank))
        self._trained = [weight for weight in (*model.parameters(), *self._beside.values()) if weight.requires_grad]
        self._optimizers = optimizers_for(self.model, recipe, hardware, list(self._beside.values()))
        self._scaler = torch.amp.GradScaler(hardware.device.type, enabled=hardware.dtype == torch.float16)
        names = [name for name in model.spec.tensors if not model.spec.is_frozen(name)]
        self._averaged, self._current = (
            {name: state[name] for name in names} for state in (self._average.state_dict(), self.model.state_dict())
        )
        # A head on cached features sees few different views, and a longer average keeps it from fitting them too well.
        self._windows = 5 if model.spec.frozen_backbone else 20
        self._averaged_at = 0
        self._terms: list[dict[str, Tensor]] = []  # of the steps since `losses`

    def step(self, batch: Batch, lr_factor: float) -> None:
        self.backward(batch)
        self._clip_gradients()
        for optimizer in self._optimizers:
            for group in optimizer.param_groups:
                group["lr"] = group["peak_lr"] * lr_factor
            self._scaler.step(optimizer)
            optimizer.zero_grad()
        self._scaler.update()
        self.steps += 1
        if self.steps % _AVERAGE_EVERY == 0:
            self._update_average()

    def backward(self, batch: Batch) -> None:
        """Leave the gradient of the loss on the weights. In a team it is that of all the members' batches together."""
        torch.default_generator.manual_seed(hash((self._seed, self.steps)))  # so that dropout resumes exactly
        labels = Labels(*map(self.hardware.send, batch.labels))
        raw, own_terms = self.network(batch)
        terms = self.model.head.loss(raw, labels, self._loss_settings, self.network.divisor) | own_terms
        self._scaler.scale(torch.stack(list(terms.values())).sum()).backward()
        self._terms.append({name: term.detach() for name, term in terms.items()})

    def losses(self) -> dict[str, float]:
        """The mean of each loss term over the steps since the last call."""
        steps, self._terms = self._terms, []
        means = torch.stack([term for terms in steps for term in terms.values()]).view(len(steps), -1).mean(0)
        self._check([means], "loss")
        return dict(zip(steps[0], means.tolist(), strict=True))

    def checked_average(self) -> Model:
        """The weights averaged over the latest part of the steps so far. This is what is scored and saved."""
        self._update_average()
        # Each member's batch norm has statistics of its own, and they must all score the model that is saved.
        self.network.agree_on([tensor for name, tensor in self._averaged.items() if "running_" in name])
        self._check(list(self._averaged.values()), "weights")
        return self._average

    def state(self) -> tuple[Model, Tensors]:
        """The average as it stands, and all else that the next step depends on. Taking them changes nothing."""
        tensors = {f"weights.{name}": tensor for name, tensor in self._current.items()}
        tensors |= {name: weight.detach() for name, weight in self._beside.items()}
        tensors["counts"] = torch.tensor([self.steps, self._averaged_at])
        for number, optimizer in enumerate(self._optimizers):
            for index, values in optimizer.state_dict()["state"].items():
                tensors |= {f"optimizer.{number}.{index}.{name}": value for name, value in values.items()}
        self._check([*tensors.values(), *self._averaged.values()], "weights")
        return self._average, {name: tensor.cpu().numpy() for name, tensor in tensors.items()}

    def restore(self, tensors: Tensors) -> None:
        """The inverse of `state`, for a learner that was made from that average."""
        self.steps, self._averaged_at = tensors["counts"].tolist()
        self.model.load_tensors({name: tensors[f"weights.{name}"] for name in self._current})
        for name, weight in self._beside.items():
            weight.data.copy_(torch.tensor(tensors[name]))
        for number, optimizer in enumerate(self._optimizers):
            weights = [weight for group in optimizer.param_groups for weight in group["params"]]
            state: dict[int, dict[str, Tensor]] = {}
            for key in (key for key in tensors if key.startswith(f"optimizer.{number}.")):
                index, name = key.split(".")[2:]
                value, weight = torch.tensor(tensors[key]), weights[int(index)]
                # A fused optimiser needs its state laid out in memory as the weights are.
                same_shape = value.shape == weight.shape
                state.setdefault(int(index), {})[name] = torch.empty_like(weight).copy_(value) if same_shape else value
            optimizer.load_state_dict(optimizer.state_dict() | {"state": state})

    def _clip_gradients(self) -> None:
        """Gradients still hold float16's loss scale. If one overflowed, all become NaN and every optimiser skips."""
        norm = torch.nn.utils.get_total_norm([weight.grad for weight in self._trained if weight.grad is not None])
        norm = norm.where(norm.isfinite(), torch.nan) / self._scaler.scale(torch.ones_like(norm))
        torch.nn.utils.clip_grads_with_norm_(self._trained, _MAX_GRADIENT_NORM, norm)

    def _update_average(self) -> None:
        if self.steps > self._averaged_at:
            decay = min(0.9995, self.steps / (self.steps + self._windows)) ** (self.steps - self._averaged_at)
            torch._foreach_lerp_(list(self._averaged.values()), list(self._current.values()), 1 - decay)
            self._averaged_at = self.steps

    def _check(self, tensors: list[Tensor], what: str) -> None:
        if not all(tensor.detach().sum().isfinite() for tensor in tensors):
            raise LookonceError(
                f"the {what} stopped being finite by step {self.steps}, so nothing more was saved; "
                "a lower --lr usually cures that, and --resume goes on from the last good checkpoint"
            )
