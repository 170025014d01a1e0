"""Starting a network from weights that were trained before."""

import pickle
from pathlib import Path

import torch
from torch import nn

from aeroexp.errors import UserError


def load_into(network: nn.Module, path: Path) -> None:
    """From a state dict or a Lightning checkpoint. Only the last layer may differ."""
    try:
        content = torch.load(path, map_location="cpu", weights_only=True)
    except (OSError, RuntimeError, pickle.UnpicklingError) as error:
        raise UserError(
            f"method.init_from: {path} is not a file of plain weights. Give a run's id, or save "
            "`module.state_dict()` with torch.save."
        ) from error
    theirs, ours = content.get("state_dict", content), network.state_dict()
    fitting = {k: t for k, t in theirs.items() if k in ours and t.shape == ours[k].shape}
    head = [name for name, _ in network.named_parameters()][-1].rpartition(".")[0]
    if lacking := [k for k in ours if k not in fitting and k.rpartition(".")[0] != head]:
        raise UserError(
            f"method.init_from: {path} is another network's. It has nothing that fits "
            f"{len(lacking)} of {len(ours)} weights, such as {lacking[0]}."
        )
    network.load_state_dict(fitting, strict=False)
