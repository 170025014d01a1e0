"""A whole report: its content, and the files of `reports/NAME/`."""

import base64
import json
from collections import Counter
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import jinja2

from aeroexp.errors import UserError
from aeroexp.io.files import replacing
from aeroexp.progress import progress
from aeroexp.report import figures, formats
from aeroexp.report.claims import Finding, examine
from aeroexp.report.experiment import Experiment, Pair
from aeroexp.report.results import Results
from aeroexp.report.tables import Table, tabulate
from aeroexp.store.migrations import moved
from aeroexp.store.names import renamed, stable_name, todays_path

FORMAT = 2
RESULTS, PAGE = "results.json", "index.html"


@dataclass
class Report:
    results: Results
    tables: dict[str, Table]
    claims: dict[str, Finding]
    pictures: dict[str, figures.Picture] = field(default_factory=dict)
    folder: Path | None = None  # once it is written
    run_id: str | None = None  # of the MLflow run that holds it

    @classmethod
    def of(cls, results: Results, *, with_figures: bool = True) -> "Report":
        experiment = results.experiment
        wanted = figures.outputs(results) if with_figures else {}
        return cls(
            results,
            {name: tabulate(output, results) for name, output in experiment.tables.items()},
            {name: examine(claim, results) for name, claim in experiment.claims.items()},
            {name: figures.draw(wanted[name], results) for name in progress(wanted, "figures")},
        )

    def content(self) -> dict[str, Any]:
        """What `results.json` holds."""
        experiment = self.results.experiment.model_dump(exclude_defaults=True)
        return {
            "format": FORMAT,
            "experiment": renamed(experiment, stable_name),
            "runs": [
                {"method": method, "dataset": dataset, "seed": run.seed}
                | {"run_id": run.record.run_id, "metrics": run.metrics}
                for (method, dataset), runs in self.results.stored_runs.items()
                for run in runs
            ],
            "tables": {name: asdict(table) for name, table in self.tables.items()},
            "claims": {name: asdict(finding) for name, finding in self.claims.items()},
        }

    def table_files(self) -> dict[str, str]:
        files: dict[str, str] = {}
        for name, table in self.tables.items():
            files |= formats.files_of(name, table)
        return files

    def files(self) -> dict[str, bytes]:
        texts = {
            **self.table_files(),
            RESULTS: json.dumps(self.content(), indent=1, ensure_ascii=False, allow_nan=False),
            PAGE: self.page(),
        }
        files = {name: text.encode() for name, text in texts.items()}
        for name, picture in self.pictures.items():
            if picture.png:
                files |= {f"figures/{name}.png": picture.png, f"figures/{name}.pdf": picture.pdf}
        return files

    def write(self, folder: Path) -> dict[str, bytes]:
        """Replace the folder's report. Files that aeroexp did not put there are left alone."""
        files = self.files()
        listing = folder / ".written"
        earlier = listing.read_text("utf-8").splitlines() if listing.exists() else []
        for name, content in {**files, listing.name: "\n".join(files).encode()}.items():
            with replacing(folder / name) as partial:
                partial.write_bytes(content)
        for path in [*folder.glob("tables/*"), *folder.glob("figures/*")]:
            name = path.relative_to(folder).as_posix()
            if name in earlier and name not in files:
                path.unlink()
        self.folder = folder
        return files

    def verdicts(self) -> Counter[str]:
        return Counter(finding.verdict for finding in self.claims.values())

    def page(self) -> str:
        environment = jinja2.Environment(
            loader=jinja2.PackageLoader("aeroexp.report", ""),
            autoescape=True,
            trim_blocks=True,
            lstrip_blocks=True,
            undefined=jinja2.StrictUndefined,
        )
        environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
        return environment.get_template("page.html").render(
            report=self,
            experiment=self.results.experiment,
            data=self.results.data_notes(self.results.experiment.pairs()),
            runs={run_id: run.record.summary for run_id, run in self.results.by_id.items()},
        )


def parse(content: bytes) -> tuple[Experiment, dict[Pair, list[str]]]:
    """The experiment and the run ids in a `results.json`."""
    stored = json.loads(content)
    if stored["format"] > FORMAT:
        raise UserError("This report was written by a newer aeroexp. Upgrade to read it.")
    experiment = renamed(stored["experiment"], moved if stored["format"] == 1 else todays_path)
    ids: dict[Pair, list[str]] = {}
    for run in stored["runs"]:
        ids.setdefault((run["method"], run["dataset"]), []).append(run["run_id"])
    return Experiment.model_validate(experiment), ids
