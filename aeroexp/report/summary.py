"""The sentences that open a report, each derived from its results."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from aeroexp.report import spans
from aeroexp.report.cells import DEVELOPED, Cell
from aeroexp.report.claims import Finding, has_enough_units
from aeroexp.report.columns import places
from aeroexp.report.data_notes import data_name
from aeroexp.report.expression import Term
from aeroexp.report.labels import counted, listed
from aeroexp.report.metric_tables import quantities_of
from aeroexp.report.quantities import Quantity
from aeroexp.report.results import Results
from aeroexp.report.table import Table
from aeroexp.tasks.vocabulary import in_a_sentence

_CLAIMS_SHOWN = 3  # where the experiment marks none as main
_MOST_NAMED = 2  # methods in a tie
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")
_VERDICTS = {  # of one claim, and of several
    "holds": ("holds", "hold"),
    "fails": ("fails", "fail"),
    "inconclusive": ("is inconclusive", "are inconclusive"),
    "not comparable": ("cannot be compared here", "cannot be compared here"),
}


@dataclass
class Summary:
    measured: list[str]  # a sentence on each dataset of the main table
    standings: list[str]  # where the proposed method, or else the best, stands on each
    verdicts: str
    main_claims: list[str]
    caveats: list[str]


def summarise(results: Results, table: Table, claims: Mapping[str, Finding]) -> Summary:
    """`table` is the main one."""
    output = results.experiment.main
    datasets = [name for name in results.experiment.datasets_of(output) if results.runs_on(name)]
    standings = list(_standings(results, table))
    caveats = [DEVELOPED] * any("†" in sentence for sentence in standings)
    if generated := [name for name in datasets if results.is_synthetic(name)]:
        labels = listed([results.dataset_label(name) for name in generated])
        which = "The data" if generated == datasets else f"The data of {labels}"
        caveats.insert(0, f"{which} is generated, so its results are only an illustration.")
    return Summary(
        [sentence for name in datasets if (sentence := _measured(results, name))],
        standings,
        _verdicts(claims),
        _main_claims(results, claims),
        caveats,
    )


def _measured(results: Results, dataset: str) -> str | None:
    experiment = results.experiment
    methods = experiment.methods_of(experiment.main)
    if not (rows := [runs for method in methods if (runs := results.runs.get((method, dataset)))]):
        return None
    run, label, name = rows[0][0], results.dataset_label(dataset), data_name(results, dataset)
    fewest, most = min(map(len, rows)), max(map(len, rows))
    tested = counted(len(run.units(validation=False)), run.vocabulary.unit)
    seeds = f"{fewest} to " * (fewest < most) + counted(most, "seed")
    folds = f" and {len(run.parts)} folds" * (len(run.parts) > 1)
    alone = len(experiment.datasets_of(experiment.main)) == 1
    data = name if alone or label.lower() in name.lower() else f"{label}: {name}"
    text = f"{data}. {counted(len(rows), 'method')}, tested on {tested}, with {seeds}{folds}."
    return " ".join(filter(None, [text, experiment.datasets[dataset].note]))


def _verdicts(claims: Mapping[str, Finding]) -> str:
    counts = Counter[str](finding.verdict for finding in claims.values())
    parts = [
        f"{count} {verbs[count > 1]}"
        for verdict, verbs in _VERDICTS.items()
        if (count := counts[verdict])
    ]
    return f"Of {counted(len(claims), 'claim')}, {listed(parts)}." if claims else ""


def _main_claims(results: Results, claims: Mapping[str, Finding]) -> list[str]:
    """Chosen by the experiment file or by their order, and never by what their verdict is."""
    judged = [name for name, finding in claims.items() if finding.verdict != "not comparable"]
    main = [name for name in judged if results.experiment.claims[name].main]
    return main or judged[:_CLAIMS_SHOWN]


def _standings(results: Results, table: Table) -> Iterator[str]:
    """For each dataset, by the task's headline metric or else the first that ranks."""
    columns: dict[str, list[tuple[Quantity, dict[Term, Cell]]]] = {}
    for column in zip(*table.rows, strict=True):
        if cells := {cell.term: cell for cell in column if cell.term and cell.mean is not None}:
            term = next(iter(cells))
            quantity = quantities_of(results.experiment.main, results)[term.dataset, term.metric]
            if quantity.metric.ranked:
                columns.setdefault(term.dataset, []).append((quantity, cells))
    for ranking in columns.values():
        headline = next(iter(ranking[0][0].run.task.metrics))
        yield _standing(results, *min(ranking, key=lambda column: column[0].name != headline))


def _standing(results: Results, quantity: Quantity, cells: Mapping[Term, Cell]) -> str:
    def value(term: Term) -> str:
        return quantity.numbers(cells[term].mean or 0) + "†" * cells[term].developed

    def label(term: Term) -> str:
        return results.method_label(term.method)

    means = [cell.mean or 0 for cell in cells.values()]
    ranks = places(means, quantity.metric.higher_is_better, quantity.numbers)
    place = dict(zip(cells, ranks, strict=True))
    ranked = sorted(cells, key=place.__getitem__)
    proposed = next((t for t in ranked if t.method == results.experiment.proposed), None)
    own = proposed or ranked[0]
    start, what = f"{results.dataset_label(own.dataset)}: {label(own)}", _what(quantity, own)
    if not (others := [term for term in ranked if term != own]):
        return f"{start} has {value(own)} in {what}."
    rank = _ORDINALS[place[own]] if place[own] < len(_ORDINALS) else f"number {place[own] + 1}"
    rank = "last" if 0 < place[own] == place[ranked[-1]] else rank
    text = f"{start} is {rank} of {len(cells)} in {what}, with {value(own)}"
    if tied := [label(term) for term in others if place[term] == place[own]]:
        text += f", tied with {listed(tied) if len(tied) <= _MOST_NAMED else f'{len(tied)} others'}"
    if place[rival := others[0]] == place[own]:
        return f"{text}."
    leads = place[own] == 0
    leaders = [label(term) for term in others if place[term] == place[rival]]
    who = leaders[0] if len(leaders) == 1 else f"{len(leaders)} methods"
    text += f". {'Next' if leads else 'The best'} {'is' if len(leaders) == 1 else 'are'} {who}, "
    text += f"with {value(rival)}"
    if proposed:
        clear = _gap_is_clear(results, quantity, own, others, leads=leads)
        text += ", and the gap is clear" if clear else ", but these runs cannot confirm the gap"
    return f"{text}."


def _what(quantity: Quantity, term: Term) -> str:
    what = in_a_sentence(quantity.heading[-1])
    if only := quantity.only_condition(term.condition):
        return f"{what} ({in_a_sentence(quantity.condition_heading(only)[-1])})"
    if (count := len(quantity.unnamed_conditions)) > 1:
        return f"{what} over {count} conditions"
    return what


def _gap_is_clear(
    results: Results, quantity: Quantity, own: Term, others: list[Term], *, leads: bool
) -> bool:
    """By the rules for a claim that it is better than all the others."""
    terms = [own, *others]
    all_runs = (results.runs[term.method, term.dataset] for term in terms)
    if results.rests_on_one_seed(terms) or any(
        len(results.timed_alike(own.metric, runs)) < len(runs) for runs in all_runs
    ):
        return False

    def lead(values: Mapping[Term, spans.Span]) -> spans.Span:
        first, *rest = (
            values[term] if quantity.metric.higher_is_better else -values[term] for term in terms
        )
        return first - spans.largest(*rest)

    found = results.measure(lead, terms)
    return has_enough_units(found) and (found.low > 0 if leads else found.high < 0)
