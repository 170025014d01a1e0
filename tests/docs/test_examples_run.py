"""What the manual tells a reader to type works, and prints what the manual shows."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from aeroexp import cli
from aeroexp.commands.arguments import build_parser
from aeroexp.commands.session import catalogue_and_overrides, is_swept
from aeroexp.config.compose import compose, expand
from aeroexp.errors import UserError
from aeroexp.report import experiment_files
from aeroexp.report.experiment import Experiment
from tests.docs.pages import PAGES, RESULTS, ROOT, aeroexp_words, blocks_of, missing_from, name_of


@pytest.fixture(scope="session")
def sample_data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample_data")
    subprocess.run([sys.executable, ROOT / "examples/sample_data.py", folder], check=True)
    return folder


class Reader:
    """aeroexp's commands run in this process, which saves seconds of imports on each."""

    def __init__(self, capsys):
        self.capsys, self.run_id, self.output, self.names = capsys, "RUN_ID", "", {}

    def follow(self, block, *, run):
        if block.file:
            block.save()
        elif block.mark == "output":
            assert not missing_from(self.output, block.text), self.output
        elif block.language == "yaml":
            check_part_of_an_experiment(yaml.safe_load(block.text))
        elif block.language == "python":
            code = compile(block.text.replace("RUN_ID", self.run_id), "the manual", "exec")
            if run:
                exec(code, self.names)
        elif block.language == "sh":
            for line in block.lines:
                (self.type if run else self.check)(line.replace("RUN_ID", self.run_id))

    def type(self, line):
        if line.startswith(("aeroexp ui", "aeroexp data fetch")):  # never ends, or downloads
            self.check(line)
        elif (words := aeroexp_words(line)) is not None:
            self.capsys.readouterr()
            status = cli.main(words)
            self.output, errors = self.capsys.readouterr()
            assert status == 0, f"{line}\n{self.output}{errors}"
            self.run_id = [self.run_id, *re.findall(r"^run (\w{32})", self.output, re.M)][-1]
        elif line.startswith("cd "):
            os.chdir(line.removeprefix("cd "))
        elif not line.startswith("pdflatex") or shutil.which("pdflatex"):
            pipes = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
            done = subprocess.run(["bash", "-c", line], **pipes)
            self.output = done.stdout
            assert done.returncode == 0, f"{line}\n{done.stdout}{done.stderr}"

    def check(self, line):
        if (words := aeroexp_words(line)) is not None:
            check_command(words)
        elif line.startswith(("cd ", "cp ")):
            self.type(line)


def check_command(words):
    """Its options parse, and the experiment, the choices and the keys that it names exist."""
    args, rest = build_parser().parse_known_args(words)
    assert not [word for word in rest if word.startswith("-")]
    given = [*(vars(args).get("flags") or []), *vars(args).get("words", []), *rest]
    if words[0] == "reproduce" and args.name != "all":
        preset = dict(word.split("=", 1) for word in given).get("preset")
        experiment_files.load(args.name, preset)
    elif words[0] == "run" or words[:2] == ["data", "check"]:
        catalogue, overrides = catalogue_and_overrides(given)
        if overrides.get("method") in ("pretrained", "pretrained_robust"):
            overrides["method.revision"] = "main"  # or it is looked up on the hub
        for run in expand(overrides) if any(map(is_swept, overrides.values())) else [overrides]:
            compose(catalogue, run)


def check_part_of_an_experiment(content):
    for part in [*content.pop("presets", {}).values(), content]:
        experiment = Experiment.model_validate({"name": "example", **part})
        for section in ("tables", "figures"):
            for output in getattr(experiment, section).values():
                assert not list(output.faults(section))


@pytest.mark.parametrize("page", [page for page in PAGES if blocks_of(page)], ids=name_of)
def test_a_page_works_as_it_says(page, project, request, monkeypatch, capsys):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    shutil.copytree(ROOT / "examples", "examples")
    if "<!-- given: sample data -->" in page.read_text("utf-8"):
        shutil.copytree(request.getfixturevalue("sample_data"), project, dirs_exist_ok=True)
    reader = Reader(capsys)
    for block in blocks_of(page):
        assert re.fullmatch(r"|output|not run: .+", block.mark), f"unknown mark: {block.mark}"
        reader.follow(block, run=block.is_run and page not in RESULTS)


@pytest.mark.parametrize(
    "line",
    [
        "run method=svm method.cost=1",
        "run -m method=svm,svn",
        "run --dryrun",
        "reproduce sea_tracking preset=publik",
    ],
)
def test_a_mistake_in_a_command_that_is_not_run_is_noticed(line, project):
    with pytest.raises((UserError, AssertionError)):
        check_command(line.split())


def test_output_may_differ_only_in_ids_and_last_digits():
    printed = f"accuracy  0.3750\nmap  0.2546\nrun {'a' * 32}"
    assert not missing_from(printed, f"accuracy 0.38\n...\nrun {'b' * 32}")
    assert missing_from(printed, "accuracy 0.5") == ["accuracy 0.5"]
    assert missing_from(printed, "precision 0.375") == ["precision 0.375"]
