"""`--cfg` and `--info`: what a command's config comes to, and where it comes from."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from aeroexp.commands.session import catalogue_and_overrides, is_swept
from aeroexp.commands.show import aligned
from aeroexp.config.compose import resolved_with_hydra, unresolved
from aeroexp.errors import UserError, suggest
from aeroexp.provenance import project


def config_text(words: Sequence[str], part: str, *, resolve: bool, package: str | None) -> str:
    """`part` is `job`, `hydra` or `all`."""
    catalogue, overrides = catalogue_and_overrides(words)
    if swept := [key for key, value in overrides.items() if is_swept(value)]:
        raise UserError(
            f"{swept[0]} has several values. Give one, or list the jobs with --dry-run."
        )
    project.import_from(Path.cwd())
    config = unresolved(catalogue, overrides)
    config["dataset"].pop("about", None)
    config = resolved_with_hydra(catalogue, config) if resolve else config
    shown: Any = {
        k: v for k, v in config.items() if part in ("all", "hydra" if k == "hydra" else "job")
    }
    for key in package.split(".") if package and package != "_global_" else []:
        if not isinstance(shown, dict) or key not in shown:
            known = suggest(key, shown) if isinstance(shown, dict) else ""
            raise UserError(f"The config has no '{package}'. {known}")
        shown = shown[key]
    text = yaml.safe_dump(shown, sort_keys=False, allow_unicode=True).removesuffix("...\n").rstrip()
    return f"# @package {package}\n{text}" if package else text


def info(words: Sequence[str], topic: str) -> str:
    catalogue, overrides = catalogue_and_overrides(words)
    groups = {k: v for k, v in overrides.items() if catalogue.is_group(k) and not is_swept(v)}
    defaults = catalogue.compose(groups).defaults
    parents = {file: parent for file, _, parent in defaults}

    def tree(parent: str, depth: int) -> list[str]:
        children = [file for file in parents if parents[file] == parent]
        return [line for file in children for line in ["  " * depth + file, *tree(file, depth + 1)]]

    plugins = [
        (f"hydra/{k}", ", ".join(catalogue.choices(f"hydra/{k}"))) for k in ("launcher", "sweeper")
    ]
    single = [word for word in words if not is_swept(overrides.get(word.partition("=")[0]))]
    sections = {
        "plugins": ("Launchers and sweepers", aligned(plugins, left=2)),
        "searchpath": ("Config search path", "\n".join(catalogue.search_path)),
        "defaults-tree": ("Defaults Tree", "\n".join(tree("<root>", 0))),
        "defaults": (
            "Defaults List",
            aligned([("Config path", "Package", "Parent"), *defaults], 3),
        ),
        "config": ("Config", config_text(single, "job", resolve=False, package=None)),
    }
    shown = sections.values() if topic == "all" else [sections[topic]]
    return "\n\n".join(f"{title}\n{'*' * len(title)}\n{text}" for title, text in shown)
