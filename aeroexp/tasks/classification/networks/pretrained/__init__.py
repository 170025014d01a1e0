"""A pretrained backbone from the Hugging Face hub, with a linear head."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Annotated, Any, Literal, Self

import numpy as np
import torch
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from aeroexp.errors import UserError
from aeroexp.tasks.classification.images import Images
from aeroexp.tasks.classification.networks import targets
from aeroexp.tasks.classification.networks.pretrained import linear_head
from aeroexp.tasks.classification.networks.pretrained.backbone import Backbone
from aeroexp.tasks.classification.networks.pretrained.linear_head import Choice, Examples, Head
from aeroexp.tasks.classification.networks.pretrained.restoration import restored
from aeroexp.tasks.classification.networks.views import views_of, worth_averaging
from aeroexp.tasks.classification.sampling import group_weights, one_pass
from aeroexp.tasks.classification.scoring import TopScore
from aeroexp.trainers.trainer import Trainer

Shrinkage = Annotated[float, Field(ge=1e-3)]
_MEASURED = 32  # images whose sizes settle `size: auto`


@dataclass(kw_only=True, eq=False)
class Pretrained(TopScore):
    """The frozen backbone is not saved with a run. A fine-tuned one is, as `tuned_`."""

    backbone: str = "facebook/dinov2-small"
    revision: str | None = None
    size: Annotated[int, Field(ge=32)] | Literal["auto"] = "auto"
    restore: bool = False
    laps: PositiveInt = 12
    balance_groups: bool = True
    head: Literal["discriminant", "ridge"] = "discriminant"
    shrinkages: Annotated[tuple[Shrinkage, ...], Field(min_length=1)] = (0.1, 0.3, 1.0, 3.0)
    average_views: bool = True
    sure_at: Annotated[float, Field(gt=0, le=1)] | None = None
    finetune_epochs: NonNegativeInt = 0
    finetune_learning_rate: PositiveFloat = 2e-5
    finetune_batch_size: Annotated[int, Field(ge=2)] = 16
    trainer: dict[str, Any] | None = None

    draws_epochs = True
    _loaded = None
    embedding_version_ = 1  # of a model that was saved without one

    def __post_init__(self) -> None:
        if self.trainer and not self.finetune_epochs:
            raise UserError("method.trainer has no effect without method.finetune_epochs.")

    def fit(
        self,
        images: Iterable[np.ndarray],
        labels: Any,
        validation: tuple[Iterable[np.ndarray], Any] | None = None,
        trainer: Trainer | None = None,
        groups: Any = None,
        validation_groups: Any = None,
    ) -> Self:
        images, trainer = self._prepared(images), trainer or Trainer()
        validation = validation and (self._prepared(validation[0]), validation[1])
        self.classes_, self.multi_label_ = targets.classes_of(labels), np.ndim(labels) == 2
        self.tuned_: dict[str, np.ndarray] | None = None
        self._loaded, self.views_, self.embedding_version_ = None, 1, 2
        self._backbone().check(self.size)
        balanced = groups if self.balance_groups else None
        shown, rows = one_pass(images, balanced, trainer.seed, self.laps)
        self.size_ = self.size if self.size != "auto" else self._natural_size(shown)
        # Laps are balanced already; a set without augmentation is balanced by weights.
        train = self._examples(shown, np.asarray(labels)[rows], None if images.redraw else balanced)
        if validation is not None and len(validation[1]):
            views = self.average_views and images.redraw is not None
            head = self._validated_head(train, validation, validation_groups, views)
        else:
            head = self._cross_validated_head(
                train, rows if groups is None else np.asarray(groups)[rows]
            )
        self.weight_, self.bias_ = ((self.choice_.logit_scale * part).numpy() for part in head)

        if self.finetune_epochs:
            self._fine_tune(images, labels, validation, trainer, groups, validation_groups)
        return self

    def predict_proba(self, images: Iterable[np.ndarray]) -> np.ndarray:
        images = self._prepared(images)
        if self.sure_at is None or self.views_ == 1:
            return self._chances(self._vectors(images, self.views_))
        # More views seldom overturn a sure answer, so only the others pay for them.
        chances = self._chances(self._vectors(images, 1))
        sureness = np.maximum(chances, 1 - chances).min(1)
        unsure = (sureness if self.multi_label_ else chances.max(1)) < self.sure_at
        chances[unsure] = self._chances(self._vectors(images[unsure], self.views_))
        return chances

    def scalars(self) -> dict[str, float]:
        return {"shrinkage": self.choice_.shrinkage, "views": self.views_, "input_size": self.size_}

    def _prepared(self, images: Iterable[np.ndarray]) -> Images:
        return restored(Images.of(images)) if self.restore else Images.of(images)

    def _chances(self, vectors: Iterable[np.ndarray]) -> np.ndarray:
        logits = np.array([self.weight_ @ vector + self.bias_ for vector in vectors])
        logits = logits.reshape(-1, len(self.bias_))
        return targets.probabilities(torch.from_numpy(logits), self.multi_label_)

    def _validated_head(self, train: Examples, validation: Any, groups: Any, views: bool) -> Head:
        """Choose the shrinkage, and whether to average four views, by the validation loss."""
        heads = list(self._heads(train, self.shrinkages))

        def trial(count: int) -> tuple[Choice, np.ndarray]:
            self.views_ = count
            held = self._examples(validation[0], validation[1], groups)
            choice = linear_head.choose(np.array([held.losses(h) for h in heads]), self.shrinkages)
            logits = held.logits(heads[self.shrinkages.index(choice.shrinkage)])
            return choice, targets.losses_of(choice.logit_scale * logits, held.targets).numpy()

        self.choice_, one = trial(1)
        if views:
            choice, four = trial(4)
            better = worth_averaging(one, four, group_weights(groups, len(one)))
            self.views_, self.choice_ = (4, choice) if better else (1, self.choice_)
        return heads[self.shrinkages.index(self.choice_.shrinkage)]

    def _cross_validated_head(self, train: Examples, groups: np.ndarray) -> Head:
        self.choice_ = linear_head.cross_validate(train, groups, self._heads, self.shrinkages)
        return next(self._heads(train, [self.choice_.shrinkage]))

    def _heads(self, train: Examples, shrinkages: Sequence[float]) -> Iterator[Head]:
        return linear_head.heads(train, len(self.classes_), shrinkages, self.head == "ridge")

    def _vectors(self, images: Images, count: int) -> Iterator[np.ndarray]:
        views = views_of(images, count)
        each = zip(*(self._backbone().embed(view, self.size_) for view in views), strict=True)
        return (np.mean(vectors, axis=0) for vectors in each)

    def _natural_size(self, images: Images) -> int:
        sample = images[:: max(len(images) // _MEASURED, 1)]
        return self._backbone().side_for(np.median([max(image.shape[:2]) for image in sample]))

    def _examples(self, images: Images, labels: Any, groups: Any) -> Examples:
        stream = self._vectors(images, self.views_)
        first = next(stream)
        vectors = np.fromiter(chain([first], stream), (first.dtype, first.shape), len(images))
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
            average_views=False,
            trainer=self.trainer,
        )
        tuner.fit(*training)
        self.tuned_ = {name: t.cpu().numpy() for name, t in network[0].state_dict().items()}
        self.weight_, self.bias_ = (t.detach().cpu().numpy() for t in (head.weight, head.bias))
        self._loaded = None

    def _backbone(self) -> Backbone:
        if self._loaded is None:
            backbone = Backbone(self.backbone, self.revision, self.tuned_)
            if self.embedding_version_ == 1 and not backbone.embeds_as_version_1():
                raise UserError(
                    f"This model was fitted by an aeroexp that embedded images wrongly with "
                    f"'{self.backbone}', and would now answer differently. Run its training again."
                )
            self._loaded = backbone
        return self._loaded

    def __getstate__(self) -> dict[str, Any]:
        state = vars(self) | {"trainer": None}  # loading its callbacks would run their code
        return {name: value for name, value in state.items() if name != "_loaded"}
