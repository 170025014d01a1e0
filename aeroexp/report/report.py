"""A whole report: its content, and the files of `reports/NAME/`."""

import json
from collections import Counter
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from aeroexp.errors import UserError
from aeroexp.io.files import replacing
from aeroexp.progress import progress
from aeroexp.report import figures, formats, index, latex, page
from aeroexp.report.agreement import Agreement
from aeroexp.report.claims import Finding, examine
from aeroexp.report.data_notes import data_notes
from aeroexp.report.experiment import Experiment, Pair
from aeroexp.report.mlflow_links import MlflowLinks
from aeroexp.report.plots import Plot, plot_of
from aeroexp.report.results import Results
from aeroexp.report.summary import Summary, summarise
from aeroexp.report.table import Table
from aeroexp.report.tables import tabulate
from aeroexp.store.migrations import moved
from aeroexp.store.names import renamed, stable_name, todays_path
from aeroexp.store.store import Store

FORMAT = 2
REPORTS = Path("reports")
RESULTS, PAGE, MACROS = "results.json", "index.html", "macros.tex"


@dataclass
class Report:
    results: Results
    tables: dict[str, Table]
    claims: dict[str, Finding]
    plots: dict[str, Plot]
    summary: Summary
    pictures: dict[str, figures.Picture] = field(default_factory=dict)
    folder: Path | None = None  # once it is written
    run_id: str | None = None  # of the MLflow run that holds it
    mlflow: MlflowLinks | None = None  # once it is published; a bundle's report has no store
    agreement: Agreement | None = None  # with the reference results, once it is published

    @classmethod
    def of(
        cls, results: Results, *, with_figures: bool = True, with_worst_cases: bool = True
    ) -> "Report":
        experiment = results.experiment
        wanted = figures.outputs(results) if with_worst_cases else experiment.figures
        wanted = wanted if with_figures else {}
        plots = {
            name: plot_of(each, results) for name, each in experiment.figures.items() if each.plot
        }
        tables = {name: tabulate(output, results) for name, output in experiment.tables.items()}
        claims = {name: examine(claim, results) for name, claim in experiment.claims.items()}
        return cls(
            results,
            tables,
            claims,
            plots,
            summarise(results, tables[str(experiment.main_table)], claims),
            {
                n: figures.draw(wanted[n], results, plots.get(n))
                for n in progress(wanted, "figures")
            },
        )

    @property
    def frames(self) -> dict[str, pd.DataFrame]:
        """The numbers of each table and each plot. A table wins if both have the same name."""
        both: dict[str, Plot | Table] = {**self.plots, **self.tables}
        return {name: each.to_frame() for name, each in both.items()}

    def _repr_html_(self) -> str:
        return "".join(table._repr_html_() for table in self.tables.values())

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
            "summary": asdict(self.summary),
            "tables": {
                name: asdict(table) | {"header": table.header}
                for name, table in self.tables.items()
            },
            "plots": {name: asdict(plot) for name, plot in self.plots.items()},
            "claims": {name: asdict(finding) for name, finding in self.claims.items()},
        }

    def table_files(self) -> dict[str, str]:
        files: dict[str, str] = {}
        for name, table in self.tables.items():
            files |= formats.files_of(name, table)
        for name, plot in self.plots.items():
            pairs = self.results.experiment.pairs_of(self.results.experiment.figures[name])
            context = plot.notes, data_notes(self.results, pairs)
            files[f"figures/{name}.csv"] = formats.csv_with_context(plot.to_frame(), *context)
        return files | {MACROS: latex.macros(self.results.experiment.name, self._macros())}

    def _macros(self) -> dict[str, str]:
        groups = [(name, plot.macros) for name, plot in self.plots.items()]
        for name, table in self.tables.items():
            groups += [(name, cell.macros) for row in table.rows for cell in row]
        values = {f"{name}/{key}": text for name, texts in groups for key, text in texts.items()}
        for name, finding in self.claims.items():
            values |= {f"claim/{name}{key}": text for key, text in finding.macros.items()}
        return values

    def downloads(self) -> dict[str, bytes]:
        """The files that the page also holds, so that it can be sent alone."""
        files = {name: text.encode() for name, text in self.table_files().items()}
        for name, picture in self.pictures.items():
            if picture.png:
                files |= {f"figures/{name}.png": picture.png, f"figures/{name}.pdf": picture.pdf}
        return files

    def files(self) -> dict[str, bytes]:
        content = json.dumps(self.content(), indent=1, ensure_ascii=False, allow_nan=False)
        return self.downloads() | {RESULTS: content.encode(), PAGE: self.page().encode()}

    def publish(self, store: Store) -> dict[str, bytes]:
        """Write it to `reports/NAME/`, with links to the store's runs, and list it in the index."""
        self.mlflow = MlflowLinks.of(store, [run.record for run in self.results.by_id.values()])
        self.agreement = Agreement.of(self.results, self.tables, self.claims)
        files = self.write(REPORTS / self.results.experiment.name)
        index.write(REPORTS / PAGE, REPORTS.glob(f"*/{RESULTS}"))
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
        return page.render(self)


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
