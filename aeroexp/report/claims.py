"""Each claim beside what was measured, with a verdict. docs/statistics.md has the rules."""

import math
from dataclasses import dataclass, field
from typing import Literal

from aeroexp.report.experiment import Claim
from aeroexp.report.expression import Expression
from aeroexp.report.results import ONE_SEED, UNTIMED, Results
from aeroexp.report.statistics import Estimate
from aeroexp.report.view import run_ids

MIN_UNITS = 5
Verdict = Literal["holds", "fails", "inconclusive", "not comparable"]


@dataclass
class Finding:
    text: str
    measure: str
    claimed: str
    verdict: Verdict
    reason: str = ""
    illustration: bool = False  # on generated data
    value: float | None = None
    interval: list[float] | None = None
    measured: str = "–"
    basis: str = ""
    run_ids: list[str] = field(default_factory=list)

    @property
    def macros(self) -> dict[str, str]:
        """Its parts, as macros.tex names them."""
        value, bracket, interval = self.measured.partition(" [")
        found = {"": value, "/interval": f"[{interval}" if bracket else "–"}
        return found | {"/verdict": self.verdict, "/text": self.text, "/claimed": self.claimed}


def examine(claim: Claim, results: Results) -> Finding:
    expression = Expression(claim.measure)
    finding = Finding(claim.text, claim.measure, _claimed(claim), "not comparable")
    pairs = [(term.method, term.dataset) for term in expression.terms]
    if absent := [pair for pair in pairs if not results.runs.get(pair)]:
        unavailable = results.experiment.why_unavailable(absent[0])
        finding.reason = unavailable or "{} was not run on {}".format(*absent[0])
        return finding
    finding.run_ids = run_ids(results.runs_of(pairs))
    finding.illustration = any(results.is_synthetic(dataset) for _, dataset in pairs)
    for term, pair in zip(expression.terms, pairs, strict=True):
        if len(results.timed_alike(term.metric, results.runs[pair])) < len(results.runs[pair]):
            finding.reason = f"times were {UNTIMED}"
            return finding
    found = results.measure(expression, expression.terms)
    if not math.isfinite(found.value):
        finding.reason = "the runs do not define this measure"
        return finding

    finding.value, finding.measured = found.value, _shown(found.value, claim.unit)
    if math.isfinite(found.low):
        finding.interval = [found.low, found.high]
        low, high = (_shown(end, claim.unit, bare=True) for end in finding.interval)
        finding.measured += f" [{low}, {high}]"
    finding.basis = ", ".join(
        f"{count} {noun}{'s' * (count > 1)}"
        for count, noun in [(found.units, "unit"), (found.seeds, "seed")]
        if count
    )
    on_paper_data = all(results.is_papers(name) for _, name in pairs)
    if "hardware" in claim.needs:
        finding.reason = "an absolute figure, on other hardware than the paper's"
    elif "data" in claim.needs and not on_paper_data:
        finding.reason = "an absolute figure, on other data than the paper's"
    elif results.rests_on_one_seed(expression.terms):
        finding.verdict, finding.reason = "inconclusive", ONE_SEED
    else:
        finding.verdict, finding.reason = judge(claim, found)
    if any(map(results.is_developed_on, pairs)):
        developed = "scored on data that the method was developed on"
        finding.reason = "; ".join(filter(None, [finding.reason, developed]))
    return finding


def judge(claim: Claim, found: Estimate) -> tuple[Verdict, str]:
    if found.units is not None and found.units < MIN_UNITS:
        return "inconclusive", f"too few independent units (under {MIN_UNITS})"
    if not math.isfinite(found.low):
        return (
            "inconclusive",
            f"{'these runs give' if found.units else 'one seed gives'} no interval",
        )
    least, most = _allowed(claim)
    if least <= found.low and found.high <= most:
        return "holds", ""
    if found.high < least or found.low > most:
        return "fails", ""
    return "inconclusive", "the interval lies on both sides"


def _allowed(claim: Claim) -> tuple[float, float]:
    """The closed range of values that would make the claim true."""
    lower, upper = [claim.at_least, -math.inf], [claim.at_most, math.inf]
    if claim.above is not None:
        lower.append(math.nextafter(claim.above, math.inf))
    if claim.below is not None:
        upper.append(math.nextafter(claim.below, -math.inf))
    if claim.near is not None and claim.tolerance is not None:
        lower.append(claim.near - claim.tolerance)
        upper.append(claim.near + claim.tolerance)
    return max(x for x in lower if x is not None), min(x for x in upper if x is not None)


def _claimed(claim: Claim) -> str:
    bounds = {">": claim.above, "≥": claim.at_least, "<": claim.below, "≤": claim.at_most}
    parts = [f"{sign} {_shown(x, claim.unit)}" for sign, x in bounds.items() if x is not None]
    if claim.near is not None and claim.tolerance is not None:
        near = _shown(claim.near, claim.unit, bare=True)
        parts.append(f"{near} ± {_shown(claim.tolerance, claim.unit)}")
    return " and ".join(parts)


def _shown(value: float, unit: str, *, bare: bool = False) -> str:
    value *= 100 if unit in ("%", "points") else 1
    digits = f"{value:,.0f}" if abs(value) >= 1000 else f"{round(value, 6) + 0:.4g}"
    digits = f"{value:.3g}" if 1e-4 <= abs(value) < 10 else digits
    return digits if bare else f"{digits}{'' if unit in ('%', '×') else ' '}{unit}".strip()
