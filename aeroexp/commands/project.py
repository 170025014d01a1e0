"""`aeroexp list` and `aeroexp init`."""

import re
import shutil
from importlib import resources
from pathlib import Path

from aeroexp.commands.show import aligned
from aeroexp.errors import UserError

_TEMPLATE = Path(__file__).parent.parent / "template"
GROUPS = (
    "dataset",
    "method",
    "augmentation",
    "hardware_profile",
    "hydra/launcher",
    "hydra/sweeper",
)


def listing() -> str:
    """Each file's name and opening comment: aeroexp's own, then the working folder's."""
    own = Path(str(resources.files("aeroexp.experiments")))
    blocks = [_block("aeroexp reproduce NAME", [own, Path("experiments")])]
    own = Path(str(resources.files("aeroexp.conf")))
    for group in GROUPS:
        blocks.append(_block(f"{group}=NAME", [own / group, Path("conf", group)]))
    return "\n\n".join(blocks)


def _block(heading: str, folders: list[Path]) -> str:
    paths = {path.stem: path for folder in folders for path in sorted(folder.glob("*.yaml"))}
    rows = []
    for name, path in paths.items():
        text = path.read_text("utf-8-sig")
        summary = re.match(r"# *(.*)", text) or re.search(
            r"^title: *['\"]?(.*?)['\"]?$", text, re.M
        )
        rows.append((_task(path), name, summary[1] if summary else ""))
    shown = any(task for task, _, _ in rows)
    lines = [(f"  {name}", *[task] * shown, summary) for task, name, summary in sorted(rows)]
    return f"{heading}\n{aligned(lines, left=3)}"


def _task(path: Path) -> str:
    """From the file's `_target_`, or from that of the choice that it starts from."""
    text = path.read_text("utf-8-sig")
    if target := re.search(r"^_target_: *aeroexp\.tasks\.(\w+)\.\w+\.", text, re.M):
        return target[1]
    base = re.search(r"^defaults:\s*[\[-] *(\w+)", text, re.M)
    parent = path.with_stem(base[1]) if base else path
    return _task(parent) if parent != path and parent.exists() else ""


def init(folder: Path) -> str:
    files = [p for p in _TEMPLATE.rglob("*") if p.is_file() and "__pycache__" not in p.parts]
    copies = {folder / path.relative_to(_TEMPLATE): path for path in sorted(files)}
    if taken := [str(path) for path in copies if path.exists()]:
        raise UserError(f"{taken[0]} exists already, so nothing was written. Name a new folder.")
    for copy, original in copies.items():
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(original, copy)
    there = "" if folder == Path() else f"in {folder}, "
    written = [f"wrote {path}" for path in copies]
    return "\n".join([*written, f"Next, {there}run: aeroexp reproduce my_experiment"])
