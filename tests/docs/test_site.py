"""The manual builds as a site, and its links lead somewhere."""

import json
import re
import subprocess
import sys

import pytest

from tests.docs.pages import ROOT


def test_the_site_builds_with_sound_links_a_search_and_nothing_from_other_hosts(tmp_path):
    build = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path]
    built = subprocess.run(build, cwd=ROOT, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr

    index = json.loads((tmp_path / "search/search_index.json").read_text("utf-8"))
    found = {entry["location"] for entry in index["docs"] if "hog_dropout" in entry["text"]}
    assert "settings/#methoddensenet_hog_centeryaml" in found

    loads = re.compile(r"<(?:script|link|img|iframe)\b[^>]*\b(?:src|href)=\"((?:\w+:)?//[^\"]*)")
    for page in tmp_path.rglob("*.html"):
        assert not loads.findall(page.read_text("utf-8")), page


def links_in_the_readme():
    return re.findall(r"\]\((docs/[^)]*)\)", (ROOT / "README.md").read_text("utf-8"))


def pages_named_in_the_code():
    folders = ("aeroexp", "conf", "examples", "experiments", "scripts")
    files = [path for folder in folders for path in (ROOT / folder).rglob("*") if path.is_file()]
    texts = (p.read_text("utf-8") for p in files if p.suffix in ("", ".py", ".yaml", ".html"))
    return [name for text in texts for name in re.findall(r"docs/[\w/-]+\.md(?:#[\w-]+)?", text)]


@pytest.mark.parametrize("find", [links_in_the_readme, pages_named_in_the_code])
def test_links_into_the_manual_from_outside_it(find):
    links = find()
    assert links
    for link in links:
        path, _, anchor = link.partition("#")
        assert (ROOT / path).exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", (ROOT / path).read_text("utf-8"), re.M)
            slugs = [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
            assert anchor in slugs, link
