"""A report as its readers meet it: in its folder, sent as one file, and inside MLflow."""

import json
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.error import URLError
from urllib.request import urlopen

import psutil
import pytest

import aeroexp
from aeroexp.store.store import Store

expect = pytest.importorskip("playwright.sync_api").expect

MARKUP = "</script><img src=x onerror=\"document.title='ran'\"> & <b>"
TINY = {"dataset.train_per_class": 4, "dataset.test_per_class": 2, "dataset.size": 32}
STUDY = {
    "title": f"Title {MARKUP}",
    "paper": "A paper",
    "proposal": f"Proposal {MARKUP}",
    "proposed": "ours",
    "seeds": [0, 1],
    "names": {"map": f"MAP {MARKUP}"},
    "methods": {
        "kmeans": {"label": MARKUP},
        "ours": {"method": "svm", "method.features": "pixels"},
    },
    "datasets": {"craft": {"dataset": "spacecraft_synthetic", "label": "Craft", **TINY}},
    "tables": {"table1": {"title": MARKUP, "metrics": ["accuracy", "balanced_accuracy", "map"]}},
    "figures": {"bars": {"title": MARKUP, "plot": "bars", "y": "accuracy", "width": "page"}},
    "claims": {
        "absurd": {"text": MARKUP, "measure": "accuracy(ours, craft)", "above": 2, "main": True},
        "theirs": {"text": "Theirs", "measure": "map(ours, craft)", "near": 1, "tolerance": 0.1}
        | {"needs": ["data"]},
    },
}
WIDTHS = pytest.mark.parametrize("size", [(1440, 900), (390, 844)], ids=["desktop", "phone"])


@pytest.fixture(scope="module")
def report(browser, tmp_path_factory):
    """One of its runs was first made in another MLflow experiment."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("project"))
        aeroexp.run({"dataset": "spacecraft_synthetic", "method": "kmeans", **TINY})
        Path("study.yaml").write_text(json.dumps(STUDY))
        made = aeroexp.reproduce("study.yaml")
        made.folder = made.folder.absolute()
        yield made


@pytest.fixture(scope="module")
def mlflow(report):
    """The address of `aeroexp ui` on the report's store."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "aeroexp", "ui", "--port", str(port)]
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            deadline = time.monotonic() + 180
            while not answers(address := f"http://127.0.0.1:{port}"):
                assert server.poll() is None and time.monotonic() < deadline
                time.sleep(0.2)
            yield address
        finally:
            for process in [*server.children(recursive=True), server]:
                process.kill()


def answers(address):
    try:
        with urlopen(f"{address}/health", timeout=5):
            return True
    except (URLError, TimeoutError):
        return False


@pytest.fixture
def requests(page):
    """What the page asked of the default address. None of it leaves the browser."""
    asked = []

    def refuse(route):
        asked.append(route.request.url)
        route.abort()

    page.context.route("http://127.0.0.1:5000/**", refuse)
    page.set_default_timeout(60_000)
    expect.set_options(timeout=60_000)
    return asked


@pytest.fixture
def sent(page, requests, report, tmp_path):
    """The page, opened from a folder that holds nothing else."""
    errors = []
    page.on("pageerror", errors.append)
    page.goto(Path(shutil.copy(report.folder / "index.html", tmp_path)).as_uri())
    yield page
    assert not errors


def resized(page, size):
    page.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))


@WIDTHS
def test_the_first_screen_says_what_was_claimed_and_found(sent, report, size):
    resized(sent, size)
    accuracy = report.frames["table1"].loc["ours", "Accuracy"]
    claim = sent.locator("#found tr")
    for part in (
        sent.get_by_text("Proposal"),
        sent.locator("#found p", has_text=f"in accuracy, with {accuracy:.3f}"),
        sent.get_by_text("Of 2 claims, 1 fails and 1 cannot be compared here."),
        claim.get_by_text("fails", exact=True),
        claim.get_by_text(MARKUP),
    ):
        expect(part).to_be_in_viewport(ratio=1)
    if size[0] > 1000:
        expect(sent.locator("#table-table1 table")).to_be_in_viewport(ratio=1)
    assert "accuracy(ours, craft)" not in sent.inner_text("body")
    expect(sent.get_by_text("Theirs")).to_be_hidden()
    sent.get_by_text("1 that cannot be compared").click()
    expect(sent.get_by_text("Theirs")).to_be_visible()


@WIDTHS
def test_nothing_is_cut_off_and_a_figure_opens_at_full_size(sent, size):
    resized(sent, size)
    assert sent.evaluate("document.documentElement.scrollWidth") == size[0]
    table = sent.locator("#table-table1 .scroll")
    table.scroll_into_view_if_needed()
    scrolled = table.evaluate("box => { box.scrollLeft = 9999; return box.scrollLeft }")
    assert (scrolled > 0) == (size[0] < 1000)
    row = table.locator("tr.proposed td")
    expect(row.first).to_be_in_viewport(ratio=0.99)
    expect(row.last).to_be_in_viewport(ratio=0.99)

    sent.locator("#figure-bars").get_by_text("Full size").click()
    assert sent.locator("dialog img").bounding_box()["width"] == pytest.approx(6.9 * 130, abs=1)
    sent.get_by_text("Close").click()
    expect(sent.locator("dialog")).to_be_hidden()


def test_a_sent_page_has_its_downloads_and_no_dead_link(sent, report, requests):
    def downloaded(link):
        with sent.expect_download() as download:
            link.click()
        return link.get_attribute("data-file"), download.value.path().read_bytes()

    found = dict(map(downloaded, sent.locator("a[download]").all()))
    sent.locator("#figure-bars img").click()
    found |= [downloaded(sent.locator("dialog a"))]
    wanted = ["macros.tex", *(f"tables/table1.{kind}" for kind in ("tex", "csv", "md"))]
    wanted += ["figures/worst_cases.pdf", *(f"figures/bars.{k}" for k in ("pdf", "csv", "png"))]
    assert found == {file: (report.folder / file).read_bytes() for file in wanted}
    assert not requests

    sent.keyboard.press("Escape")
    sent.locator("tr.proposed a").first.click()
    expect(sent.locator("dialog")).to_contain_text("start aeroexp ui")
    ids = sent.locator("dialog li code").all_inner_texts()
    assert ids == report.tables["table1"].rows[1][1].run_ids and len(ids) == 2
    targets = sent.eval_on_selector_all("a[href]:not([download])", "all => all.map(a => a.href)")
    anchors = {f"{sent.url}#{each.get_attribute('id')}" for each in sent.locator("[id]").all()}
    assert targets and set(targets) <= anchors


def test_the_index_and_a_report_lead_to_each_other(page, requests, report):
    page.goto((report.folder / "index.html").as_uri())
    page.get_by_text("All reports").click()
    expect(page.locator("section")).to_contain_text(report.summary.standings[0])
    assert not page.locator("img, b").count()
    page.get_by_role("link", name=STUDY["title"]).click()
    expect(page.locator("h1")).to_have_text(STUDY["title"])


def test_users_text_stays_text(sent):
    sent.locator("#table-table1 tbody a").first.click()
    expect(sent.locator("dialog li").first).to_contain_text(MARKUP)
    sent.keyboard.press("Escape")
    sent.locator("#figure-bars img").click()
    for place in ("h1", "#proposal", "#found p", "thead", "td.stub", ".output h3", "dialog h3"):
        expect(sent.locator(place).first).to_contain_text(MARKUP)
    assert sent.title() == STUDY["title"]
    assert not sent.locator("b, img[src=x]").count()


def listed_runs(tab):
    links = tab.locator(".ag-root a[href*='/runs/']")
    return {link.get_attribute("href").split("/runs/")[1][:32] for link in links.all()}


def test_a_number_leads_to_all_of_its_runs_in_mlflow(sent, report, mlflow):
    numbers = sent.locator("#table-table1 td:nth-child(2) a")
    numbers.first.click()
    sent.get_by_label("MLflow's address").fill(mlflow)
    sent.get_by_text("Look again").click()
    for number, row in zip(numbers.all(), report.tables["table1"].rows, strict=True):
        sent.keyboard.press("Escape")
        number.click()
        with sent.context.expect_page() as opened:
            sent.get_by_text("Open all 2 in MLflow").click()
        expect(opened.value.get_by_text("2 matching runs")).to_be_visible()
        expect(opened.value.locator(".ag-root a[href*='/runs/']").nth(1)).to_be_attached()
        assert listed_runs(opened.value) == set(row[1].run_ids)
        opened.value.close()
    address = sent.locator("dialog li a").first.get_attribute("href")
    assert address == f"{mlflow}/{Store().link(row[1].run_ids[0])}"


def test_a_server_without_these_runs_gets_no_link(sent, mlflow):
    sent.evaluate(
        """address => {
            report.mlflow.address = address;
            report.mlflow.witness = report.mlflow.witness.replace(/[0-9a-f]{32}/, "0".repeat(32));
        }""",
        mlflow,
    )
    sent.locator("tr.proposed a").first.click()
    expect(sent.locator("dialog")).to_contain_text("start aeroexp ui")
    assert not sent.locator("dialog a").count()


def test_inside_mlflow_every_link_still_gives_something(page, requests, report, mlflow):
    page.goto(f"{mlflow}/{Store().link(report.run_id)}/artifacts/index.html")
    frame = page.frame_locator("iframe")
    frame.locator("#table-table1").get_by_text("LaTeX").click()
    latex = (report.folder / "tables/table1.tex").read_text()
    expect(frame.locator("dialog textarea")).to_have_value(latex)
    frame.get_by_text("Close").click()
    frame.locator("#figure-bars").get_by_text("PDF").click()
    expect(frame.locator("dialog")).to_contain_text("figures/bars.pdf")
    frame.get_by_text("Close").click()
    frame.locator("tr.proposed a").first.click()
    address = frame.locator("dialog textarea").input_value()
    assert address.startswith(f"{mlflow}/#/")
    assert all(run_id in address for run_id in report.tables["table1"].rows[1][1].run_ids)
    frame.get_by_text("Close").click()
    expect(frame.get_by_text("All reports")).to_be_hidden()
    frame.locator("nav").get_by_text("Runs").click()
    expect(frame.locator("#runs")).to_be_in_viewport()
    assert not requests
