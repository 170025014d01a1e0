"""timm's and torchvision's models: their heads, and the input that their weights expect."""

import functools
import sys
from typing import Any

import torch
from torch import nn

from aeroexp.tasks.classification.networks.pixels import sent

Normalisation = dict[str, list[float]]  # `mean` and `std`, for pixels in 0..1
_IMAGENET = {"mean": [0.485, 0.456, 0.406], "std": [0.229, 0.224, 0.225]}


def library_of(thing: Any) -> str | None:
    """Of a module, or of a function that makes one."""
    thing = thing.func if isinstance(thing, functools.partial) else thing
    top = getattr(thing, "__module__", "").partition(".")[0]
    return top if top in ("timm", "torchvision") else None


def with_classes(source: Any, classes: int) -> nn.Module:
    """The library's model, with a new head if it has another number of classes."""
    if not isinstance(source, nn.Module):
        # torchvision refuses `num_classes` beside weights.
        source = source(num_classes=classes) if library_of(source) == "timm" else source()
    if library_of(source) == "timm":
        if source.num_classes != classes:
            source.reset_classifier(classes)
        _open_weights(source.pretrained_cfg)
        return source
    for extra in ("aux1", "aux2", "AuxLogits"):  # with these, training returns a tuple
        if getattr(source, extra, None) is not None:
            source.aux_logits = False
            setattr(source, extra, None)
    name, head = [
        each for each in source.named_modules() if isinstance(each[1], nn.Linear | nn.Conv2d)
    ][-1]
    if len(head.weight) != classes:
        new = (
            functools.partial(nn.Conv2d, kernel_size=1)
            if isinstance(head, nn.Conv2d)
            else nn.Linear
        )
        source.set_submodule(name, new(head.weight.shape[1], classes))
    return source


def normalisation_of(source: Any, network: Any) -> Normalisation | None:
    if library_of(source) == "timm":
        return {key: list(network.pretrained_cfg[key]) for key in _IMAGENET}
    if library_of(source) != "torchvision":
        return None
    if not (weights := getattr(source, "keywords", {}).get("weights")):
        return _IMAGENET  # a finished model no longer says which weights it has
    models = sys.modules["torchvision.models"]
    if isinstance(weights, str):
        known = models.get_model_weights(source.keywords.get("name") or source.func)
        weights = known[weights.rpartition(".")[2]]
    transforms = weights.transforms()
    return {"mean": list(transforms.mean), "std": list(transforms.std)}


def side_of(network: Any) -> int:
    return network.pretrained_cfg["input_size"][-1] if library_of(network) == "timm" else 224


def normalised(images: torch.Tensor, normalisation: Normalisation) -> torch.Tensor:
    mean, std = (
        sent(normalisation[key], images.device).reshape(-1, 1, 1) for key in ("mean", "std")
    )
    return (images - mean) / std


def _open_weights(config: dict[str, Any]) -> None:
    """safetensors reads them where Python cannot see it. Opened here, they become a run's input."""
    if config.get("hf_hub_id"):
        from huggingface_hub import try_to_load_from_cache

        name = config.get("hf_hub_filename") or "model.safetensors"
        if isinstance(path := try_to_load_from_cache(config["hf_hub_id"], name), str):
            open(path, "rb").close()  # noqa: PTH123
