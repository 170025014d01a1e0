"""`aeroexp ui`."""

from contextlib import suppress
from typing import Any

from aeroexp.errors import UserError
from aeroexp.runner.handover import open_store
from aeroexp.store import server
from aeroexp.store.inventory import Listed, all_runs
from aeroexp.store.store import Store
from aeroexp.store.tags import SWEEP

_NAME, _MOST_METRICS = "attributes.`Run Name`", 4  # columns


def ui(port: int | None) -> None:
    store = open_store()
    if store.uri.startswith("http"):
        print(f"The store is a server, which has the UI: {store.address}")
        return
    if store.database and not store.database.path.exists():
        raise UserError(
            f"There is no store at {store.database.path}. Go to the folder in which you ran "
            "aeroexp, or set MLFLOW_TRACKING_URI. In a new project, start with `aeroexp run`."
        )
    with server.listen(port) as listener:
        page = _first_page(store)

        def ready(address: str) -> None:
            print(f"MLflow UI: {address}{page}  (Ctrl-C stops it)", flush=True)

        server.serve(store, listener, lambda: _views(store), ready)


def _first_page(store: Store) -> str:
    """The runs, where one experiment has them all, and else the list of experiments."""
    _ = store.client  # a store that MLflow cannot open is reported now, and not in the browser
    ids = [store.experiment_of(runs[-1].run_id) for runs in _by_experiment(store)]
    page = f"#/experiments/{ids[0]}/runs" if len(ids) == 1 else "#/experiments"
    return f"{page}?workflowType=machine_learning"


def _views(store: Store) -> dict[str, Any]:
    return {store.experiment_of(runs[-1].run_id): _view(runs) for runs in _by_experiment(store)}


def _by_experiment(store: Store) -> list[list[Listed]]:
    groups: dict[str, list[Listed]] = {}
    for run in all_runs(store):
        if not run.deleted:
            groups.setdefault(run.experiment, []).append(run)
    return list(groups.values())


def _view(runs: list[Listed]) -> dict[str, Any]:
    """Grouped by sweep, with the latest runs' headline metrics. MLflow's own view shows none."""
    metrics: dict[str, None] = {}
    for run in [run for run in runs if run.is_result][:-51:-1]:
        with suppress(UserError):
            headline = next(iter(scores := run.record.summary.metrics))
            metrics |= {name: None for name in (headline, f"val/{headline}") if name in scores}
    columns = [f"metrics.`{name}`" for name in list(metrics)[:_MOST_METRICS]]
    view: dict[str, Any] = {
        "selectedColumns": columns,
        "columnWidths": {_NAME: 360} | dict.fromkeys(columns, 160),
        "columnOrder": [_NAME, *columns],
        "useGroupedValuesInCharts": False,
    }
    if any(SWEEP in run.tags for run in runs):
        keys = [{"mode": "tag", "groupByData": SWEEP}]
        view["groupBy"] = {"aggregateFunction": "average", "groupByKeys": keys}
        view["groupsExpanded"] = {f"tag.{SWEEP}": True}  # the runs of no sweep
    return view
