"""Zenodo records: what they hold, and fetching them one archive at a time."""

import logging
import re
import shutil
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import msgspec
import pooch
import requests
from filelock import FileLock, Timeout
from tqdm import tqdm

from edge.errors import HearsceneError, log
from train.corpora.archives import unpack

RECEIPT = ".zenodo"  # in a finished download: its record numbers
RETRIES = 2
TIMEOUT_SECONDS = 60


class File(msgspec.Struct):
    key: str
    size: int
    checksum: str
    links: dict[str, str]


class Metadata(msgspec.Struct):
    title: str
    license: dict[str, str] = {}


class Record(msgspec.Struct):
    id: int
    metadata: Metadata
    files: list[File]

    @property
    def summary(self) -> str:
        licence = self.metadata.license.get("id", "not stated")
        return (
            f"{self.metadata.title}: {_bytes(sum(file.size for file in self.files))} in"
            f" {len(self.files)} files. Licence: {licence}; its terms are at"
            f" https://zenodo.org/records/{self.id}"
        )


def look_up(server: str, number: int) -> Record:
    url = f"{server.rstrip('/')}/api/records/{number}"
    try:
        response = requests.get(url, timeout=TIMEOUT_SECONDS)
        response.raise_for_status()
        record = msgspec.json.decode(response.content, type=Record, strict=False)
    except (requests.RequestException, msgspec.DecodeError) as error:
        raise HearsceneError(f"{url}: cannot read the record ({error})") from error
    if not record.files:
        raise HearsceneError(f"{url}: offers no files; it may need a login")
    return record


def is_installed(out: Path, numbers: Sequence[int]) -> bool:
    return (out / RECEIPT).is_file() and (out / RECEIPT).read_text() == _receipt(numbers)


def install(records: list[Record], out: Path) -> None:
    """Fetch and unpack beside `out`, which appears only once the corpus is whole."""
    out = out.resolve()
    if out.exists() and any(out.iterdir()):
        raise HearsceneError(f"{out}: already holds other files; choose another --out")
    numbers = [record.id for record in records]
    work = out.with_name(f"{out.name}.{numbers[0]}.partial")
    corpus = work / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(work / "lock", timeout=0):
            pending = [parts for parts in _archives(records) if not _mark(work, parts).exists()]
            _check_space(work, pending)
            for parts in pending:
                unpack([_fetch(file, work / "archives") for file in parts], corpus)
                _mark(work, parts).touch()
                shutil.rmtree(work / "archives")
            (corpus / RECEIPT).write_text(_receipt(numbers))
            if out.exists():
                out.rmdir()
            corpus.rename(out)
    except Timeout as error:
        raise HearsceneError(f"{out}: another download is already writing there") from error
    shutil.rmtree(work)


def _archives(records: list[Record]) -> list[list[File]]:
    """The files, with a split zip's together and in order: `.z01`, `.z02`, ..., `.zip`."""
    groups = defaultdict(list)
    for record in records:
        for file in sorted(record.files, key=lambda file: file.key):
            groups[record.id, re.sub(r"\.z\d\d$", ".zip", file.key)].append(file)
    return list(groups.values())


def _check_space(work: Path, pending: list[list[File]]) -> None:
    sizes = [sum(file.size for file in parts) for parts in pending]
    needed = sum(sizes) + max(sizes, default=0)  # an archive stays until it is unpacked
    free = shutil.disk_usage(work).free
    if free < needed and not any(work.glob("archives/*")):  # else part of it is already spent
        raise HearsceneError(
            f"{work.parent}: has {_bytes(free)} free, and the corpus needs at least"
            f" {_bytes(needed)}; make room or choose another --out"
        )


def _fetch(file: File, folder: Path) -> Path:
    name = Path(file.key).name
    log.info("Fetching %s (%s)", name, _bytes(file.size))
    for leftover in folder.glob("tmp*"):  # Pooch's, from a run that was killed
        leftover.unlink()
    pooch.get_logger().setLevel(logging.WARNING)
    store = pooch.create(
        folder,
        base_url="",
        registry={name: file.checksum},
        urls={name: file.links["self"]},
        retry_if_failed=RETRIES,
    )
    downloader = pooch.HTTPDownloader(True, chunk_size=1 << 20, timeout=TIMEOUT_SECONDS)
    try:
        return Path(store.fetch(name, downloader=downloader))
    except requests.RequestException as error:
        raise HearsceneError(f"{name}: download failed ({error}); run again to continue") from error
    except ValueError as error:
        raise HearsceneError(f"{name}: the checksum does not match; run again to retry") from error


def _mark(work: Path, parts: list[File]) -> Path:
    return work / f"{Path(parts[-1].key).name}.{parts[-1].checksum[-12:]}.done"


def _receipt(numbers: Sequence[int]) -> str:
    return " ".join(map(str, numbers))


def _bytes(count: int) -> str:
    return tqdm.format_sizeof(count, "B")
