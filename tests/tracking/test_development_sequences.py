import pytest

from aeroexp.errors import UserError
from aeroexp.tasks.tracking.datasets.folders import SequenceFolder

SPLIT = {"development": ("tuned", "unfetched"), "test": ("a", "b")}


@pytest.fixture
def folder_of(make_sequence):
    return lambda *names: [make_sequence(name, frames=2) for name in names][0].parent  # noqa: RUF015


@pytest.mark.parametrize(
    ("present", "settings", "tested", "on_development", "words"),
    [
        ("a b tuned", {}, "a b", False, "the test part, without the 1 for development."),
        ("a tuned", {}, "a", False, "The test part lacks 1 of its 2: b."),
        ("a b c", {}, "a b c", False, "1 more than dataset.test names: c."),
        ("tuned", {}, "tuned", True, "on development data, which the defaults were chosen on; the"),
        ("a b tuned", {"test_on": "development"}, "tuned", True, "Scored on development data"),
        ("a b tuned", {"test_on": "all"}, "a b tuned", True, "were chosen on: tuned."),
        ("a b tuned", {"only": ("a", "tuned")}, "a tuned", True, "partly on development data"),
        ("a b tuned", {"only": ("a",)}, "a", False, "Videos: 1;"),
    ],
)
def test_what_is_tested_is_said(folder_of, present, settings, tested, on_development, words):
    dataset = SequenceFolder(folder_of(*present.split()), **SPLIT, **settings)
    assert [sequence.name for sequence in dataset.part("test")] == tested.split()
    assert {path.relative_to(dataset.root).parts[0] for path in dataset.files()} == {
        *tested.split()
    }
    assert dataset.tests_on_development_data is on_development
    assert words in dataset.describe()


def test_development_sequences_can_validate(folder_of):
    dataset = SequenceFolder(folder_of("a", "b", "tuned"), validation=("tuned",), **SPLIT)
    assert dataset.splits()[["item", "part"]].values.tolist() == [
        ["tuned", "val"],
        ["a", "test"],
        ["b", "test"],
    ]
    assert not dataset.tests_on_development_data


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"development": ("tunes",)}, "Did you mean 'tuned'"),
        ({"test_on": "development"}, "none of dataset.development"),
    ],
)
def test_a_split_that_names_nothing_is_refused(folder_of, settings, message):
    with pytest.raises(UserError, match=message):
        SequenceFolder(folder_of("a", "tuned"), **settings).splits()
