"""Refusing an experiment, before it runs, that would compare methods on different tests."""

import itertools
from collections.abc import Iterator, Mapping, Sequence

from aeroexp import resources
from aeroexp.config.build import build
from aeroexp.config.components import open_dataset
from aeroexp.errors import UserError
from aeroexp.provenance.identity import test_set_digest
from aeroexp.report.experiment import Experiment, Pair
from aeroexp.report.expression import Expression, Term
from aeroexp.runner.plan import Job
from aeroexp.tasks.base import CLEAN
from aeroexp.tasks.metrics import SHARED_METRICS


def require_like_for_like(experiment: Experiment, jobs: Mapping[Pair, Sequence[Job]]) -> None:
    for where, terms in _comparisons(experiment):
        present = [term for term in terms if (term.method, term.dataset) in jobs]
        for first, other in itertools.combinations(present, 2):
            if first.dataset != other.dataset or first.method == other.method:
                continue
            both = [jobs[term.method, term.dataset] for term in (first, other)]
            named = {(term.condition or "").partition("/")[0] for term in (first, other)}
            if any(_tests_differ(*same_seed) for same_seed in zip(*both, strict=False)):
                how, way_out = "on different items", "Move their dataset settings"
            elif first.metric not in SHARED_METRICS and _means_differ(
                named, both[0][0], both[1][0]
            ):
                how, way_out = "under different conditions", "Name one, or move the augmentation"
            else:
                continue
            raise UserError(
                f"{where} would compare '{first.method}' with '{other.method}' on "
                f"{first.dataset}, but they are tested {how}. {way_out} into entries under "
                "`datasets`, so that each test has a column of its own."
            )


def _comparisons(experiment: Experiment) -> Iterator[tuple[str, list[Term]]]:
    """The terms of each claim, of each column of a table, and at each x of a plot."""
    for name, claim in experiment.claims.items():
        yield f"The claim {name}", Expression(claim.measure).terms
    for name, table in experiment.tables.items():
        conditions: list[str | None] = [*(table.conditions or [CLEAN] * bool(table.draw))] or [None]
        for metric, condition in itertools.product(table.metrics or [""], conditions):
            terms = [Term(metric, *pair, condition) for pair in experiment.pairs_of(table)]
            yield f"The table {name}", terms
    for name, figure in experiment.figures.items():
        for x, y in itertools.product(figure.xs, figure.ys):
            condition = CLEAN if figure.conditions or x in ("strength", "condition") else None
            at_each_x: dict[str, list[Term]] = {}
            for pair in experiment.pairs_of(figure):
                at = repr(experiment.overrides_of(pair).get(x)) if "." in x else ""
                at_each_x.setdefault(at, []).append(Term(y, *pair, condition))
            yield from ((f"The figure {name}", terms) for terms in at_each_x.values())


def _tests_differ(*jobs: Job) -> bool:
    def test_set(job: Job) -> str:
        dataset, identity = open_dataset(job.recipe), job.identity
        keys = dataset.task.test_settings
        with resources.using(job.resources):
            return test_set_digest(keys, identity.settings, identity.data, dataset.splits())

    first, other = ({**job.config["dataset"], "protocols": None} for job in jobs)
    return first != other and len(set(map(test_set, jobs))) > 1


def _means_differ(named: set[str], *jobs: Job) -> bool:
    """Unless a condition is `named`, and not only an attribute, a score is a mean over them."""

    def averaged_over(config: dict) -> frozenset[str]:
        return frozenset(getattr(build(config, "augmentation"), "conditions", ())) - {CLEAN}

    first, other = (job.config["augmentation"] for job in jobs)
    if first == other:
        return False
    ours, theirs = averaged_over(first), averaged_over(other)
    return ours != theirs and not named & {CLEAN, *ours, *theirs}
