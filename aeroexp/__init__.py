"""Config-driven, reproducible vision experiments."""

import importlib
import sys
from typing import TYPE_CHECKING, Any

from aeroexp.errors import UserError
from aeroexp.store.migrations import OldImports

if TYPE_CHECKING:
    from aeroexp.commands.reproduce import reproduce
    from aeroexp.commands.results import results
    from aeroexp.commands.run import run, sweep
    from aeroexp.commands.use import load

__all__ = ["UserError", "load", "reproduce", "results", "run", "sweep"]
_COMMANDS = {"load": "use", "reproduce": "reproduce", "run": "run", "sweep": "run"}
_COMMANDS["results"] = "results"
_COMMANDS["_load_pyfunc"] = "served"  # exported models name this package as their loader
sys.meta_path.insert(0, OldImports)


def __getattr__(name: str) -> Any:
    """Import on first use, which keeps `aeroexp --help` instant."""
    if name not in _COMMANDS:
        raise AttributeError(f"module 'aeroexp' has no attribute '{name}'")
    return getattr(importlib.import_module(f"aeroexp.commands.{_COMMANDS[name]}"), name)
