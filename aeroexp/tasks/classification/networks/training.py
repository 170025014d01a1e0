"""How a network that has no training code of its own is trained."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Literal

import pytorch_lightning as pl
import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import nn

from aeroexp.tasks.classification.networks.targets import losses_of

_WARM_UP = 0.15  # of all steps


@dataclass(kw_only=True, eq=False)
class Recipe:
    epochs: PositiveInt = 30
    batch_size: Annotated[int, Field(ge=2)] = 16  # batch normalisation needs two
    optimizer: Literal["adamw", "sgd"] = "adamw"
    learning_rate: PositiveFloat = 0.003
    schedule: Literal["one_cycle", "constant"] = "one_cycle"
    momentum: Annotated[float, Field(ge=0, lt=1)] = 0.9
    weight_decay: NonNegativeFloat = 0.05
    patience: PositiveInt | None = None
    stop_at_loss: PositiveFloat | None = None


class Supervised(pl.LightningModule):
    """Trains `network(*inputs) -> logits` on batches `(*inputs, targets)`."""

    def __init__(self, network: nn.Module, recipe: Recipe) -> None:
        super().__init__()
        self.network, self.recipe = network, recipe

    def training_step(self, batch: tuple[torch.Tensor, ...], index: int) -> torch.Tensor:
        return losses_of(self.network(*batch[:-1]), batch[-1]).mean()

    def configure_optimizers(self) -> Any:
        recipe = self.recipe
        trained = [p for p in self.parameters() if p.requires_grad]
        groups = [
            {"params": [p for p in trained if p.ndim > 1], "weight_decay": recipe.weight_decay},
            {"params": [p for p in trained if p.ndim <= 1], "weight_decay": 0.0},
        ]
        optimizer: torch.optim.Optimizer
        if recipe.optimizer == "sgd":
            optimizer = torch.optim.SGD(groups, recipe.learning_rate, recipe.momentum, fused=True)
        else:
            betas = recipe.momentum, 0.99
            optimizer = torch.optim.AdamW(groups, recipe.learning_rate, betas, fused=True)
        if recipe.schedule == "constant":
            return optimizer
        factor = partial(one_cycle, steps=int(self.trainer.estimated_stepping_batches))
        scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: factor(step))
        return {
            "optimizer": optimizer,
            "lr_scheduler": {"scheduler": scheduler, "interval": "step"},
        }


def one_cycle(step: int, steps: int) -> float:
    """The share of the learning rate: straight up to 1, then straight down to 0."""
    done = (step + 0.5) / steps
    return max(min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP)), 0.0)
