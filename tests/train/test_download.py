import hashlib
import json
import shutil
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from types import SimpleNamespace

import pytest

from tests.train import fake_corpora as fake
from train.corpora import archives, load_corpus, zenodo
from train.download import RECORDS, main


class Zenodo:
    """A folder served on loopback, laid out like the parts of Zenodo that are used."""

    def __init__(self, folder):
        self.folder = folder
        self.requests = requests = []
        (folder / "api/records").mkdir(parents=True)

        class Handler(SimpleHTTPRequestHandler):
            def log_message(self, *_):
                requests.append(self.path.lstrip("/"))

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder))
        self.url = f"http://127.0.0.1:{self.server.server_port}"

    def publish(self, name, files):
        entries = []
        for key, data in files.items():
            (self.folder / key).write_bytes(data)
            checksum = f"md5:{hashlib.md5(data).hexdigest()}"
            links = {"self": f"{self.url}/{key}"}
            entries.append({"key": key, "size": len(data), "checksum": checksum, "links": links})
        [number] = RECORDS[name]
        metadata = {"title": "A corpus", "license": {"id": "other-nc"}}
        record = {"id": number, "metadata": metadata, "files": entries}
        (self.folder / f"api/records/{number}").write_text(json.dumps(record))

    def download(self, name, *options):
        main([name, "--server", self.url, *options])


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(zenodo, "RETRIES", 0)
    site = Zenodo(tmp_path / "site")
    Thread(target=site.server.serve_forever, args=[0.01], daemon=True).start()
    yield site
    site.server.shutdown()
    site.server.server_close()


def zipped(folder, pattern):
    archive = folder.with_suffix(".zip")
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as file:
        for path in sorted(folder.rglob(pattern)):
            file.write(path, path.relative_to(folder.parent))
    return archive.read_bytes()


@pytest.fixture
def tut(site, tmp_path):
    source = fake.tut(tmp_path / "TUT-development")
    files = {"audio.1.zip": zipped(source, "*.wav"), "meta.zip": zipped(source, "*.txt")}
    site.publish("tut2016", files | {"EULA.pdf": b"terms"})
    return files


def test_a_download_is_ready_to_train_on(site, tut, tmp_path, capsys):
    site.download("tut2016")
    said = capsys.readouterr().err
    assert said.index("Licence: other-nc") < said.index("Fetching")
    assert [clip.path.is_file() for clip in load_corpus(tmp_path / "data/tut2016").clips] == [
        True
    ] * 3
    assert [path.name for path in (tmp_path / "data").iterdir()] == ["tut2016"]
    site.requests.clear()
    site.download("tut2016")
    assert site.requests == []


def test_a_dry_run_states_the_size_and_fetches_nothing(site, tmp_path, capsys):
    site.publish("tut2016", {"a.zip": bytes(1_500), "b.zip": bytes(1_000)})
    site.download("tut2016", "--dry-run")
    assert "2.50kB in 2 files" in capsys.readouterr().err
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize("cause", ["checksum does not match", "download failed"])
def test_a_failed_download_continues_where_it_stopped(site, tut, tmp_path, capsys, cause):
    (site.folder / "meta.zip").unlink()
    if "checksum" in cause:
        (site.folder / "meta.zip").write_bytes(b"damaged")
    with pytest.raises(SystemExit):
        site.download("tut2016")
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "data/tut2016").exists()
    (site.folder / "meta.zip").write_bytes(tut["meta.zip"])
    site.download("tut2016")
    assert site.requests.count("audio.1.zip") == 1
    assert len(load_corpus(tmp_path / "data/tut2016").clips) == 3


def test_a_split_zip_is_unpacked(site, tmp_path):
    source = fake.cochlscene(tmp_path / "CochlScene")
    data = archives.SPLIT_SIGNATURE + zipped(source, "*")
    site.publish("cochlscene", {"C.zip": data[900:], "C.z02": data[500:900], "C.z01": data[:500]})
    site.download("cochlscene")
    clips = load_corpus(tmp_path / "data/cochlscene").clips
    assert len(clips) == 4
    assert all(clip.path.read_bytes() == (source / clip.name).read_bytes() for clip in clips)


def test_an_archive_cannot_write_outside_the_corpus(site, tmp_path, capsys):
    with zipfile.ZipFile(tmp_path / "bad.zip", "w") as file:
        file.writestr("../../escaped.txt", "x")
    data = (tmp_path / "bad.zip").read_bytes()
    site.publish("cochlscene", {"C.z01": data[:40], "C.zip": data[40:]})
    with pytest.raises(SystemExit):
        site.download("cochlscene")
    assert "outside the corpus" in capsys.readouterr().err
    assert not list(tmp_path.rglob("escaped.txt"))


def test_it_stops_before_fetching_when_it_could_not_finish(site, tut, capsys, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10))
    for words, cause in [
        (["tut2016"], "needs at least"),
        (["tut2016", "--out", "site"], "already holds other files"),
        (["tau2020"], "cannot read the record"),
    ]:
        with pytest.raises(SystemExit):
            site.download(*words)
        assert cause in capsys.readouterr().err
    assert all(request.startswith("api/") for request in site.requests)
