"""One optimisation step, and the state that it changes."""

import copy
import math
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from acanet_core.errors import AcanetError
from acanet_core.network.acanet import ACANet, Prediction
from acanet_core.network.losses import attention_loss, ordinal_loss, scale_invariant_loss
from acanet_core.network.ordinal import soft_inference
from training.batches import Batch
from training.recipe import Recipe, Schedule


def mixed_precision(device: torch.device) -> torch.dtype | None:
    """The half-size type that this hardware multiplies natively. Emulated, it is far slower."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.get_device_capability()[0] >= 8 else torch.float16
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else None


class Trainer:
    def __init__(self, recipe: Recipe, device: torch.device) -> None:
        torch.manual_seed(recipe.seed)
        self.recipe = recipe
        self.device = device
        self.step = 0
        self.network = ACANet(recipe.model, recipe.pretrained).to(device).train()
        self.average = copy.deepcopy(self.network).eval().requires_grad_(False)
        groups = _parameter_groups(self.network, recipe.schedule)
        self.optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)
        self.half = mixed_precision(device)
        self.scaler = torch.amp.GradScaler(device.type, enabled=self.half == torch.float16)

    def train_step(self, batch: Batch) -> dict[str, float]:
        image, rays, depth_m = (tensor.to(self.device) for tensor in batch)
        with torch.autocast(self.device.type, self.half, enabled=self.half is not None):
            prediction = self.network(image, rays)
        losses = self._losses(prediction, depth_m, rays.shape[2:])
        total = torch.stack([getattr(self.recipe.loss, n) * v for n, v in losses.items()]).sum()
        if not math.isfinite(total.item()):
            raise AcanetError(f"the loss diverged at step {self.step}; lower the learning rates")
        for group in self.optimiser.param_groups:
            group["lr"] = group["peak_lr"] * self.recipe.schedule.rate_factor(self.step)
        self.scaler.scale(total).backward()
        self.scaler.unscale_(self.optimiser)
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0, foreach=True)
        self.scaler.step(self.optimiser)
        self.scaler.update()
        self.optimiser.zero_grad()
        self.step += 1
        self._update_average()
        return {name: value.item() for name, value in losses.items()}

    def _losses(
        self, prediction: Prediction, true_m: Tensor, grid: torch.Size
    ) -> dict[str, Tensor]:
        bins, sharpness = self.recipe.model.bins, self.recipe.loss.attention_sharpness
        logits = prediction.logits.float()
        at_logits_m = F.interpolate(true_m, logits.shape[2:], mode="nearest-exact")
        at_grid_m = F.interpolate(true_m, grid, mode="nearest-exact")
        depth_m = soft_inference(logits.sigmoid(), bins)
        return {
            "ordinal": ordinal_loss(logits, at_logits_m, bins),
            "attention": attention_loss(prediction.affinity.float(), at_grid_m, sharpness),
            "scale_invariant": scale_invariant_loss(depth_m, at_logits_m),
        }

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


def _parameter_groups(network: ACANet, schedule: Schedule) -> list[dict[str, Any]]:
    """Freeze the first stages, and give each later one a higher rate than the one before."""
    stages = network.backbone.stages()
    rates = dict.fromkeys(network.parameters(), schedule.head_rate)
    stem_rate = schedule.backbone_rate * schedule.stage_decay ** len(stages)
    for parameter in network.backbone.body.parameters():
        rates[parameter] = 0.0 if schedule.frozen_stages else stem_rate
    for index, stage in enumerate(stages[schedule.frozen_stages :], schedule.frozen_stages):
        rate = schedule.backbone_rate * schedule.stage_decay ** (len(stages) - 1 - index)
        rates.update(dict.fromkeys(stage.parameters(), rate))
    groups: dict[tuple[float, float], list[Tensor]] = {}
    for parameter, rate in rates.items():
        parameter.requires_grad_(rate > 0)
        if rate > 0:
            decay = schedule.weight_decay if parameter.ndim > 1 else 0.0
            groups.setdefault((rate, decay), []).append(parameter)
    return [
        {"params": parameters, "peak_lr": rate, "weight_decay": decay}
        for (rate, decay), parameters in groups.items()
    ]
