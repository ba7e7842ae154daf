"""A corpus in figures, with the faults that would spoil a run."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from tqdm import tqdm

from edge.audio import audio_seconds, check_range, read_audio
from edge.errors import HearsceneError
from edge.manifest import Clip, overlap
from train.corpora import Corpus

MAX_LISTED = 10


def survey(corpus: Corpus, test: Corpus | None = None, decode: bool = False) -> dict[str, Any]:
    clips = corpus.clips
    classes = _count(clip.label for clip in clips)
    seconds, missing, faults = _check_audio(clips, decode)
    report = {
        "corpus": corpus.name,
        "clips": len(clips),
        "labelled": sum(classes.values()),
        "recordings": len({clip.recording for clip in clips}),
        "recordings_known": corpus.recordings_known,
        "hours": round(seconds / 3600, 3),
        "classes": classes,
        "class_recordings": _count(label for label, _ in {(c.label, c.recording) for c in clips}),
        "locations": _count(clip.location for clip in clips),
        "devices": _count(clip.device for clip in clips),
        "missing": len(missing),
        "missing_files": missing,
        "unreadable": len(faults),
        "unreadable_files": faults,
    }
    if test:
        report["shared_with_test"] = overlap(clips, test.clips)
    return report


def as_text(report: dict[str, Any]) -> str:
    caveat = "" if report["recordings_known"] else " (not known: each file counts as one)"
    lines = [
        report["corpus"],
        f"  clips       {report['clips']} ({report['hours']:.2f} hours readable)",
        f"  labelled    {report['labelled']}",
        f"  recordings  {report['recordings']}{caveat}",
        f"  classes     {len(report['classes'])}",
        *(f"  {key:<11} {len(report[key])}" for key in ("locations", "devices") if report[key]),
        f"  missing     {report['missing']}",
        f"  unreadable  {report['unreadable']}",
    ]
    if report["classes"]:
        lines += ["", "  clips  recordings  class"]
    for label, count in report["classes"].items():
        recordings = report["class_recordings"][label]
        note = "  (one recording cannot both train and validate)" if recordings == 1 else ""
        lines.append(f"{count:7}{recordings:12}  {label}{note}")
    for title, items in (
        ("Missing audio", report["missing_files"]),
        ("Unreadable audio", report["unreadable_files"]),
        ("Test recordings that are also in training", report.get("shared_with_test")),
    ):
        if items:
            lines += ["", f"{title}:", *(f"  {item}" for item in items[:MAX_LISTED])]
            if len(items) > MAX_LISTED:
                lines.append(f"  and {len(items) - MAX_LISTED} more; --json lists them all")
    return "\n".join(lines)


def _check_audio(clips: list[Clip], decode: bool) -> tuple[float, list[str], list[str]]:
    """The readable seconds, the missing files, and a message for each unreadable clip."""
    seconds, missing, faults = 0.0, [], []
    length_of = lru_cache(maxsize=None)(audio_seconds)  # many clips may be cut from one file
    for clip in tqdm(clips, "checking audio", unit="clip", disable=None, leave=False):
        if not clip.path.exists():
            missing.append(str(clip.path))
            continue
        try:
            length = length_of(clip.path)
            check_range(clip.path, clip.start, clip.end, length)
            if decode:
                for _ in read_audio(clip.path, clip.start, clip.end)[1]:
                    pass
            seconds += (clip.end or length) - (clip.start or 0)
        except HearsceneError as error:
            faults.append(str(error))
    return seconds, list(dict.fromkeys(missing)), list(dict.fromkeys(faults))


def _count(names: Iterable[str | None]) -> dict[str, int]:
    return dict(sorted(Counter(name for name in names if name).items()))
