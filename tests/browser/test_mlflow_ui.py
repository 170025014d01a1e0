"""From the address that `aeroexp ui` prints to what a run holds, as a new user goes."""

import re
import signal
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import aeroexp

HOSTILE = "<img src=x onerror=alert(1)> *a* &amp;"
METHOD = """
import numpy as np

class Stubborn:
    def __init__(self, rate: float = 0.1):
        self.rate = rate

    def fit(self, images, labels, trainer=None):
        self.classes_ = np.unique(labels)
        for epoch in range(3):
            trainer.log({"train/loss": 1 / (epoch + 1), "validation/accuracy": 0.5}, epoch)

    def decision_function(self, images):
        return np.tile([0.0, 1.0], (len(images), 1))

    def predict(self, images):
        return np.full(len(images), self.classes_[1])
"""


@pytest.fixture(scope="module")
def address(browser, tmp_path_factory):
    """Of a store with a sweep and a single run, and with a second experiment."""
    with chdir(tmp_path_factory.mktemp("project")):
        rng = np.random.default_rng(0)
        for name in (HOSTILE, "plain"):
            (folder := Path("images", name)).mkdir(parents=True)
            for number in range(10):
                pixels = rng.integers(0, 255, (24, 24, 3), np.uint8)
                Image.fromarray(pixels).save(folder / f"{number}.png")
        Path("stubborn.py").write_text(METHOD)
        Path("conf/method").mkdir(parents=True)
        Path("conf/method/stubborn.yaml").write_text("_target_: stubborn.Stubborn\nrate: 0.1\n")
        words = ["dataset=image_folder", "dataset.root=images", "method=stubborn"]
        aeroexp.sweep([*words, "method.rate=0.25,0.5"])
        aeroexp.run([*words, "seed=7"])
        aeroexp.run([*words, "seed=8", "experiment=other"])
        command = [sys.executable, "-m", "aeroexp", "ui", "--port", "0"]
        server = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    with server:
        try:
            yield re.search(r"http://127\.0\.0\.1:\S+", server.stdout.readline())[0]
        finally:
            server.send_signal(signal.SIGTERM)
    assert server.returncode == 0


def test_the_printed_address_leads_to_a_runs_config_curves_and_predictions(address, page):
    from playwright.sync_api import expect

    page.set_default_timeout(120_000)
    expect.set_options(timeout=120_000)
    dialogs = []
    page.on("dialog", lambda dialog: (dialogs.append(dialog.message), dialog.dismiss()))
    page.goto(address)
    page.get_by_role("link", name="aeroexp", exact=True).click()

    expect(page.get_by_text(re.compile(r"Group: rate, \d+ \w+"))).to_be_visible()
    expect(page.get_by_role("columnheader", name="val/accuracy").first).to_be_visible()
    expect(page.get_by_role("link", name="seed7 stubborn images")).to_be_visible()
    page.get_by_role("link", name="rate=0.25 seed0 stubborn images").click()
    expect(page.get_by_text("stubborn rate=0.25 on image_folder root=images").first).to_be_visible()
    expect(page.get_by_role("row", name="method.rate")).to_contain_text("0.25")

    page.get_by_role("tab", name="Model metrics").click()
    expect(page.get_by_text("Curves by epoch").first).to_be_in_viewport()
    expect(page.get_by_text("Curves by epoch/train").first).to_be_in_viewport()
    plot = page.locator(".js-plotly-plot").first
    expect(plot.locator("path.js-line").first).to_be_attached()
    assert plot.evaluate("plot => plot.data[0].x") == [1, 2, 3]

    page.get_by_role("tab", name="Artifacts").click()
    page.get_by_text("config.yaml", exact=True).last.click()
    expect(page.get_by_text("stubborn.Stubborn")).to_be_visible()
    page.get_by_text("predictions.html", exact=True).last.click()
    frame = page.frame_locator("iframe#html")
    first = frame.get_by_role("row").nth(1)
    expect(first.get_by_role("cell").nth(1)).to_have_text("wrong")
    expect(first.get_by_role("cell").nth(2)).to_have_text(HOSTILE)
    expect(frame.get_by_role("row").last).to_contain_text("right")
    assert first.locator("img").evaluate("image => image.decode().then(() => image.naturalWidth)")
    assert frame.locator("img:not([src^='data:image/jpeg'])").count() == 0
    assert dialogs == []
