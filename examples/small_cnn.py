"""Classification: a plain torch module. conf/method/small_cnn.yaml has aeroexp train it."""

from torch import nn


class SmallCnn(nn.Sequential):
    """Float images (batch, 3, size, size) in, logits (batch, num_classes) out."""

    def __init__(self, num_classes: int, width: int = 16) -> None:
        super().__init__(
            *self._stage(3, width),
            *self._stage(width, 2 * width),
            *self._stage(2 * width, 4 * width),
            nn.AdaptiveAvgPool2d(1),
            nn.Flatten(),
            nn.Linear(4 * width, num_classes),
        )

    @staticmethod
    def _stage(inputs: int, outputs: int) -> list[nn.Module]:
        return [nn.Conv2d(inputs, outputs, 3, 2, 1), nn.BatchNorm2d(outputs), nn.ReLU()]
