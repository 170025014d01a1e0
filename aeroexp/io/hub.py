"""Naming the exact weights behind a Hugging Face model name."""

import importlib.util
from pathlib import Path

from aeroexp.errors import UserError

MISSING_EXTRA = "Hub models need the pretrained extra: run pip install transformers"


def revision(model: str) -> str | None:
    """The commit of the cached copy, else of the hub's. None for a local folder."""
    if Path(model).is_dir():
        return None
    if not importlib.util.find_spec("transformers"):
        raise UserError(MISSING_EXTRA)
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        config = try_to_load_from_cache(model, "config.json")
        if not isinstance(config, str):
            config = hf_hub_download(model, "config.json")
    except (OSError, ValueError) as error:
        raise UserError(f"'{model}' is neither a folder nor a hub model in reach.") from error
    return Path(config).parent.name
