"""One step of learning: network, loss, optimiser, and the exponential moving average (EMA) of the weights."""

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
from lookonce.training.distillation.features import FeatureLoss
from lookonce.training.forward import ForwardPass
from lookonce.training.optimizers.groups import optimizers_for
from lookonce.training.recipe import Recipe

_MAX_GRADIENT_NORM = 10.0
_EMA_EVERY = 4  # steps; an update reads and writes every weight


class Learner:
    """A step never waits for the device. `losses`, `checked_average` and `state` do."""

    def __init__(
        self,
        model: Model,
        loss_settings: Any,
        recipe: Recipe,
        hardware: Hardware,
        team: Team = ALONE,
        feature_loss: FeatureLoss | None = None,
    ) -> None:
        self.model = hardware.place(model).train()
        self._forward = ForwardPass(self.model, hardware, team, feature_loss)
        # The weights of the auxiliary loss, by the names that `last.safetensors` has for them.
        self._auxiliary = dict(feature_loss.to(hardware.device).named_parameters("hint")) if feature_loss else {}
        self.hardware, self.steps = hardware, 0
        self._ema = copy.deepcopy(self.model).eval().requires_grad_(False)
        self._loss_settings, self._seed = loss_settings, hash((recipe.seed, team.rank))
        self._trained = [each for each in (*model.parameters(), *self._auxiliary.values()) if each.requires_grad]
        self._optimizers = optimizers_for(self.model, recipe, hardware, list(self._auxiliary.values()))
        self._scaler = torch.amp.GradScaler(hardware.device.type, enabled=hardware.dtype == torch.float16)
        names = [name for name in model.spec.tensors if not model.spec.is_frozen(name)]
        self._ema_weights, self._weights = (
            {name: state[name] for name in names} for state in (self._ema.state_dict(), self.model.state_dict())
        )
        self._ema_share, self._ema_step = recipe.ema_share, 0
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
        if self.steps % _EMA_EVERY == 0:
            self._update_ema()

    def backward(self, batch: Batch) -> None:
        """Leave the gradient of the loss on the weights. In a team it is that of all the batches together."""
        torch.default_generator.manual_seed(hash((self._seed, self.steps)))  # so that dropout resumes exactly
        labels = Labels(*map(self.hardware.send, batch.labels))
        raw, auxiliary = self._forward(batch)
        terms = self.model.head.loss(raw, labels, self._loss_settings, self._forward.divisor) | auxiliary
        self._scaler.scale(torch.stack(list(terms.values())).sum()).backward()
        self._terms.append({name: term.detach() for name, term in terms.items()})

    def losses(self) -> dict[str, float]:
        """The mean of each loss term over the steps since the last call."""
        steps, self._terms = self._terms, []
        means = torch.stack([term for terms in steps for term in terms.values()]).view(len(steps), -1).mean(0)
        self._check([means], "loss")
        return dict(zip(steps[0], means.tolist(), strict=True))

    def checked_average(self) -> Model:
        """The EMA, brought up to date and checked to be finite. This is what is scored and saved."""
        self._update_ema()
        # Each process's batch norm has statistics of its own, and they must all score the model that is saved.
        self._forward.broadcast([tensor for name, tensor in self._ema_weights.items() if "running_" in name])
        self._check(list(self._ema_weights.values()), "weights")
        return self._ema

    def state(self) -> tuple[Model, Tensors]:
        """The EMA as it stands, and all else that the next step depends on. Taking them changes nothing."""
        tensors = {f"weights.{name}": tensor for name, tensor in self._weights.items()}
        tensors |= {name: weight.detach() for name, weight in self._auxiliary.items()}
        tensors["counts"] = torch.tensor([self.steps, self._ema_step])
        for number, optimizer in enumerate(self._optimizers):
            for index, values in optimizer.state_dict()["state"].items():
                tensors |= {f"optimizer.{number}.{index}.{name}": value for name, value in values.items()}
        self._check([*tensors.values(), *self._ema_weights.values()], "weights")
        return self._ema, {name: tensor.cpu().numpy() for name, tensor in tensors.items()}

    def restore(self, tensors: Tensors) -> None:
        """The inverse of `state`, for a learner that was made from that EMA."""
        self.steps, self._ema_step = tensors["counts"].tolist()
        self.model.load_tensors({name: tensors[f"weights.{name}"] for name in self._weights})
        for name, weight in self._auxiliary.items():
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

    def _update_ema(self) -> None:
        if self.steps > self._ema_step:
            decay = min(0.9995, self.steps / (self.steps + 1 / self._ema_share)) ** (self.steps - self._ema_step)
            torch._foreach_lerp_(list(self._ema_weights.values()), list(self._weights.values()), 1 - decay)
            self._ema_step = self.steps

    def _check(self, tensors: list[Tensor], what: str) -> None:
        if not all(tensor.detach().sum().isfinite() for tensor in tensors):
            raise LookonceError(
                f"the {what} stopped being finite by step {self.steps}, so nothing more was saved; "
                "a lower --lr usually cures that, and --resume goes on from the last good checkpoint"
            )
