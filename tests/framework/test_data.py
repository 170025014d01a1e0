import hashlib
import io
import os
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

NOISE = os.urandom(400_000)


def tar_of(name, content):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        member = tarfile.TarInfo(name)
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def zip_of(name, content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(name, content)
    return buffer.getvalue()


ARCHIVE = zip_of("set/inner.tar.gz", tar_of("cats/1.png", NOISE))


@pytest.fixture
def ranges(project):
    """Serve the dataset `remote` on loopback, breaking off the first transfer half-way."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            start = int(self.headers.get("Range", "bytes=0-")[6:-1])
            asked.append(start)
            self.send_response(206 if start else 200)
            self.send_header("Content-Length", str(len(ARCHIVE) - start))
            self.end_headers()
            self.wfile.write(ARCHIVE[start : 200_000 if len(asked) == 1 else None])

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        Path("conf/dataset").mkdir(parents=True)
        Path("conf/dataset/remote.yaml").write_text(
            "defaults: [image_folder, _self_]\nroot: data/remote\n"
            "about:\n  terms: Research only\n  downloads:\n"
            f"    - url: http://127.0.0.1:{server.server_port}/set.zip\n"
            f"      md5: {hashlib.md5(ARCHIVE).hexdigest()}\n"
        )
        yield asked
        server.shutdown()


def test_a_download_resumes_and_unpacks(ranges, cli):
    status, output = cli("data", "fetch", "remote")
    assert (status, "resumes" in output, Path("data/remote").exists()) == (1, True, False)
    status, output = cli("data", "fetch", "remote")
    assert (status, "Research only" in output) == (0, True)
    assert ranges[1] > 0
    assert Path("data/remote/set/cats/1.png").read_bytes() == NOISE
    assert "there already" in cli("data", "fetch", "remote")[1]


def test_a_wrong_checksum_is_refused(ranges, cli):
    ranges.append("no breaking off")
    status, output = cli("data", "fetch", "remote", "dataset.about.downloads.0.md5=abc")
    assert (status, "MD5" in output, Path("data/remote").exists()) == (1, True, False)
    Path("set.zip").write_bytes(zip_of("a", b"b"))
    assert "MD5" in cli("data", "fetch", "remote", "--archive", "set.zip")[1]


def test_an_archive_on_disk_needs_no_download(ranges, cli):
    Path("set.zip").write_bytes(ARCHIVE)
    assert cli("data", "fetch", "remote", "--archive", "set.zip")[0] == 0
    assert Path("data/remote/set/cats/1.png").exists()
    assert Path("set.zip").exists()
    assert not ranges


@pytest.mark.parametrize("pack", [tar_of, zip_of])
def test_nothing_is_unpacked_outside_the_folder(ranges, cli, tmp_path, pack):
    Path("odd").write_bytes(pack("../../escaped", b"x"))
    status, output = cli("data", "fetch", "remote", "--archive", "odd")
    assert (status, "outside" in output) == (1, True)
    assert not list(tmp_path.rglob("escaped"))


def test_check_counts_draws_and_lists_bad_files(own, cli):
    status, output = cli("data", "check", *own)
    assert (status, "32 images of 2 classes" in output) == (0, True)
    assert Path("reports/data/image_folder.png").exists()
    Path("images/red/0.png").write_text("broken")
    status, output = cli("data", "check", *own)
    assert (status, "red/0.png" in output) == (1, True)


def test_links_of_two_archives_cannot_lead_outside_together(ranges, cli):
    for name, link, target in (("first", "a/b", "../c"), ("second", "a/b/up", "../../x")):
        with tarfile.open(name, "w") as archive:
            member = tarfile.TarInfo(link)
            member.type, member.linkname = tarfile.SYMTYPE, target
            archive.addfile(member)
            archive.addfile(tarfile.TarInfo("c/file"))
    status, output = cli("data", "fetch", "remote", "--archive", "first", "--archive", "second")
    assert (status, "outside" in output, Path("data/remote").exists()) == (1, True, False)
