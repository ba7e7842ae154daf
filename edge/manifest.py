"""Lists of clips: from a manifest, a folder or a single file."""

from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from edge.audio import find_audio
from edge.cells import optional, read_seconds, read_times
from edge.errors import HearsceneError, log
from edge.labels import label_key, unify_spellings
from edge.locate import Locator
from edge.table import Table, read_table, write_table

FILE_COLUMN = ("filename", "file", "filepath", "path")
LABEL_COLUMN = ("scene_label", "label", "scene")
WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")
MAX_CONFLICTS_SHOWN = 5


@dataclass(frozen=True, slots=True)
class Clip:
    path: Path
    name: str  # the filename as given
    label: str | None = None
    recording: str | None = None  # clips of one recording must stay on one side of a split
    start: float | None = None
    end: float | None = None
    location: str | None = None
    record_time: datetime | None = None
    device: str | None = None


def is_manifest(path: Path) -> bool:
    return path.suffix.lower() in (".csv", ".tsv", ".txt", *WORKBOOKS) and not path.is_dir()


def read_clips(path: Path) -> list[Clip]:
    """The clips of a manifest, of a folder (unlabelled), or of one audio file."""
    if is_manifest(path):
        return read_manifest(path)
    if not path.is_dir():
        return [Clip(path.parent.resolve() / path.name, str(path))]
    return [Clip(file, str(path / below)) for file, below in _audio_below(path)]


def read_class_folders(folder: Path) -> list[Clip]:
    """Each subfolder's audio, labelled with the subfolder's name. Loose files are unlabelled."""
    files = _audio_below(folder)
    labels = _unified([below.split("/")[0] if "/" in below else None for _, below in files])
    return [Clip(file, below, label) for (file, below), label in zip(files, labels, strict=True)]


def read_manifest(path: Path) -> list[Clip]:
    """One clip for each data row, in order. The audio need not exist."""
    return table_clips(_read_table(path))


def table_clips(table: Table) -> list[Clip]:
    """The clips of a table that has a manifest's columns."""
    locator = Locator(table.path)
    rows = zip(
        table.column(*FILE_COLUMN),
        _unified(optional(table.column(*LABEL_COLUMN))),
        optional(table.column("recording", "identifier")),  # the second names are TAU's
        read_seconds(table, "start"),
        read_seconds(table, "end"),
        _unified(optional(table.column("location", "city"))),
        read_times(table, "record_time"),
        optional(table.column("device", "source_label")),
        strict=True,
    )
    clips = []
    for row, (name, label, recording, start, end, location, time, device) in enumerate(rows):
        if not name:
            raise table.fault(row, "the filename is empty")
        if end is not None and end <= (start or 0):
            raise table.fault(row, f"end ({end:g} s) is not after start ({start or 0:g} s)")
        if not recording and location and time:
            recording = f"{location} {time}"
        try:
            path = locator.locate(name)
        except ValueError as error:
            raise table.fault(row, error) from error
        clips.append(Clip(path, name, label, recording, start, end, location, time, device))
    _report_conflicts(table, clips)
    return clips


def write_submission(manifest: Path, labels: list[str | None], out: Path) -> None:
    """Write `manifest` again, with one of `labels` in each row's `scene_label`."""
    table = _read_table(manifest)
    at = table.find(*LABEL_COLUMN)
    header = table.header
    if at is None:
        at, header = len(header), [*header, LABEL_COLUMN[0]]
    rows = zip(table.rows, labels, strict=True)
    write_table(out, header, ([*row[:at], label, *row[at + 1 :]] for row, label in rows))


def write_answers(
    manifest: Path | None, clips: list[Clip], labels: list[str | None], out: Path
) -> None:
    """A submission: the clips' own manifest filled in, or else one in the challenge's columns."""
    if manifest:
        return write_submission(manifest, labels, out)
    extra = ["location", "record_time"] if any(clip.record_time for clip in clips) else []
    rows = (
        [clip.name, *(getattr(clip, column) for column in extra), label]
        for clip, label in zip(clips, labels, strict=True)
    )
    write_table(out, ["filename", *extra, "scene_label"], rows)


def respelled(clips: list[Clip], labels: list[str]) -> list[Clip]:
    """The clips, with their labels spelled as in `labels`."""
    spellings = {label_key(label): label for label in labels}
    return [
        replace(clip, label=spellings.get(label_key(clip.label), clip.label))
        if clip.label
        else clip
        for clip in clips
    ]


def overlap(train: list[Clip], test: list[Clip]) -> list[str]:
    """The test recordings, or files, that also appear in training."""
    recordings = {clip.recording for clip in train if clip.recording}
    paths = {clip.path for clip in train}
    shared = (clip for clip in test if clip.recording in recordings or clip.path in paths)
    return list(dict.fromkeys(clip.recording or clip.name for clip in shared))


def _read_table(path: Path) -> Table:
    if path.suffix.lower() in WORKBOOKS:
        raise HearsceneError(f"{path}: is a workbook; save its sheet as CSV")
    try:
        table = read_table(path, FILE_COLUMN)
    except OSError as error:
        raise HearsceneError(f"{path}: {error.strerror}") from error
    if not table.rows:
        raise HearsceneError(f"{path}: lists no clips below its header")
    return table


def _audio_below(folder: Path) -> list[tuple[Path, str]]:
    """Each audio file's absolute path, and its path within `folder`."""
    root = folder.resolve()
    files = find_audio(root)
    if not files:
        raise HearsceneError(f"{folder}: holds no audio files")
    return [(file, "/".join(file.parts[len(root.parts) :])) for file in files]


def _unified(names: list[str | None]) -> list[str | None]:
    spellings = unify_spellings(name for name in names if name)
    return [spellings[name] if name and label_key(name) else None for name in names]


def _report_conflicts(table: Table, clips: list[Clip]) -> None:
    first_rows: dict[tuple[Path, float, float | None], int] = {}
    conflicts = []
    for row, clip in enumerate(clips):
        if clip.label:
            first = first_rows.setdefault((clip.path, clip.start or 0, clip.end), row)
            if clips[first].label != clip.label:
                conflicts.append(
                    f"{clip.name} is {clips[first].label!r} on line {table.lines[first]}"
                    f" and {clip.label!r} on line {table.lines[row]}"
                )
    if conflicts:
        shown = "; ".join(conflicts[:MAX_CONFLICTS_SHOWN])
        message = "warning: %s: duplicate rows have different labels (%d in all): %s"
        log.warning(message, table.path, len(conflicts), shown)
