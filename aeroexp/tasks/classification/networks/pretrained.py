"""A pretrained backbone from the Hugging Face hub, with a linear head."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

import numpy as np
import torch
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from aeroexp.tasks.classification.images import Images
from aeroexp.tasks.classification.networks import linear_head, targets
from aeroexp.tasks.classification.networks.backbone import Backbone
from aeroexp.tasks.classification.networks.linear_head import Examples
from aeroexp.tasks.classification.networks.sampling import Sampler, group_weights
from aeroexp.tasks.classification.scoring import TopScore
from aeroexp.trainers.trainer import Trainer

_MOST_VECTORS = 60_000  # extra laps stop here, which bounds the head's memory
_MEASURED = 32  # images whose sizes settle `size: auto`


@dataclass(kw_only=True, eq=False)
class Pretrained(TopScore):
    """The frozen backbone is not saved with a run. A fine-tuned one is, as `tuned_`."""

    backbone: str = "facebook/dinov2-small"
    revision: str | None = None
    size: Annotated[int, Field(ge=32)] | Literal["auto"] = "auto"
    laps: PositiveInt = 12
    balance_groups: bool = True
    penalties: Annotated[tuple[PositiveFloat, ...], Field(min_length=1)] = (1e-3, 1e-4, 1e-5, 1e-6)
    finetune_epochs: NonNegativeInt = 0
    finetune_learning_rate: PositiveFloat = 2e-5
    finetune_batch_size: Annotated[int, Field(ge=2)] = 16

    draws_epochs = True
    _loaded = None

    def fit(
        self,
        images: Iterable[np.ndarray],
        labels: Any,
        validation: tuple[Iterable[np.ndarray], Any] | None = None,
        trainer: Trainer | None = None,
        groups: Any = None,
        validation_groups: Any = None,
    ) -> Self:
        images, trainer = Images.of(images), trainer or Trainer()
        self.classes_, self.multi_label_ = targets.classes_of(labels), np.ndim(labels) == 2
        self.tuned_: dict[str, np.ndarray] | None = None
        self._loaded = None
        shown, rows = self._draw(images, groups, trainer.seed)
        self.size_ = self.size if self.size != "auto" else self._natural_size(shown)
        weights = None if images.redraw or not self.balance_groups else groups
        train = self._examples(shown, np.asarray(labels)[rows], weights)
        centre = train.vectors.mean(0)
        scale = train.vectors.var(0, correction=0).sum().sqrt().clamp_min(1e-12)
        train.vectors.sub_(centre).div_(scale)

        if validation is not None and len(validation[1]):
            held = self._examples(Images.of(validation[0]), validation[1], validation_groups)
            held.vectors.sub_(centre).div_(scale)
            trials = iter([(train, held)])
        else:
            trials = linear_head.folds(train, rows if groups is None else np.asarray(groups)[rows])
        self.penalty_ = linear_head.best_penalty(trials, len(self.classes_), self.penalties)
        steps = sorted((p for p in self.penalties if p >= self.penalty_), reverse=True)
        *_, (weight, bias) = linear_head.path(train, len(self.classes_), steps)
        self.weight_, self.bias_ = (
            (weight / scale).numpy(),
            (bias - weight @ centre / scale).numpy(),
        )

        if self.finetune_epochs:
            self._fine_tune(images, labels, validation, trainer, groups, validation_groups)
        return self

    def predict_proba(self, images: Iterable[np.ndarray]) -> np.ndarray:
        embeddings = self._backbone().embed(Images.of(images), self.size_)
        logits = np.array([self.weight_ @ vector + self.bias_ for vector in embeddings])
        logits = logits.reshape(-1, len(self.bias_))
        return targets.probabilities(torch.from_numpy(logits), self.multi_label_)

    def scalars(self) -> dict[str, float]:
        return {"head_penalty": self.penalty_, "input_size": self.size_}

    def _draw(self, images: Images, groups: Any, seed: int) -> tuple[Images, np.ndarray]:
        """What the head learns from, and each one's position in `images`."""
        if not images.redraw:
            return images, np.arange(len(images))
        sampler = Sampler(images, groups if self.balance_groups else None, seed)
        laps = min(self.laps, max(_MOST_VECTORS // sampler.lap_length, 1))
        draws = np.concatenate([sampler.lap(number) for number in range(laps)])
        return sampler.images(draws), draws[:, 0]

    def _natural_size(self, images: Images) -> int:
        sample = images[:: max(len(images) // _MEASURED, 1)]
        return self._backbone().side_for(np.median([max(image.shape[:2]) for image in sample]))

    def _examples(self, images: Images, labels: Any, groups: Any) -> Examples:
        vectors = np.stack(list(self._backbone().embed(images, self.size_)))
        weights = torch.from_numpy(group_weights(groups, len(images))).float()
        return Examples(torch.from_numpy(vectors), targets.encode(labels, self.classes_), weights)

    def _fine_tune(self, *training: Any) -> None:
        """Train every layer, starting from the fitted head, which spares the backbone a shock."""
        from aeroexp.tasks.classification.networks.classifier import NetworkClassifier

        head = torch.nn.utils.skip_init(torch.nn.Linear, *self.weight_.shape[::-1])
        head.load_state_dict(
            {"weight": torch.tensor(self.weight_), "bias": torch.tensor(self.bias_)}
        )
        network = torch.nn.Sequential(self._backbone().load(torch.float32), head)
        tuner = NetworkClassifier(
            network=lambda num_classes: network,
            size=self.size_,
            epochs=self.finetune_epochs,
            batch_size=self.finetune_batch_size,
            learning_rate=self.finetune_learning_rate,
            balance_groups=self.balance_groups,
        )
        tuner.fit(*training)
        self.tuned_ = {name: t.cpu().numpy() for name, t in network[0].state_dict().items()}
        self.weight_, self.bias_ = (t.detach().cpu().numpy() for t in (head.weight, head.bias))
        self._loaded = None

    def _backbone(self) -> Backbone:
        if self._loaded is None:
            self._loaded = Backbone(self.backbone, self.revision, self.tuned_)
        return self._loaded

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_loaded"}
