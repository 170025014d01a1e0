"""The reference pages have all that the code has, and the manual names nothing that it lacks."""

import argparse
import inspect
import re

import pytest
import yaml

import aeroexp
from aeroexp.commands.arguments import build_parser
from aeroexp.config.compose import DATASET_KEYS
from aeroexp.report.experiment import Claim, Entry, Experiment
from aeroexp.report.outputs import Output
from tests.docs.pages import PAGES, RESULTS, ROOT, name_of, spans_of

DOCS, CONF = ROOT / "docs", ROOT / "conf"
MANUAL = [page for page in PAGES if page not in RESULTS]


def commands(parser, name="aeroexp"):
    """Each command's name, with its options."""
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for word, within in action.choices.items():
                yield from commands(within, f"{name} {word}")
            return
    yield name, [a.option_strings for a in parser._actions if a.option_strings and a.dest != "help"]


COMMANDS = dict(commands(build_parser()))


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", " ".join(re.findall(r"`[^`\n]+`", text))))


def words_of(*pages):
    return {span for page in pages for span in spans_of(DOCS / f"{page}.md")}


def test_each_command_has_a_section_with_exactly_its_options():
    parts = re.split(r"^## (.*)\n", (DOCS / "commands.md").read_text("utf-8"), flags=re.M)
    sections = dict(zip(parts[1::2], parts[2::2], strict=True))
    assert sections.keys() == COMMANDS.keys()
    for name, options in COMMANDS.items():
        written = flags_in(sections[name])
        assert {max(forms, key=len) for forms in options} <= written, name
        assert written <= {form for forms in options for form in forms}, name


@pytest.mark.parametrize(
    ("group", "pages"),
    [
        ("dataset", ["datasets", "classification", "matching", "tracking-files"]),
        ("method", ["classification", "matching", "trackers"]),
        ("augmentation", ["config"]),
        ("hardware_profile", ["config"]),
        ("hydra/launcher", ["guide/run-on-a-cluster"]),
        ("hydra/sweeper", ["hydra"]),
        ("hydra/sweeper/sampler", ["hydra"]),
    ],
)
def test_each_choice_is_described(group, pages):
    choices = {path.stem for path in (CONF / group).glob("*.yaml")}
    assert choices and not choices - words_of(*pages)


def test_each_key_at_the_top_of_the_config_is_described():
    config = yaml.safe_load((CONF / "config.yaml").read_text("utf-8"))
    groups = [name for entry in config.pop("defaults") if entry != "_self_" for name in entry]
    assert not {*groups, *config} - words_of("config")


@pytest.mark.parametrize(
    ("model", "pages", "filled_in_by_aeroexp"),
    [
        (Experiment, ["experiments"], "name preset removed added unavailable chosen"),
        (Entry, ["experiments"], "point"),
        (Claim, ["experiments"], ""),
        (Output, ["tables", "figures"], ""),
    ],
)
def test_each_key_of_an_experiment_file_is_described(model, pages, filled_in_by_aeroexp):
    assert not model.model_fields.keys() - set(filled_in_by_aeroexp.split()) - words_of(*pages)


@pytest.mark.parametrize("name", sorted(set(aeroexp.__all__) - {"UserError"}))
def test_each_function_is_given_with_its_signature(name):
    signature = inspect.signature(getattr(aeroexp, name))
    bare = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    assert f"{name}{inspect.Signature(bare)}" in words_of("python")


def keys_of(group):
    """Those at the top of any of a group's files."""
    files = (CONF / group).glob("*.yaml")
    return {key for path in files for key in yaml.safe_load(path.read_text("utf-8"))}


def test_the_commands_keys_and_files_in_sentences_exist():
    groups = ("dataset", "method", "augmentation", "hardware_profile")
    keys = {group: keys_of(group) for group in (*groups, "hydra/launcher", "hydra/sweeper")}
    keys["dataset"] |= set(DATASET_KEYS)
    keys["method"] |= {"npz", "pkl", "bins"}  # two files of a run, and the tutorial's setting
    setting = re.compile(rf"(?<![\w./])({'|'.join(keys).replace('/', '[.]')})\.(\w+)")
    wrong = []
    for page in MANUAL:
        for span in spans_of(page):
            found = [key in keys[group.replace(".", "/")] for group, key in setting.findall(span)]
            if re.match(r"aeroexp [a-z]", span):
                options = next((o for name, o in COMMANDS.items() if span.startswith(name)), None)
                known = {form for forms in options or [] for form in forms}
                found.append(options is not None and flags_in(f"`{span}`") <= known)
            elif re.fullmatch(r"(aeroexp|examples|scripts|tests)/[\w/.]*", span):
                found.append((ROOT / span.replace("TASK", "tracking")).exists())
            wrong += [] if all(found) else [f"{name_of(page)}: {span}"]
    assert not wrong
