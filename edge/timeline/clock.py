"""The start time that recorders put in a file's name."""

import re
from datetime import datetime

# AudioMoth and Song Meter: 20240131_063000. Phones and cameras: 2024-01-31 06.30.00 and the like.
_STAMP = re.compile(
    r"(?<!\d)((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)"
    r"(?:[-_T$ ]|-birdnet-| at )?(\d\d)[-_.:h]?(\d\d)[-_.:m]?(\d\d)(?!\d)"
)


def time_in_name(name: str) -> datetime | None:
    found = _STAMP.search(name)
    try:
        return datetime(*map(int, found.groups())) if found else None  # type: ignore[arg-type]
    except ValueError:  # a serial number that only looks like a date
        return None
