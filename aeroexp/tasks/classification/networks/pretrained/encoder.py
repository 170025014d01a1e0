"""The families of image models that are understood, and how each gives one vector an image."""

import inspect
from typing import Any, NamedTuple

import torch
from torch import nn

_LAYERS = 4


class Tokens(NamedTuple):
    norm: str  # the name of the model's final norm
    leading: int  # tokens before the registers and patches; the first is the class token


TRANSFORMERS = {
    "beit": Tokens("layernorm", 1),
    "clip_vision_model": Tokens("post_layernorm", 1),
    "data2vec-vision": Tokens("layernorm", 1),
    "deit": Tokens("layernorm", 2),
    "dinov2": Tokens("layernorm", 1),
    "dinov2_with_registers": Tokens("layernorm", 1),
    "dinov3_vit": Tokens("norm", 1),
    "ijepa": Tokens("layernorm", 0),
    "siglip_vision_model": Tokens("post_layernorm", 0),
    "vit": Tokens("layernorm", 1),
    "vit_mae": Tokens("layernorm", 1),
    "vit_msn": Tokens("layernorm", 1),
}
# These have a final norm, which their pooled output includes.
POOLED = {"convnext", "convnextv2", "dinov3_convnext", "focalnet", "swin", "swinv2"}
AVERAGED = {
    "bit",
    "efficientnet",
    "mobilenet_v1",
    "mobilenet_v2",
    "mobilevit",
    "mobilevitv2",
    "poolformer",
    "regnet",
    "resnet",
}
FAMILIES = {*TRANSFORMERS, *POOLED, *AVERAGED}


class Encoder(nn.Module):
    """Images in 0..1 to vectors: the class token and mean patch of each of a plain transformer's
    last layers, or another model's pooled output.
    """

    mean: torch.Tensor
    std: torch.Tensor

    def __init__(self, model: Any, mean: Any, std: Any, bgr: bool) -> None:
        super().__init__()
        self.model, self._bgr = model, bgr
        self.register_buffer("mean", torch.tensor(mean).reshape(-1, 1, 1))
        self.register_buffer("std", torch.tensor(std).reshape(-1, 1, 1))
        resizes = "interpolate_pos_encoding" in inspect.signature(model.forward).parameters
        self._options: dict[str, Any] = {"interpolate_pos_encoding": True} if resizes else {}

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        pixels = ((images - self.mean) / self.std).to(self.model.dtype)
        pixels = pixels.flip(1) if self._bgr else pixels
        family = self.model.config.model_type
        if family in TRANSFORMERS:
            return self._from_tokens(pixels, family)
        output = self.model(pixel_values=pixels, **self._options)
        if family in POOLED:
            return output.pooler_output.float()
        return output.last_hidden_state.float().mean((2, 3))

    def _from_tokens(self, pixels: torch.Tensor, family: str) -> torch.Tensor:
        config, options = self.model.config, dict(self._options)
        if family == "vit_mae":  # it masks patches at random, and shuffles the rest by this noise
            config.mask_ratio = 0.0
            patches = (pixels.shape[-1] // config.patch_size) ** 2
            options["noise"] = torch.arange(patches, device=pixels.device).expand(len(pixels), -1)
        output = self.model(pixel_values=pixels, output_hidden_states=True, **options)
        norm, leading = TRANSFORMERS[family]
        first_patch = leading + getattr(config, "num_register_tokens", 0)
        parts = []
        for tokens in output.hidden_states[1:][-_LAYERS:]:
            tokens = getattr(self.model, norm)(tokens).float()
            parts += [tokens[:, 0]] if leading else []
            parts.append(tokens[:, first_patch:].mean(1))
        if family == "siglip_vision_model" and output.pooler_output is not None:
            parts.append(output.pooler_output.float())  # what it has for a class token
        return torch.cat(parts, 1)
