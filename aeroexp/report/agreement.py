"""Whether a user's results agree with the reference results."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Self

from aeroexp.report.claims import Finding
from aeroexp.report.expression import Expression, Term
from aeroexp.report.labels import listed
from aeroexp.report.reference import (
    DIGITS,
    PRESET,
    Reference,
    Score,
    data_of,
    is_cost,
    scores_in,
)
from aeroexp.report.results import Results
from aeroexp.report.table import Table

_MOST_HIGHLIGHTS = 30


@dataclass(frozen=True)
class Comparison:
    what: str
    yours: str
    reference: str
    agrees: bool

    @property
    def outcome(self) -> str:
        if self.yours in (self.reference, self.reference.partition(" [")[0]):
            return "the same"
        return "within its interval" if self.agrees else "DIFFERS"


@dataclass(frozen=True)
class Agreement:
    """A score agrees if it lies within the reference's interval, or prints the same."""

    sentences: list[str]
    comparisons: list[Comparison]  # those that differ come first
    highlights: list[Comparison]  # those that differ, then the main table's first metric

    @classmethod
    def of(
        cls, results: Results, tables: Mapping[str, Table], claims: Mapping[str, Finding]
    ) -> Self | None:
        experiment = results.experiment
        reference = Reference.published(experiment.name) if experiment.preset == PRESET else None
        if not reference:
            return None
        here, there = data_of(results), reference.data
        same = {
            name for name in here.keys() & there.keys() if here[name].hashes == there[name].hashes
        }
        scores = {
            term: _compared(_words(term, results), value, reference.scores[term.key])
            for term, value in scores_in(tables, results).items()
            if term.dataset in same and term.key in reference.scores
        }
        verdicts = [
            Comparison(mine.text, mine.verdict, theirs.verdict, mine.verdict == theirs.verdict)
            for name, mine in claims.items()
            if (theirs := reference.claims.get(name))
            and "not comparable" not in (mine.verdict, theirs.verdict)
            and all(
                term.dataset in same and not is_cost(term, results)
                for term in Expression(mine.measure).terms
            )
        ]
        other = [data.label for name, data in here.items() if name in there.keys() - same]
        absent = [data.label for name, data in there.items() if name not in here]
        sentences = list(_sentences(list(scores.values()), verdicts, other, absent))
        comparisons = sorted([*scores.values(), *verdicts], key=lambda each: each.agrees)
        terms = list(scores_in({"": tables[str(experiment.main_table)]}, results))
        main = [term for term in terms if term.metric == terms[0].metric]
        highlights = [each for each in comparisons if not each.agrees]
        highlights += [each for term, each in scores.items() if term in main and each.agrees]
        return cls(sentences, comparisons, highlights[:_MOST_HIGHLIGHTS])


def _words(term: Term, results: Results) -> str:
    run = results.runs[term.method, term.dataset][0]
    under = [run.condition(term.condition).label] if term.condition else []
    return f"{run.method}: {', '.join([run.dataset, *under, run.metric(term.metric).heading])}"


def _compared(what: str, value: float, score: Score) -> Comparison:
    yours, theirs = f"{value:.3f}", f"{score.value:.3f}"
    agrees = yours == theirs or math.isclose(value, score.value, abs_tol=10**-DIGITS)
    if score.interval:
        low, high = score.interval
        agrees, theirs = agrees or low <= value <= high, f"{theirs} [{low:.3f}, {high:.3f}]"
    return Comparison(what, yours, theirs, agrees)


def _sentences(
    scores: list[Comparison], verdicts: list[Comparison], other: list[str], absent: list[str]
) -> Iterator[str]:
    if scores:
        within = sum(each.agrees for each in scores)
        equal = sum(each.outcome == "the same" for each in scores)
        yield (
            f"Your scores {'agree' if within == len(scores) else 'do not all agree'} with the "
            f"reference results: {within} of {len(scores)} lie within its 95% intervals, and "
            f"{equal} are the same to three decimals."
        )
    if verdicts:
        alike = sum(each.agrees for each in verdicts)
        yield f"Verdicts that are the same: {alike} of {len(verdicts)}. Times are not compared."
    if other:
        labels = listed(list(dict.fromkeys(other)))
        yield f"Not compared with the reference, which was measured on other files: {labels}."
    if absent:
        yield f"In the reference, but not run here: {listed(list(dict.fromkeys(absent)))}."
