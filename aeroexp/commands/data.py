"""`aeroexp data check`."""

from collections.abc import Sequence
from pathlib import Path

from aeroexp.config.components import open_dataset
from aeroexp.config.compose import compose
from aeroexp.config.hydra_adapter import Catalogue
from aeroexp.io.files import replacing
from aeroexp.provenance import project
from aeroexp.runner.hardware import limited
from aeroexp.runner.plan import profile_of
from aeroexp.tasks.base import companion


def check(overrides: Sequence[str]) -> tuple[bool, list[str]]:
    """Whether every file reads, and what there is to say about the dataset."""
    from aeroexp.tasks.drawing import contact_sheet, house_style, rendered

    catalogue = Catalogue()
    project.import_from(Path.cwd())
    recipe = compose(catalogue, catalogue.parse(overrides))
    dataset = open_dataset(recipe)
    with limited(profile_of(recipe.config).resolve(uses_torch=False)):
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
