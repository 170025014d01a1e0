import os
import socket
import subprocess
from pathlib import Path

import numpy as np
import pytest
import yaml

import aeroexp
from aeroexp.commands.fetch import Fetcher
from aeroexp.config.hydra_adapter import Catalogue
from aeroexp.io import git as git_files
from aeroexp.io.images import write_image

FILES = {
    "train/cat_1.jpg": b"one\r\n",
    "train/dog_1.jpg": b"two\n",
    "test/cat_2.jpg": b"",
    "clips/a/1.jpg": b"\0\n\xff",
    "clips/a/deep/2.jpg": b"five",
    "clips/a.txt": b"1,2,3,4\n",
    ".gitattributes": b"*.txt eol=crlf\n",
}


def git(folder, *words):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    return subprocess.check_output(["git", "-C", folder, *identity, *words], text=True).strip()


@pytest.fixture(autouse=True)
def data(project, monkeypatch):
    """An empty data folder, and a git that reads only local files and none of the user's config."""
    monkeypatch.setenv("AEROEXP_DATA", str(project / "data"))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    return project / "data"


@pytest.fixture
def repository(tmp_path):
    """Commits the files, and returns the `git` and `commit` of a download."""

    def make(files=FILES, name="repository"):
        folder = tmp_path / name
        for path, content in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)
        git(folder, "init", "--quiet")
        git(folder, "config", "uploadpack.allowFilter", "true")
        git(folder, "add", ".")
        git(folder, "commit", "--quiet", "-m", "Add files")
        return {"git": folder.as_uri(), "commit": git(folder, "rev-parse", "HEAD")}

    return make


@pytest.fixture
def gone(tmp_path):
    return {"git": (tmp_path / "gone").as_uri(), "commit": "a" * 40, "take": {"a": "a"}}


def write(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(yaml.safe_dump(content))


def dataset(name, *downloads, base="image_folder", **about):
    about = {"title": name.title(), "downloads": list(downloads), **about}
    config = {"defaults": [base, "_self_"], "root": f"${{data_dir:}}/{name}", "about": about}
    write(f"conf/dataset/{name}.yaml", config)


def content(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_files_folders_and_patterns_of_the_pinned_commit_arrive_unchanged(repository, data, cli):
    pinned = repository()
    repository({"train/cat_1.jpg": b"later"})
    take = {"*/cat_*": "cat", "clips/a": "a/img", "clips/a.txt": "a/boxes.txt"}
    dataset("pets", {**pinned, "take": take}, terms="Research only", size="3 MB")
    status, output = cli("data", "fetch", "pets")
    assert (status, "Terms: Research only" in output, "Size: 3 MB" in output) == (0, True, True)
    assert content(data / "pets") == {
        "cat/cat_1.jpg": b"one\r\n",
        "cat/cat_2.jpg": b"",
        "a/img/1.jpg": b"\0\n\xff",
        "a/img/deep/2.jpg": b"five",
        "a/boxes.txt": b"1,2,3,4\n",
    }
    assert not (data / ".downloads/pets").exists()


def test_files_that_are_not_taken_are_not_downloaded(repository, data, cli, tmp_path):
    dataset("pets", {**repository(), "take": {"clips/a.txt": "a.txt"}})
    blob = git(tmp_path / "repository", "rev-parse", "HEAD:train/dog_1.jpg")
    (tmp_path / "repository/.git/objects" / blob[:2] / blob[2:]).unlink()
    assert cli("data", "fetch", "pets")[0] == 0
    assert content(data / "pets") == {"a.txt": b"1,2,3,4\n"}


def test_an_interrupted_fetch_resumes_and_mends_a_damaged_file(repository, data, cli, monkeypatch):
    dataset("pets", {**repository(), "take": {"clips": "."}})
    written, original = [], git_files._write

    def interrupted(clone, batch):
        written.extend(place.name for place in batch)
        if len(written) == 3:
            raise KeyboardInterrupt
        original(clone, batch)

    monkeypatch.setattr(git_files, "_BATCH", 1)
    monkeypatch.setattr(git_files, "_write", interrupted)
    assert (cli("data", "fetch", "pets")[0], (data / "pets").exists()) == (130, False)
    next(data.rglob("1.jpg")).write_bytes(b"cut")
    assert cli("data", "fetch", "pets")[0] == 0
    assert written == ["a.txt", "1.jpg", "2.jpg", "1.jpg", "2.jpg"]
    assert (data / "pets/a/1.jpg").read_bytes() == b"\0\n\xff"


def test_the_second_source_is_tried(repository, data, cli, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/pets.zip"
        dataset("pets", {"url": url, "otherwise": {**repository(), "take": {"test": "cat"}}})
        assert cli("data", "fetch", "pets")[0] == 0
    assert content(data / "pets") == {"cat/cat_2.jpg": b""}


def test_a_set_with_a_missing_piece_does_not_appear(repository, gone, data, cli, tmp_path):
    second = {**repository({"a": b"late"}, "late"), "take": {"a": "a"}, "git": gone["git"]}
    dataset("pets", second, {**repository(), "take": {"test": "cat"}})
    status, output = cli("data", "fetch", "pets")
    assert (status, gone["git"] in output, (data / "pets").exists()) == (1, True, False)
    offered = Path(output.partition("dataset.root=")[2].splitlines()[0])
    assert content(offered) == {"cat/cat_2.jpg": b""}
    (tmp_path / "late").rename(tmp_path / "gone")
    (tmp_path / "repository").rename(tmp_path / "not needed again")
    assert cli("data", "fetch", "pets")[0] == 0
    assert content(data / "pets") == {"a": b"late", "cat/cat_2.jpg": b""}


def test_a_folder_that_is_there_is_left_alone(repository, data, cli):
    dataset("pets", {**repository(), "take": {"test": "cat"}})
    write(data / "pets/mine.yaml", 1)
    status, output = cli("data", "fetch", "pets")
    assert (status, "there already" in output) == (0, True)
    assert list(content(data / "pets")) == ["mine.yaml"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"take": {"test": "../../../../escaped"}}, "outside"),
        ({"take": {"link": "escaped"}}, "is a link"),
        ({"take": {"tests": "cat"}}, "has no tests"),
        ({"take": {"train/cat_1.jpg": "a", "clips/a.txt": "a"}}, "to one file"),
        ({"take": {"large.bin": "a"}}, "Git LFS"),
        ({"commit": "b" * 40}, "git fetch failed"),
        ({"commit": "main"}, "about.downloads.0, commit"),
        ({"md5": "abc"}, "about.downloads.0, md5"),
    ],
)
def test_a_bad_source_is_refused_by_name(repository, data, cli, tmp_path, change, message):
    (tmp_path / "repository").mkdir()
    (tmp_path / "repository/link").symlink_to("../outside")
    source = repository(FILES | {"large.bin": b"version https://git-lfs.github.com/spec/v1\n"})
    dataset("pets", {**source, "take": {"test": "cat"}, **change})
    status, output = cli("data", "fetch", "pets")
    assert (status, message in output, (data / "pets").exists()) == (1, True, False)
    assert not list(tmp_path.rglob("escaped"))


@pytest.fixture
def study(repository, gone):
    """An experiment whose public preset has a lost set, a sound one, and a method with weights."""
    source = repository()
    dataset("lost", gone)
    dataset("pets", {**source, "take": {"test": "cat"}})
    about = {"downloads": [{**source, "take": {"clips/a.txt": "net.onnx"}}]}
    write("conf/weights/net.yaml", {"root": "${data_dir:}/weights/net", "about": about})
    write("conf/method/learned.yaml", {"_target_": "a.B", "weights": "${data_dir:}/weights/net"})
    public = {"datasets": {"spacecraft_synthetic": None, "lost": {}, "pets": {}}}
    sections = {"methods": {"learned": {}}, "datasets": {"spacecraft_synthetic": {}}}
    write("experiments/study.yaml", {**sections, "presets": {"demo": {}, "public": public}})


def test_an_experiment_goes_on_past_a_set_that_cannot_be_reached(study, data, cli):
    status, output = cli("data", "fetch", "study")
    assert (status, "lost could not be fetched" in output) == (1, True)
    assert content(data / "pets") == {"cat/cat_2.jpg": b""}
    assert (data / "weights/net/net.onnx").read_bytes() == b"1,2,3,4\n"


@pytest.mark.parametrize("words", [["net"], ["learned"], ["study", "preset=demo"]])
def test_weights_are_fetched_by_their_name_or_their_users(study, data, cli, words):
    assert cli("data", "fetch", *words)[0] == 0
    assert (data / "weights/net/net.onnx").read_bytes() == b"1,2,3,4\n"
    assert not (data / "pets").exists()


def test_a_run_fetches_what_it_needs_or_says_what_is_missing(study, data):
    run = {"dataset": "pets", "method": "learned"}
    told = Fetcher(Catalogue(), download=False).missing(run)
    assert (told, data.exists()) == ("Pets: not fetched yet. Run `aeroexp data fetch pets`.", False)
    fetcher = Fetcher(Catalogue())
    assert fetcher.missing(run | {"dataset.root": "misspelt"}) is None
    assert not Path("misspelt").exists()
    assert fetcher.missing(run) is None
    assert (data / "pets/cat/cat_2.jpg").exists() and (data / "weights/net/net.onnx").exists()
    told = fetcher.missing(run | {"dataset": "lost"})
    assert told == "Lost: could not be fetched. Run `aeroexp data fetch lost`."


def test_all_is_every_set_and_weights_that_have_a_valid_source(data, cli, monkeypatch):
    asked = []
    monkeypatch.setattr("aeroexp.commands.fetch.install", lambda root, *_: asked.append(root))
    assert cli("data", "fetch", "all")[0] == 0
    assert [root.relative_to(data).as_posix() for root in asked] == [
        *("aircraft5", "caltech101", "m3svd", "mtarsi", "otb", "roadscene", "sea", "voc2007"),
        *("weights/nanotrack", "weights/vittrack"),
    ]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["pet"], "Did you mean 'pets'?"),
        (["study", "dataset.root=x"], "Nothing reads 'dataset.root'"),
        (["study", "--archive", "a.zip"], "--archive is for one dataset"),
    ],
)
def test_a_bad_command_fetches_nothing(study, data, cli, words, message):
    status, output = cli("data", "fetch", *words)
    assert (status, message in output, data.exists()) == (1, True, False)


def test_masks_and_mot_tracks_become_box_files(repository, data, cli, tmp_path):
    masks = np.zeros((2, 20, 30, 3), np.uint8)
    masks[0, 4:10, 7:9] = 255
    for number, mask in enumerate(masks):
        for folder in ("swan/masks", "swan/img", "port/img"):
            write_image(tmp_path / "repository" / folder / f"{number}.png", mask)
    source = repository({"port/gt/gt.txt": b"1,3,0,0,4,4,1\n1,3,0,0,5,5,1\n2,7,10,5,6,8,1\n"})
    target = "aeroexp.tasks.tracking.datasets.conversion.write_box_files"
    prepare = {"_target_": target, "tracks": {"port": [7]}}
    dataset("clips", {**source, "take": {".": "."}}, base="sequence_folder", prepare=prepare)
    assert cli("data", "fetch", "clips")[0] == 0
    absent = "NaN,NaN,NaN,NaN\n"
    assert (data / "clips/swan/groundtruth_rect.txt").read_text() == "8,5,2,6\n" + absent
    assert (data / "clips/port/groundtruth_rect.1.txt").read_text() == absent + "11,6,6,8\n"


def test_reproduce_fetches_what_it_can_and_a_column_says_what_it_cannot(repository, gone, cli):
    rng = np.random.default_rng(0)
    for number in range(12):
        image = rng.integers(256, size=(16, 16, 3), dtype=np.uint8)
        write_image(Path(f"made/{'ab'[number % 2]}/{number}.png"), image)
    files = {str(path): path.read_bytes() for path in Path("made").rglob("*.png")}
    dataset("pets", {**repository(files), "take": {"made": "."}})
    dataset("lost", gone)
    claim = {"text": "Good.", "measure": "accuracy(kmeans, lost)", "above": 0}
    study = {"methods": {"kmeans": {}}, "datasets": {"lost": {}, "pets": {}}, "seeds": [0]}
    write("experiments/study.yaml", study | {"claims": {"good": claim}})
    assert "Run `aeroexp data fetch pets`" in cli("reproduce", "study", "--dry-run")[1]
    report = aeroexp.reproduce("study")
    [(_, lost, pets)] = report.tables["table1"].rows
    assert (lost.text, pets.repeats) == ("not fetched", 1)
    assert report.claims["good"].reason in report.tables["table1"].data
    assert "Lost: could not be fetched" in Path("reports/study/index.html").read_text()
