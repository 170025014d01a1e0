"""A user's class is checked against its task's protocol before any work."""

import copy
from pathlib import Path

import pytest

import aeroexp
from aeroexp.tasks.contracts import adapt, original
from aeroexp.tasks.matching.protocols import Matcher

AUGMENTATION = """
class Dim:
    {}
    def train(self, item, epoch): return item
    def test(self, item, condition): return item
"""


def extend(*lines):
    with Path("quick.py").open("a") as file:
        file.write("".join(f"    {line}\n" for line in lines))


def refused(overrides, message):
    with pytest.raises(aeroexp.UserError, match=message):
        aeroexp.run(overrides)
    assert not Path("fits.log").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("def scalar(self): return {'a': 1}", "`scalar` of Quick. Did you mean `scalars`"),
        ("def Diagnose(self, images, labels): ...", "Did you mean `diagnose`"),
        ("draws_epoch = True", "Did you mean `draws_epochs`"),
        ("is_determinstic = True", "Did you mean `is_deterministic`"),
        ("def fit(self, images, labels, validaton=None): ...", "Did you mean `validation`"),
        ("def scalars(self, images): ...", r"must be callable as scalars\(\)"),
        ("decision_function = None", "no `decision_function`"),
    ],
)
def test_a_slip_in_a_hook_is_named(own, line, message):
    extend(line)
    refused(own, message)


def test_other_names_are_the_users_own(own):
    extend("scaler = None", "def scale(self): ...", "def _scalar(self): ...")
    extend("def scalar(self): return 7", "def scalars(self): return {'seven': self.scalar()}")
    extend("def exhibit(self): return {}", "def show(self): return self.exhibit()")
    result = aeroexp.run(own)
    assert result.metrics["seven"] == 7
    assert type(aeroexp.load(result.run_id)).__module__ == "quick"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("pass", "Dim has no `conditions`"),
        ("condition = ['clean']", "Did you mean `conditions`"),
        ("conditions = 'clean'", "must be a list of names"),
        ("conditions = validation_condition = ['clean']", "Did you mean `validation_conditions`"),
    ],
)
def test_an_augmentation_is_checked_before_training(own, line, message):
    Path("dim.py").write_text(AUGMENTATION.format(line))
    refused([*own, "+augmentation._target_=dim.Dim"], message)


def test_an_adapter_supplies_defaults_and_passes_only_the_options_that_are_named():
    class Plain:
        def locate(self, reference, patch):
            return 1, 2

        def fit(self, examples, trainer=None):
            self.given = examples, trainer

    matcher = adapt(Plain(), Matcher, "a matcher")
    other = copy.deepcopy(matcher)
    matcher.fit([3], validation=[4], trainer=5)
    assert (matcher.scalars([]), matcher.is_deterministic) == ({}, False)
    assert vars(original(matcher)) == {"given": ([3], 5)}
    assert vars(original(other)) == {}


def test_a_fourth_task_needs_no_protocols(project):
    Path("counting").mkdir()
    Path("counting/task.py").write_text(
        """
import pandas as pd
from functools import partial
from aeroexp.tasks.base import Task
from aeroexp.tasks.metrics import Metric, column_mean

class Counting(Task):
    name, augmentation_interface = "counting", ()
    metrics = {"error": Metric("Error", partial(column_mean, "error"))}
    def adopt(self, method): return method
    def evaluate(self, method, dataset, augmentation, part):
        assert isinstance(method, Guess) and isinstance(dataset, Heaps) and augmentation is None
        rows = dataset.splits().assign(condition="clean", latency_ms=1.0, error=method.count - 3)
        return rows[rows["part"] == part]

class Guess:
    count = 5

class Heaps:
    task = Counting()
    def files(self): return []
    def problems(self): return []
    def describe(self): return "Heaps."
    def splits(self): return pd.DataFrame({"item": ["a"], "unit": ["a"], "part": ["test"]})
"""
    )
    for group, target in (("dataset", "Heaps"), ("method", "Guess")):
        Path("conf", group).mkdir(parents=True)
        Path("conf", group, "mine.yaml").write_text(f"_target_: counting.task.{target}")
    assert aeroexp.run(["dataset=mine", "method=mine"]).metrics["error"] == 2
