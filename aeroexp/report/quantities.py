"""How a table or a plot names a metric and its conditions, and writes its numbers."""

from dataclasses import dataclass

from aeroexp.report.cells import Notes, Numbers
from aeroexp.report.experiment import Experiment
from aeroexp.report.labels import joined
from aeroexp.report.outputs import Output
from aeroexp.report.view import Run
from aeroexp.tasks.base import CLEAN
from aeroexp.tasks.metrics import SHARE, Metric
from aeroexp.tasks.vocabulary import in_a_sentence

_MOST_LISTED = 4  # conditions in a note


@dataclass(frozen=True)
class Quantity:
    """A metric in one table or plot. `run` is any that has it, on the dataset in question."""

    name: str
    run: Run
    output: Output
    experiment: Experiment

    @property
    def metric(self) -> Metric:
        return self.run.metric(self.name)

    @property
    def numbers(self) -> Numbers:
        percent = self.output.in_percent(self.name, is_share=self.metric.bounds == SHARE)
        digits = self.output.decimals_of(self.name)
        usual = max(self.metric.digits - 2 * percent, 0)
        return Numbers(usual if digits is None else digits, percent)

    @property
    def heading(self) -> list[str]:
        """From the outermost group inwards."""
        label = self.metric.heading
        if self.name.startswith("val/"):
            label = f"Validation {in_a_sentence(label)}"
        *groups, label = self.experiment.names_of(self.name, self.output, label)
        return [*groups, joined(label, " (%)") if self.numbers.percent else label]

    def condition_heading(self, condition: str) -> list[str]:
        return self.experiment.names_of(condition, self.output, self.run.condition(condition).label)

    @property
    def unnamed_conditions(self) -> list[str]:
        """What a value is the mean over, where no condition is named."""
        if self.metric.compute is None or self.name.startswith("val/"):
            return []
        return [name for name in self.run.record.summary.conditions if name != CLEAN]

    def only_condition(self, condition: str | None) -> str | None:
        """The one condition that a value is under, whether it was named or there is no other."""
        tested = self.run.record.summary.conditions
        if self.metric.timing and len(tested) > 1:  # a time is taken over all, clean included
            return condition
        unnamed = self.unnamed_conditions
        return condition or (unnamed[0] if len(unnamed) == 1 else None)

    def note_mean(self, notes: Notes, *, name_dataset: bool) -> None:
        """Say so if a value without a condition is a mean over several."""
        if self.metric.timing or len(conditions := self.unnamed_conditions) < 2:
            return
        labels = [in_a_sentence(self.condition_heading(name)[-1]) for name in conditions]
        which = ", ".join(labels)
        if len(labels) > _MOST_LISTED:
            which = f"from {labels[0]} to {labels[-1]}"
        scores = joined("On ", self.run.dataset, ", scores") if name_dataset else "Scores"
        notes.add(joined(scores, f" are means over {len(labels)} conditions: {which}."))
