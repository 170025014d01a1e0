"""Each claim beside what was measured, with a verdict. docs/statistics.md has the rules."""

import math
from dataclasses import dataclass, field
from typing import Literal

from aeroexp.report.experiment import Claim, Pair
from aeroexp.report.expression import Expression
from aeroexp.report.labels import counted
from aeroexp.report.results import ONE_SEED, UNTIMED, Results
from aeroexp.report.statistics import Estimate
from aeroexp.report.view import run_ids

MIN_UNITS = 5
_LEAST_FACTOR, _HOPELESS = 2, 100  # times the evidence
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
    needed: str = ""  # how much more evidence would settle an inconclusive claim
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
        finding.reason = unavailable or _not_run(absent[0], results)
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
    unit = results.runs[pairs[0]][0].vocabulary.unit
    counts = [(found.units, unit), (found.seeds, "seed")]
    finding.basis = ", ".join(counted(count, noun) for count, noun in counts if count)
    on_paper_data = all(results.is_papers(name) for _, name in pairs)
    if "hardware" in claim.needs:
        finding.reason = "an absolute figure, on other hardware than the paper's"
    elif "data" in claim.needs and not on_paper_data:
        finding.reason = "an absolute figure, on other data than the paper's"
    elif results.rests_on_one_seed(expression.terms):
        finding.verdict, finding.reason = "inconclusive", ONE_SEED
    else:
        finding.verdict, finding.reason = judge(claim, found, unit)
        if finding.verdict == "inconclusive" and finding.interval:
            finding.needed = evidence_needed(claim, found, unit)
    if finding.verdict != "not comparable" and _is_tie(claim, found.value):
        finding.reason = f"a tie, where the claim needs a lead; {finding.reason}"
    if any(map(results.is_developed_on, pairs)):
        developed = "scored on data that the method was developed on"
        finding.reason = "; ".join(filter(None, [finding.reason, developed]))
    return finding


def has_enough_units(found: Estimate) -> bool:
    return found.units is None or found.units >= MIN_UNITS


def judge(claim: Claim, found: Estimate, unit: str = "independent unit") -> tuple[Verdict, str]:
    if not has_enough_units(found):
        return (
            "inconclusive",
            f"only {counted(found.units or 0, unit)}, and a verdict needs {MIN_UNITS}",
        )
    if not math.isfinite(found.low):
        return (
            "inconclusive",
            f"{'these runs give' if found.units else 'one seed gives'} no interval",
        )
    least, most = _allowed(claim)
    if least <= found.low and found.high <= most:
        return "holds", ""
    if found.high < least or found.low > most:
        side = "below" if found.high < least else "above"
        return "fails", f"the whole interval is {side} what is claimed"
    return "inconclusive", "the interval is too wide to tell"


def evidence_needed(claim: Claim, found: Estimate, unit: str) -> str:
    """Supposing that the value stays, and that the interval narrows with the square root."""
    (least, most), value = _allowed(claim), found.value
    down, up = value - found.low, found.high - value
    if least <= value <= most:
        reaches = [(down, value - least), (up, most - value)]
    else:
        reaches = [(up, least - value) if value < least else (down, value - most)]
    if any(reach >= room * math.sqrt(_HOPELESS) for reach, room in reaches):
        return f"at this value, even {_HOPELESS} times the evidence would not settle it"
    # An interval that the metric's range has cut short is wider than it looks.
    factor = max(_LEAST_FACTOR, *((reach / room) ** 2 for reach, room in reaches))
    factor = max(factor, MIN_UNITS / found.units) if found.units else factor
    counts = [(found.units, unit), (found.seeds if found.seeds > 1 else None, "seed")]
    wanted = [counted(_rounded_up(n * factor), noun) for n, noun in counts if n]
    return f"at this value, about {' and '.join(wanted)} would settle it"


def _rounded_up(count: float) -> int:
    """To two significant digits."""
    step = 10 ** max(len(str(int(count))) - 2, 0)
    return math.ceil(count / step - 1e-9) * step


def _is_tie(claim: Claim, value: float) -> bool:
    """Whether a comparison misses a strict bound only by being equal to it."""
    bounds = [bound for bound in (claim.above, claim.below) if bound is not None]
    several = len(Expression(claim.measure).terms) > 1
    return several and any(math.isclose(value, bound, abs_tol=1e-12) for bound in bounds)


def _not_run(pair: Pair, results: Results) -> str:
    experiment, (method, dataset) = results.experiment, pair
    which = f"the preset {experiment.preset}" if experiment.preset else "this experiment"
    if dataset not in experiment.datasets:
        return f"{which} leaves out its dataset"
    return (
        f"{which} does not run {results.method_label(method)} on {results.dataset_label(dataset)}"
    )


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
