"""Offsets and dates as people type them. An ambiguous one is an error, never a guess."""

import re
from contextlib import suppress
from datetime import date, datetime, time
from functools import lru_cache

from edge.table import Table

NO_VALUE = frozenset({"", "-", "na", "n/a", "#n/a", "nan", "nat", "null"})  # R, pandas, Excel, SQL

_SECONDS = re.compile(r"(?:(?:(\d+):)?(\d+):)?\+?(\d*\.?\d+(?:e[+-]?\d+)?|\d+\.)(?:s|sec)?")
_NUMERIC_DATE = re.compile(r"(\d{1,4})([-/.年]) ?(\d{1,2})[-/.月] ?(\d{1,4})日?[ T,_]*(.*)")
_SERIAL_NUMBER = re.compile(r"\d{1,7}([.,]\d*)?")  # a spreadsheet's count of days
_ORDERS = ("ymd", "dmy", "mdy")


def optional(cells: list[str]) -> list[str | None]:
    return [None if cell.lower() in NO_VALUE else cell for cell in cells]


def read_seconds(table: Table, column: str) -> list[float | None]:
    """A column of offsets: `90`, `90.5`, `90,5`, `1:30` or `0:01:30`."""
    values: list[float | None] = []
    for row, cell in enumerate(optional(table.column(column, f"{column} (s)"))):
        try:
            values.append(None if cell is None else _seconds(cell, table.delimiter))
        except ValueError as error:
            raise table.fault(row, f"{column} {cell!r} {error}") from error
    return values


def read_times(table: Table, column: str) -> list[datetime | None]:
    """A column of dates. One date such as 18/06/2023 settles the order for all of them."""
    cells = optional(table.column(column))
    distinct = [cell for cell in dict.fromkeys(cells) if cell]
    orders = list(_ORDERS)
    for cell in distinct:
        if (match := _NUMERIC_DATE.fullmatch(cell)) and len(match[1]) <= 2:
            orders = [order for order in orders if _date(match, order)] or orders
    times: dict[str | None, datetime] = {}
    for cell in distinct:
        try:
            times[cell] = _time(cell, orders)
        except ValueError as error:
            cause = f"{column} {cell!r} {error}; write it as 2023-06-18 18:44:34"
            raise table.fault(cells.index(cell), cause) from error
    return [times.get(cell) for cell in cells]


def _seconds(cell: str, delimiter: str) -> float:
    text = "".join(cell.lower().split())
    if re.fullmatch(r"\d{1,3}(,\d{3})+\.\d+", text):
        text = text.replace(",", "")
    elif re.fullmatch(r"\d{1,3}(\.\d{3})+,\d+", text):
        text = text.replace(".", "")
    elif re.fullmatch(r"[1-9]\d{0,2},\d{3}", text) and delimiter != ";":
        raise ValueError(f"could be {text.replace(',', '')} or {text.replace(',', '.')}; write one")
    match = _SECONDS.fullmatch(text.replace(",", "."))
    if not match:
        raise ValueError("is not an offset in seconds, such as 90.5 or 1:30")
    return int(match[1] or 0) * 3600 + int(match[2] or 0) * 60 + float(match[3])


def _time(cell: str, orders: list[str]) -> datetime:
    if match := _NUMERIC_DATE.fullmatch(cell):
        possible = ["ymd"] if len(match[1]) == 4 else orders
        days = sorted({day for order in possible if (day := _date(match, order))})
        if not days:
            raise ValueError("is not a date, or not in the other rows' order of day and month")
        if len(days) > 1:
            raise ValueError(f"could be {days[0]} or {days[1]}")
        return datetime.combine(days[0], _clock(match[5]))
    return _parse(cell)


@lru_cache(maxsize=86_400)
def _clock(text: str) -> time:
    return _parse(f"2000-01-01 {text}".strip()).timetz()


def _parse(text: str) -> datetime:
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    from dateutil import parser  # slow, and ISO dates do not need it

    # dateutil fills gaps from a default, so a whole date is one that ignores the default.
    with suppress(ValueError, OverflowError):
        one, other = (parser.parse(text, default=datetime(2000 + n, n, n)) for n in (1, 3))
        if one == other and not _SERIAL_NUMBER.fullmatch(text):
            return one
    raise ValueError("is not a date and time")


def _date(match: re.Match[str], order: str) -> date | None:
    parts = dict(zip(order, (match[1], match[3], match[4]), strict=True))
    dotted = match[2] == "." and len(match[4]) == 4  # nobody writes the month first with dots
    if len(parts["y"]) not in (2, 4) or (dotted and order != "dmy"):
        return None
    year = int(parts["y"]) + (2000 if len(parts["y"]) == 2 else 0)
    try:
        return date(year, int(parts["m"]), int(parts["d"]))
    except ValueError:
        return None
