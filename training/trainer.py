"""One optimisation step, and the state that it changes."""

import copy
import math
from dataclasses import replace

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.utils import clip_grad_norm_

from acanet_core.errors import AcanetError
from acanet_core.network.acanet import ACANet, Prediction
from acanet_core.network.readout import Readout
from acanet_core.weights.model_file import ModelFile
from acanet_core.weights.networks import load_network

from . import ranks
from .batches import Batch
from .losses import (
    attention_loss,
    cross_entropy_loss,
    gradient_loss,
    ordinal_loss,
    scale_invariant_loss,
)
from .optimiser import build_optimiser
from .recipe import Recipe


def mixed_precision(device: torch.device) -> torch.dtype | None:
    """The half-size type that this hardware multiplies natively. Emulated, it is far slower."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.get_device_capability()[0] >= 8 else torch.float16
    has_bf16 = getattr(torch.cpu, "_is_avx512_bf16_supported", None)  # Older torch cannot tell.
    return torch.bfloat16 if has_bf16 and has_bf16() else None


class Trainer:
    def __init__(self, recipe: Recipe, device: torch.device) -> None:
        torch.manual_seed(recipe.seed)
        self.recipe = recipe
        self.device = device
        self.step = 0
        self.network = _starting_network(recipe).to(device).train()
        self.average = copy.deepcopy(self.network).eval().requires_grad_(False)
        self.optimiser = build_optimiser(self.network, recipe.schedule)
        self.forward = ranks.shared(self.network, device)
        self.half = mixed_precision(device)
        self.scaler = torch.amp.GradScaler(device.type, enabled=self.half == torch.float16)

    def train_step(self, batch: Batch) -> dict[str, float]:
        schedule = self.recipe.schedule
        image, rays, depth_m, measured = (tensor.to(self.device) for tensor in batch)
        with torch.autocast(self.device.type, self.half, enabled=self.half is not None):
            prediction = self.forward(image, rays)
        losses = self._losses(prediction, depth_m, measured, rays.shape[2:])
        values = dict(
            zip(losses, ranks.mean(torch.stack([*losses.values()])).tolist(), strict=True)
        )
        if not math.isfinite(sum(values.values())):
            raise AcanetError(f"the loss diverged at step {self.step}; lower the learning rates")
        for group in self.optimiser.param_groups:
            group["lr"] = group["peak_lr"] * schedule.rate_factor(self.step)
        total = torch.stack([getattr(self.recipe.loss, n) * v for n, v in losses.items()]).sum()
        self.scaler.scale(total).backward()
        if schedule.max_gradient:
            self.scaler.unscale_(self.optimiser)
            clip_grad_norm_(self.network.parameters(), schedule.max_gradient, foreach=True)
        self.scaler.step(self.optimiser)
        self.scaler.update()
        self.optimiser.zero_grad()
        self.step += 1
        self._update_average()
        return values

    def _losses(
        self, prediction: Prediction, true_m: Tensor, measured: Tensor, grid: torch.Size
    ) -> dict[str, Tensor]:
        spec, weights, logits = self.recipe.model, self.recipe.loss, prediction.logits.float()
        at_logits_m = F.interpolate(true_m, logits.shape[2:], mode="nearest-exact")
        head_loss = ordinal_loss if spec.architecture.head == "ordinal" else cross_entropy_loss
        losses = {"bins": head_loss(logits, at_logits_m, spec.bins) * _share(at_logits_m > 0)}
        attending = self.step >= weights.attention_from * self.recipe.schedule.steps
        if weights.attention and attending and prediction.affinity is not None:
            at_grid_m = F.interpolate(true_m, grid, mode="nearest-exact")
            loss = attention_loss(
                prediction.affinity.float(), at_grid_m, weights.attention_sharpness
            )
            losses["attention"] = loss * _share(at_grid_m > 0)
        if weights.scale_invariant or weights.gradient:
            depth_m = Readout(spec)(logits)[:, :1]
        if weights.scale_invariant:
            loss = scale_invariant_loss(depth_m, at_logits_m)
            losses["scale_invariant"] = loss * _share(at_logits_m.flatten(1).any(1))
        if weights.gradient:
            sharp_m = at_logits_m * measured.view(-1, 1, 1, 1)  # Pseudo-labels have soft edges.
            losses["gradient"] = gradient_loss(depth_m, sharp_m) * _share(sharp_m > 0)
        return losses

    def _update_average(self) -> None:
        decay = min(self.recipe.schedule.average_decay, self.step / (self.step + 9))
        averages = self.average.state_dict()
        for name, value in self.network.state_dict().items():
            if value.is_floating_point():
                averages[name].lerp_(value, 1 - decay)

    def state(self) -> dict[str, Tensor]:
        """Everything that resuming needs, as named tensors."""
        state = {"step": torch.tensor(self.step)}
        for prefix, module in ("network", self.network), ("average", self.average):
            state |= {f"{prefix}/{name}": value for name, value in module.state_dict().items()}
        for index, moments in self.optimiser.state_dict()["state"].items():
            state |= {f"optimiser/{index}/{name}": value for name, value in moments.items()}
        return {name: value.contiguous() for name, value in state.items()}

    def load_state(self, state: dict[str, Tensor]) -> None:
        def under(prefix: str) -> dict[str, Tensor]:
            return {k.removeprefix(prefix): v for k, v in state.items() if k.startswith(prefix)}

        self.step = int(state["step"])
        self.network.load_state_dict(under("network/"))
        self.average.load_state_dict(under("average/"))
        optimiser = self.optimiser.state_dict()
        for key, value in under("optimiser/").items():
            index, name = key.split("/")
            optimiser["state"].setdefault(int(index), {})[name] = value
        self.optimiser.load_state_dict(optimiser)


def _share(counted: Tensor) -> Tensor:
    """Weighs this process's mean so that the mean of all processes is the whole batch's."""
    own = counted.sum().float()
    return own / ranks.mean(own).clamp(min=1e-6)


def _starting_network(recipe: Recipe) -> ACANet:
    if not recipe.start_from:
        return ACANet(recipe.model, recipe.pretrained)
    return load_network(replace(ModelFile.open(recipe.start_from), spec=recipe.model))[0]
