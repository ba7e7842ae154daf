"""The scene history: one SQLite file with one row per steady scene, in UTC."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from edge.errors import HearsceneError

FILE_NAME = "history.sqlite"
VERSION = 1
# Bounded by count, not by age: a clock that jumps ahead must not wipe the history.
MAX_ROWS = 500_000
SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS scenes (
    id INTEGER PRIMARY KEY,
    label TEXT NOT NULL,
    start_utc REAL NOT NULL,
    end_utc REAL NOT NULL,
    confidence REAL NOT NULL
);
PRAGMA user_version = {VERSION};
COMMIT;
"""


@dataclass(slots=True)
class Row:
    label: str
    start: float  # POSIX time
    end: float
    confidence: float
    id: int | None = None  # set once saved


def save(path: Path, rows: Sequence[Row], max_rows: int = MAX_ROWS) -> None:
    """Add or update the rows in one transaction, and forget the oldest beyond `max_rows`."""
    with _open(path) as database:
        with database:
            ids = [
                database.execute(
                    "INSERT OR REPLACE INTO scenes VALUES (?, ?, ?, ?, ?)",
                    (row.id, row.label, row.start, row.end, row.confidence),
                ).lastrowid
                for row in rows
            ]
            database.execute(
                "DELETE FROM scenes WHERE id <= (SELECT max(id) FROM scenes) - ?", (max_rows,)
            )
        for row, row_id in zip(rows, ids, strict=True):
            row.id = row_id


def load(path: Path, since: float = 0.0) -> list[Row]:
    """The rows that end after `since`, in the order they were heard."""
    if not path.exists():
        return []
    with _open(path) as database:
        query = """SELECT label, start_utc, end_utc, confidence, id FROM scenes
                   WHERE end_utc > ? ORDER BY id"""
        return [Row(*fields) for fields in database.execute(query, (since,))]


@contextmanager
def _open(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(path)) as database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > VERSION:
                raise HearsceneError(f"{path}: written by a newer hearscene; upgrade to use it")
            if version == 0:
                database.executescript(SCHEMA)
            yield database
    except sqlite3.Error as error:
        raise HearsceneError(f"{path}: {error}") from error
