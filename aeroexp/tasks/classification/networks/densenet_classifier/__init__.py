"""The paper's method and its three ablations: DenseNet-40, ± HOG, ± centre loss."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Annotated, Any

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from aeroexp.errors import UserError
from aeroexp.tasks.classification.images import Images
from aeroexp.tasks.classification.networks.classifier import TorchClassifier
from aeroexp.tasks.classification.networks.densenet_classifier.batch_hog import hog_of
from aeroexp.tasks.classification.networks.densenet_classifier.network import CenterLoss, DenseNet
from aeroexp.tasks.classification.networks.densenet_classifier.spread import diagnosis
from aeroexp.tasks.classification.networks.feed import Tensors
from aeroexp.tasks.classification.networks.pixels import pixels_of
from aeroexp.tasks.classification.networks.targets import losses_of
from aeroexp.tasks.classification.networks.training import Supervised
from aeroexp.trainers.lightning import seeded
from aeroexp.vision.hog import hog

_SHOWN_MAPS = 8


@dataclass(kw_only=True, eq=False)
class DenseNetClassifier(TorchClassifier):
    """The loss is L = L_softmax + λ·L_c, and the centres move at the rate α."""

    hog: bool = True
    center_lambda: NonNegativeFloat = 0.01
    center_alpha: Annotated[float, Field(gt=0, le=1)] = 0.4
    standardise: bool = False
    stem_stride: PositiveInt = 4
    bottleneck: PositiveInt = 32
    feature_width: Annotated[int, Field(ge=2)] = 128
    hog_scale: PositiveFloat = 0.03
    hog_dropout: Annotated[float, Field(ge=0, lt=1)] = 0.0
    epochs: PositiveInt = 140
    batch_size: Annotated[int, Field(ge=2)] = 32
    learning_rate: PositiveFloat = 0.01

    network_: DenseNet = field(init=False, repr=False)
    _last = None  # the images that were scored last, and their features

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.size < (least := max(8 * self.stem_stride, 32)):
            raise UserError(f"method.size must be at least {least} with this stem_stride.")

    def diagnose(self, images: Iterable[np.ndarray], labels: Any) -> dict[str, np.ndarray]:
        """Each image's share of the within-class variance, and its place in 2-D."""
        if self.multi_label_:
            return {}
        features = self._last[1] if self._last and self._last[0] is images else None
        if features is None:
            features = self._features(Images.of(images))
        return diagnosis(features.numpy(), np.asarray(labels))

    @torch.no_grad()
    def exhibits(self, samples: Images) -> dict[str, np.ndarray]:
        """One image, its feature maps, its HOG, and the vector that the feature layer gets."""
        network, pixels = self.network_.cpu(), pixels_of(samples[:1], self.size)
        inputs = self._inputs(*self._with_extras(pixels))
        shown = {"network/image": pixels[0].numpy()}
        for stage, maps in enumerate(network.maps(inputs[0])):
            shown[f"network/maps/{stage}"] = maps[0, -_SHOWN_MAPS:].contiguous().numpy()
        shown["network/joined"] = network.joined(*inputs)[0].numpy()
        return shown | ({"network/hog": inputs[1][0].numpy()} if self.hog else {})

    def _build(self, classes: int) -> DenseNet:
        blank = np.zeros((self.size, self.size, 3), np.uint8)
        return DenseNet(
            classes,
            standardise=self.standardise,
            stem_stride=self.stem_stride,
            bottleneck=self.bottleneck,
            feature_width=self.feature_width,
            hog_length=len(hog(blank)) if self.hog else 0,
            hog_scale=self.hog_scale,
            hog_dropout=self.hog_dropout,
        )

    def _learner(self) -> Supervised:
        if not self.center_lambda:
            return Supervised(self.network_, self)
        if self.multi_label_:
            raise UserError("Centre loss needs one label an image. Set method.center_lambda=0.")
        return JointlySupervised(self)

    def _with_extras(self, pixels: torch.Tensor) -> Tensors:
        return (pixels, hog_of(pixels)) if self.hog else (pixels,)

    def _features(self, images: Images) -> torch.Tensor:
        return self._apply(self.network_.features, images, self.feature_width)

    @torch.no_grad()
    def _logits(self, images: Images) -> torch.Tensor:
        self._last = images, self._features(images)
        head = self.network_.classifier
        return head(self._last[1].to(head.weight.device)).cpu()

    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in super().__getstate__().items() if name != "_last"}
        if "network_" in state:
            weights = self.network_.state_dict().items()
            state["network_"] = {name: tensor.cpu().numpy().copy() for name, tensor in weights}
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if weights := state.get("network_"):
            with seeded():
                self.network_ = self._build(len(self.classes_)).eval()
            self.network_.load_state_dict({name: torch.tensor(w) for name, w in weights.items()})


class JointlySupervised(Supervised):
    network: DenseNet

    def __init__(self, method: DenseNetClassifier) -> None:
        super().__init__(method.network_, method)
        self.weight = method.center_lambda
        self.center = CenterLoss(len(method.classes_), method.feature_width, method.center_alpha)

    def training_step(self, batch: Tensors, index: int) -> torch.Tensor:
        x, y = self.network.features(*batch[:-1]), batch[-1]
        loss = losses_of(self.network.classifier(x), y).mean() + self.weight * self.center(x, y)
        self.center.update(x, y)
        return loss
