"""DenseNet-40, optionally joined with HOG, and centre loss (Yu, Liu and Yu; Wen et al.)."""

import torch
from torch import nn

STEM_CHANNELS, BLOCKS, LAYERS_PER_BLOCK, GROWTH = 16, 3, 6, 10


def _unit(inputs: int, outputs: int, kernel: int) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False)
    return nn.Sequential(nn.BatchNorm2d(inputs), nn.ReLU(inplace=True), convolution)


def standardised(images: torch.Tensor) -> torch.Tensor:
    """Each image less its mean colour, at one contrast, so that dim ones are as easy as others."""
    sample = images[:, :, ::4, ::4]  # enough for two moments
    mean = sample.mean((2, 3), keepdim=True)
    spread = (sample - mean).square().mean((1, 2, 3), keepdim=True).sqrt()
    gain = 0.25 / (spread + 0.02)
    return torch.addcmul(-mean * gain, images, gain)


class DenseBlock(nn.Module):
    """x_l = H_l([x_0, ..., x_{l-1}]), where H is a 1×1 and a 3×3 unit. Returns all the x."""

    def __init__(self, channels: int, bottleneck: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            nn.Sequential(_unit(channels + i * GROWTH, bottleneck, 1), _unit(bottleneck, GROWTH, 3))
            for i in range(LAYERS_PER_BLOCK)
        )

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        for layer in self.layers:
            maps = torch.cat([maps, layer(maps)], 1)
        return maps


class DenseNet(nn.Module):
    """39 convolutions give 196 features; with `hog_length` more, they pass the feature layer."""

    def __init__(
        self,
        num_classes: int,
        *,
        standardise: bool = False,
        stem_stride: int = 4,
        bottleneck: int = 32,
        feature_width: int = 128,
        hog_length: int = 0,
        hog_scale: float = 1.0,
        hog_dropout: float = 0.0,
    ) -> None:
        super().__init__()
        self.standardise, channels = standardise, STEM_CHANNELS
        stem = nn.Conv2d(3, channels, 7, stem_stride, padding=3, bias=False)
        self.stages = nn.ModuleList([nn.Sequential(stem, nn.MaxPool2d(3, 2, padding=1))])
        for block in range(BLOCKS):
            transition = [_unit(channels, channels, 1), nn.AvgPool2d(2)] if block else []
            self.stages.append(nn.Sequential(*transition, DenseBlock(channels, bottleneck)))
            channels += LAYERS_PER_BLOCK * GROWTH
        self.last_activation = nn.Sequential(nn.BatchNorm2d(channels), nn.ReLU(inplace=True))
        self.hog_scale, self.hog_dropout = hog_scale, hog_dropout
        self.hog_standardiser = nn.BatchNorm1d(hog_length, affine=False) if hog_length else None
        self.feature_layer = nn.Linear(channels + hog_length, feature_width)
        self.classifier = nn.Linear(feature_width, num_classes)
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d | nn.Linear):
                nn.init.xavier_uniform_(layer.weight)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def maps(self, images: torch.Tensor) -> list[torch.Tensor]:
        """The feature maps after the stem and after each block, for images in 0..1."""
        maps = [standardised(images) if self.standardise else images - 0.5]
        for stage in self.stages:
            maps.append(stage(maps[-1]))
        return maps[1:]

    def joined(self, images: torch.Tensor, hog: torch.Tensor | None = None) -> torch.Tensor:
        """(B, 196), or (B, 196 + hog_length)."""
        local = self.last_activation(self.maps(images)[-1]).mean((2, 3))
        if self.hog_standardiser is None:
            return local
        scaled = self.hog_scale * self.hog_standardiser(hog)
        # An image loses all of its HOG or none, so the network must learn to do without it.
        kept = nn.functional.dropout1d(scaled, self.hog_dropout, self.training)
        return torch.cat([local, kept], 1)

    def features(self, images: torch.Tensor, hog: torch.Tensor | None = None) -> torch.Tensor:
        """The paper's x, on which centre loss acts: (B, feature_width)."""
        return self.feature_layer(self.joined(images, hog))

    def forward(self, images: torch.Tensor, hog: torch.Tensor | None = None) -> torch.Tensor:
        return self.classifier(self.features(images, hog))


class CenterLoss(nn.Module):
    """L_c = ½‖x − c_y‖², averaged over the batch. The optimiser never sees the centres c."""

    centers: torch.Tensor

    def __init__(self, classes: int, width: int, alpha: float) -> None:
        super().__init__()
        self.alpha = alpha
        self.register_buffer("centers", torch.zeros(classes, width))

    def forward(self, x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
        return 0.5 * (x.float() - self.centers[y]).square().sum(1).mean()

    @torch.no_grad()
    def update(self, x: torch.Tensor, y: torch.Tensor) -> None:
        """c_j ← c_j − α · Σ_{y_i = j} (c_j − x_i) / (1 + n_j)."""
        with torch.autocast(x.device.type, enabled=False):
            members = (torch.arange(len(self.centers), device=y.device)[:, None] == y).float()
            pull = members @ (self.centers[y] - x.float())
            self.centers -= self.alpha * pull / (1 + members.sum(1, keepdim=True))
