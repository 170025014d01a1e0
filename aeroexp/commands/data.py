"""`aeroexp data fetch` and `aeroexp data check`."""

import logging
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlparse

from aeroexp import resources
from aeroexp.config.components import open_dataset
from aeroexp.config.compose import Recipe, compose
from aeroexp.config.hydra_adapter import Catalogue
from aeroexp.errors import UserError
from aeroexp.io.downloads import checksum, download, unpack
from aeroexp.io.files import digest, replacing
from aeroexp.provenance import project
from aeroexp.runner.plan import profile_of
from aeroexp.tasks.base import companion

log = logging.getLogger("aeroexp")


def _recipe(overrides: Sequence[str]) -> Recipe:
    catalogue = Catalogue()
    project.import_from(Path.cwd())
    return compose(catalogue, catalogue.parse(overrides))


def fetch(name: str, overrides: Sequence[str] = (), archives: Sequence[Path] | None = None) -> str:
    recipe = _recipe([f"dataset={name}", *overrides])
    about, root = recipe.about, recipe.config["dataset"].get("root")
    if root is None:
        return f"{name} is generated, so there is nothing to fetch."
    root, sources = Path(root), about.get("downloads") or []
    for heading in ("title", "credit", "terms"):
        if about.get(heading):
            log.info("%s: %s", heading.capitalize(), about[heading])
    if root.exists() and any(root.iterdir()):
        return f"{root} is there already, and was left as it is."
    if not archives and not sources:
        raise UserError(
            f"{name} has no download address. Get it from its authors, then unpack it into {root} "
            "or pass it with --archive."
        )
    published = {Path(urlparse(source["url"]).path).name: source.get("md5") for source in sources}
    for archive in archives or []:
        if not archive.is_file():
            raise UserError(f"The archive {archive} does not exist.")
        if (md5 := published.get(archive.name)) and checksum(archive) != md5:
            raise UserError(f"{archive} does not have its published MD5, {md5}.")
    downloaded = [_download(source, root.parent) for source in ([] if archives else sources)]
    unpack(archives or downloaded, root)
    for archive in downloaded:
        archive.unlink()
    return f"{name} is in {root}."


def _download(source: dict[str, str], folder: Path) -> Path:
    url = source["url"]
    name = f"{digest(url)[:6]}-{Path(urlparse(url).path).name}"
    return download(url, folder / ".downloads" / name, source.get("md5"))


def check(overrides: Sequence[str]) -> tuple[bool, list[str]]:
    """Whether every file reads, and what there is to say about the dataset."""
    from aeroexp.tasks.drawing import contact_sheet, house_style, rendered

    recipe = _recipe(overrides)
    dataset = open_dataset(recipe)
    with resources.using(profile_of(recipe.config).resolve(uses_torch=False)):
        if problems := dataset.problems():
            return False, [f"{len(problems)} bad file(s):", *(f"  {line}" for line in problems)]
        found = companion(dataset.task, "usage").inspect(dataset)
    sheet = Path("reports", "data", f"{recipe.names['dataset']}.png")
    with house_style(), replacing(sheet) as partial:
        partial.write_bytes(rendered(contact_sheet(found.samples), "png"))
    return True, [
        f"{recipe.about['title']}: {dataset.describe()}",
        found.counts.to_string(index=False),
        *(f"Warning: {warning}" for warning in found.warnings),
        f"Every file reads. Contact sheet: {sheet}",
    ]
