"""An image model from the Hugging Face hub, as one vector an image."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from aeroexp import resources
from aeroexp.errors import UserError
from aeroexp.io.files import file_digest, files_in
from aeroexp.io.hub import MISSING_EXTRA
from aeroexp.provenance.cache import Stage
from aeroexp.tasks.classification.images import Images
from aeroexp.tasks.classification.networks.pixels import as_floats, pixels_of, sent
from aeroexp.tasks.classification.networks.pretrained.encoder import AVERAGED, FAMILIES, Encoder

_BATCH = {"cpu": 8, "cuda": 64}
_DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
# Weights that checkpoints often lack, and that no embedding uses.
_UNUSED = re.compile(r"pooler\.|mask_token|num_batches_tracked")
_CONVENTIONS = {
    "do_rescale": True,
    "rescale_factor": 1 / 255,
    "rescale_offset": False,
    "do_normalize": True,
    "image_mean": 0.5,
    "image_std": 0.5,
    "include_top": False,
    "do_flip_channel_order": False,
}
_AS_IN_VERSION_1 = {"beit", "data2vec-vision", "dinov2", "vit", "vit_msn", *AVERAGED}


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
                pixels = sent(pixels_of(missing[start : start + step], size), allowed.device)
                yield from self._encoders[mode](as_floats(pixels)).cpu().numpy()

        shareable = any(item.key for item in images.items) and self._identity
        stage = Stage(__name__, self._identity, size, mode, allowed.threads) if shareable else None
        return images.map_batches(compute, stage)

    def check(self, size: int | str) -> None:
        """Refuse a model that is not understood, or a size that it cannot take."""
        least = self._smallest_side
        if isinstance(size, int) and size < least:
            raise UserError(f"'{self._name}' needs method.size={least} or more.")
        self._normalisation()

    def embeds_as_version_1(self) -> bool:
        """Version 1 read every transformer as a ViT, and normalised by the mean and std alone."""
        mean, std = (self._preprocessing.get(key, 0.5) for key in ("image_mean", "image_std"))
        same = self._normalisation() == (np.ravel(mean).tolist(), np.ravel(std).tolist(), False)
        return same and self._config.model_type in _AS_IN_VERSION_1

    def side_for(self, image_side: float) -> int:
        """The side that the model was trained at, or less for smaller images, in whole patches."""
        settings = self._preprocessing
        cropped = settings.get("do_center_crop", True) and settings.get("crop_size")
        size = cropped or settings.get("size") or 224
        trained = min(filter(None, size.values())) if isinstance(size, dict) else np.min(size)
        patch = np.max(getattr(self._config, "patch_size", 1))
        side = int(min(max(image_side, trained / 2), trained) // patch * patch)
        return max(side, self._smallest_side)

    def load(self, dtype: torch.dtype) -> Encoder:
        config = self._config
        with self._hub() as transformers:
            model, loading = transformers.AutoModel.from_pretrained(
                self._name,
                config=config,
                dtype=dtype,
                use_safetensors=True,
                output_loading_info=True,
                **self._source,
            )
        if missing := sorted(key for key in loading["missing_keys"] if not _UNUSED.search(key)):
            raise UserError(
                f"'{self._name}' lacks {len(missing)} of its weights, such as {missing[0]}, which "
                "would be random. Use a complete checkpoint, written by save_pretrained."
            )
        encoder = Encoder(model, *self._normalisation()).eval()
        if self._tuned:
            encoder.load_state_dict({name: torch.tensor(w) for name, w in self._tuned.items()})
        return encoder

    def _normalisation(self) -> tuple[list[float], list[float], bool]:
        """The mean and std, for pixels in 0..1, that do all that the model's preprocessor does to
        their values, and whether it then turns RGB to BGR.
        """
        given = {key: value for key, value in self._preprocessing.items() if value is not None}
        kind = given.get("image_processor_type") or given.get("feature_extractor_type") or ""
        name = kind.replace("FeatureExtractor", "ImageProcessor").removesuffix("Fast")
        with self._hub() as transformers:  # the Pil classes need no torchvision
            processor = getattr(transformers, f"{name.removesuffix('Pil')}Pil", None)
        asked = {k: given.get(k, getattr(processor, k, usual)) for k, usual in _CONVENTIONS.items()}
        mean, std = np.zeros(1), np.ones(1)
        if asked["do_normalize"]:
            if kind and not processor and not {"image_mean", "image_std"} <= given.keys():
                raise UserError(
                    f"Add image_mean and image_std to the preprocessor_config.json of {self._name}."
                )
            mean, std = np.ravel(asked["image_mean"]), np.ravel(asked["image_std"])
        if asked["include_top"]:  # EfficientNet divides once more
            std = std * np.ravel(asked["image_std"])
        if asked["do_rescale"] and asked["rescale_offset"]:
            mean = mean + 1
        scale = 255 * (asked["rescale_factor"] if asked["do_rescale"] else 1)
        return (mean / scale).tolist(), (std / scale).tolist(), asked["do_flip_channel_order"]

    @cached_property
    def _config(self) -> Any:
        with self._hub() as transformers:
            config = transformers.AutoConfig.from_pretrained(self._name, **self._source)
        if config.model_type in ("clip", "siglip"):
            config = config.vision_config
        if config.model_type not in FAMILIES:
            raise UserError(
                f"'{self._name}' is a {config.model_type} model, which aeroexp cannot take an "
                f"embedding from. Choose one of these families: {', '.join(sorted(FAMILIES))}."
            )
        if config.num_channels != 3:
            raise UserError(f"'{self._name}' does not take RGB images. Choose a model that does.")
        return config

    @property
    def _smallest_side(self) -> int:
        """The last stage of these models must fill one window of their attention."""
        config = self._config
        if config.model_type == "mobilevitv2":
            return int(config.output_stride * config.patch_size)
        if config.model_type not in ("swin", "swinv2"):
            return 0
        window = config.window_size * config.patch_size * 2 ** (len(config.depths) - 1)
        return int(min(window, np.min(config.image_size)))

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
        verbosity = transformers.logging.get_verbosity()
        transformers.logging.set_verbosity_error()  # it warns of weights that `load` checks
        transformers.logging.disable_progress_bar()
        try:
            yield transformers
        except (OSError, ValueError, ImportError, RuntimeError) as error:
            raise UserError(f"Cannot load the backbone '{self._name}': {error}") from error
        finally:
            transformers.logging.set_verbosity(verbosity)
            if had_bars:
                transformers.logging.enable_progress_bar()
