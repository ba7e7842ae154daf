"""CSV files: read as people and spreadsheets save them, written so that they open safely."""

import csv
import io
import math
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TextIO

from edge.errors import HearsceneError
from edge.labels import label_key
from edge.storage import atomic

DELIMITERS = ",\t;"
ENCODINGS = ["utf_8", "utf_16", "cp1252", "gb18030"]  # what Excel saves in the West and in China
MAX_TITLE_LINES = 50

# Leading apostrophes count too, so that the reader can always take exactly one off.
_FORMULA = re.compile(r"['\s]*[=+\-@]")
_NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?(e[+-]?\d+)?")


@dataclass(frozen=True, slots=True)
class Table:
    path: Path
    delimiter: str
    header: list[str]
    rows: list[list[str]]  # stripped cells, as many as the header has
    lines: list[int]  # each row's line in the file, for messages

    def find(self, *names: str) -> int | None:
        """The position of the first of `names` that heads a column, however it is spelled."""
        keys = [label_key(title) for title in self.header]
        for name in names:
            if keys.count(label_key(name)) > 1:
                raise HearsceneError(f"{self.path}: two columns are called {name!r}; keep one")
            if label_key(name) in keys:
                return keys.index(label_key(name))
        return None

    def column(self, *names: str) -> list[str]:
        """That column's cells; all empty if there is no such column."""
        position = self.find(*names)
        return [""] * len(self.rows) if position is None else [row[position] for row in self.rows]

    def fault(self, row: int, cause: object) -> HearsceneError:
        return HearsceneError(f"{self.path}, line {self.lines[row]}: {cause}")


def read_table(path: Path, key_names: Sequence[str]) -> Table:
    """Read the table whose header has one of `key_names`. Titles and empty rows are skipped."""
    lines = _read_lines(path)
    keys = {label_key(name) for name in key_names}
    for number, line in enumerate(islice(lines, MAX_TITLE_LINES), start=1):
        if found := _as_header(line, keys):
            return _read_rows(path, lines, *found, lines_read=number)
    raise HearsceneError(f"{path}: found no header row with a {key_names[0]!r} column")


def read_headless_table(path: Path, delimiter: str, header: list[str]) -> Table:
    """Read a table that has no header row of its own."""
    return _read_rows(path, _read_lines(path), delimiter, header, lines_read=0)


def write_table(
    out: Path | TextIO, header: Sequence[str], rows: Iterable[Sequence[object]]
) -> None:
    """Write UTF-8 CSV row by row. Text that a spreadsheet would run gets a leading apostrophe."""
    if isinstance(out, Path):
        if out.is_dir():
            raise HearsceneError(f"{out}: is a folder; name a file to write the table to")
        with atomic(out) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            write_table(file, header, rows)
        return
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(map(_defuse, header))
    writer.writerows(map(_defuse, row) for row in rows)


def _read_lines(path: Path) -> io.StringIO:
    from charset_normalizer import from_bytes  # only commands that read a table wait for it

    readings = from_bytes(path.read_bytes(), cp_isolation=ENCODINGS, threshold=math.inf)
    # Best first; but valid UTF-8 is UTF-8, however odd its few words look.
    text = min(readings, key=lambda text: "utf_8" not in text.could_be_from_charset, default=None)
    if text is None:
        raise HearsceneError(f"{path}: not a text file; save it as CSV in UTF-8")
    return io.StringIO(str(text), newline=None)


def _as_header(line: str, keys: Collection[str]) -> tuple[str, list[str]] | None:
    """The delimiter and titles, if this line is a header."""
    for delimiter in DELIMITERS:
        cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter))
        titles = [_restore(cell.strip().strip('"')) for cell in cells]
        if any(label_key(title) in keys for title in titles):
            return delimiter, titles
    return None


def _read_rows(
    path: Path, lines: Iterable[str], delimiter: str, header: list[str], lines_read: int
) -> Table:
    table = Table(path, delimiter, header, [], [])
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line, width = lines_read + 1, len(header)
    try:
        for cells in reader:
            row = [_restore(cell.strip()) for cell in cells]
            if any(row[width:]):
                raise csv.Error(f"more cells than the header's {width}")
            if any(row) and row != header:  # joined files repeat their header
                table.rows.append(row[:width] + [""] * (width - len(row)))
                table.lines.append(line)
            line = lines_read + reader.line_num + 1
    except csv.Error as error:
        raise HearsceneError(
            f"{path}, line {line}: {error}; a cell that holds {delimiter!r} needs quotes around it,"
            " and every quote must be closed"
        ) from error
    return table


def _defuse(cell: object) -> object:
    if cell is None or isinstance(cell, int | float):
        return cell
    text = re.sub("\r\n?", "\n", str(cell))  # csv leaves a lone CR unquoted, which ends the row
    return f"'{text}" if _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text) else text


def _restore(cell: str) -> str:
    return cell[1:].strip() if cell.startswith("'") and _FORMULA.match(cell) else cell
