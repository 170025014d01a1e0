"""An image model from the Hugging Face hub, as one vector an image."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from aeroexp import resources
from aeroexp.errors import UserError
from aeroexp.io.cache import Stage
from aeroexp.io.files import file_digest, files_in
from aeroexp.io.hub import MISSING_EXTRA
from aeroexp.tasks.classification.images import Images
from aeroexp.tasks.classification.networks.pixels import as_tensor

_LAYERS = 4
_BATCH = {"cpu": 8, "cuda": 64}
_DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


class Encoder(nn.Module):
    """Images in 0..1 to vectors: the class token and mean patch of each of a transformer's last
    layers, or the mean of a convolutional network's last maps.
    """

    mean: torch.Tensor
    std: torch.Tensor

    def __init__(self, model: Any, mean: Any, std: Any) -> None:
        super().__init__()
        self.model = model
        self.register_buffer("mean", torch.tensor(mean).reshape(-1, 1, 1))
        self.register_buffer("std", torch.tensor(std).reshape(-1, 1, 1))
        resizes = "interpolate_pos_encoding" in inspect.signature(model.forward).parameters
        self._options = {"interpolate_pos_encoding": True} if resizes else {}

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        pixels = ((images - self.mean) / self.std).to(self.model.dtype)
        output = self.model(pixel_values=pixels, output_hidden_states=True, **self._options)
        if output.last_hidden_state.ndim == 4:
            return output.last_hidden_state.float().mean((2, 3))
        normalise = getattr(self.model, "layernorm", nn.Identity())
        layers = [normalise(tokens).float() for tokens in output.hidden_states[1:][-_LAYERS:]]
        return torch.cat([part for x in layers for part in (x[:, 0], x[:, 1:].mean(1))], 1)


class Backbone:
    """`name` is a hub model or a folder, and `tuned` replaces its weights. Loads when needed."""

    def __init__(
        self, name: str, revision: str | None, tuned: dict[str, np.ndarray] | None
    ) -> None:
        self._name, self._revision, self._tuned = name, revision, tuned
        self._encoders: dict[tuple[str, str], Encoder] = {}

    def embed(self, images: Images, size: int) -> Iterator[np.ndarray]:
        """Each image's vector, shared between runs while the weights are the published ones."""
        allowed = resources.current()
        mode = allowed.device, allowed.precision

        @torch.no_grad()
        def compute(missing: Images) -> Iterator[np.ndarray]:
            if mode not in self._encoders:
                self._encoders[mode] = self.load(_DTYPES[allowed.precision]).to(allowed.device)
            for start in range(0, len(missing), step := _BATCH[allowed.device]):
                pixels = as_tensor(missing[start : start + step], size).to(allowed.device)
                yield from self._encoders[mode](pixels).cpu().numpy()

        shareable = any(item.key for item in images.items) and self._identity
        stage = Stage(__name__, self._identity, size, mode, allowed.threads) if shareable else None
        return images.map_batches(compute, stage)

    def side_for(self, image_side: float) -> int:
        """The side that the model was trained at, or less for smaller images, in whole patches."""
        with self._hub() as transformers:
            config = transformers.AutoConfig.from_pretrained(self._name, **self._source)
        size = self._preprocessing.get("crop_size") or self._preprocessing.get("size") or 224
        trained = min(size.values()) if isinstance(size, dict) else size
        patch = getattr(config, "patch_size", 1)
        return int(min(max(image_side, trained / 2), trained) // patch * patch)

    def load(self, dtype: torch.dtype) -> Encoder:
        with self._hub() as transformers:
            model = transformers.AutoModel.from_pretrained(
                self._name, dtype=dtype, use_safetensors=True, **self._source
            )
        if model.main_input_name != "pixel_values":
            raise UserError(f"'{self._name}' is not a model of images alone.")
        mean, std = (self._preprocessing.get(key, 0.5) for key in ("image_mean", "image_std"))
        encoder = Encoder(model, mean, std).eval()
        if self._tuned:
            encoder.load_state_dict({name: torch.tensor(w) for name, w in self._tuned.items()})
        return encoder

    @cached_property
    def _identity(self) -> list[str] | None:
        """What names the weights, if anything does."""
        if self._tuned:
            return None
        if (folder := Path(self._name)).is_dir():
            return [file_digest(path) for path in files_in(folder)]
        return [self._name, self._revision] if self._revision else None

    @cached_property
    def _preprocessing(self) -> dict[str, Any]:
        with self._hub() as transformers:
            read = transformers.ImageProcessingMixin.get_image_processor_dict
            return read(self._name, revision=self._revision)[0]

    @property
    def _source(self) -> dict[str, Any]:
        return {"revision": self._revision, "trust_remote_code": False}

    @contextmanager
    def _hub(self) -> Iterator[Any]:
        """`transformers`, without its progress bars and with its failures explained."""
        try:
            import transformers
        except ImportError as error:
            raise UserError(MISSING_EXTRA) from error
        had_bars = transformers.logging.is_progress_bar_enabled()
        transformers.logging.disable_progress_bar()
        try:
            yield transformers
        except (OSError, ValueError, ImportError) as error:
            raise UserError(f"Cannot load the backbone '{self._name}': {error}") from error
        finally:
            if had_bars:
                transformers.logging.enable_progress_bar()
