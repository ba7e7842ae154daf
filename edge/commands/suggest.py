from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

import numpy as np
import soundfile

from edge.audio import read_audio
from edge.batch import each_clip, require_all
from edge.commands.options import add_model_options, load_classifier, positive, with_progress
from edge.errors import HearsceneError, log
from edge.manifest import read_clips
from edge.storage import atomic
from edge.suggestion import Stretch, choose, stretches_of
from edge.table import write_table

MANIFEST = "manifest.csv"
COLUMNS = [
    "filename", "scene_label", "guess", "recording", "source", "source_start", "location",
    "record_time",
]  # fmt: skip


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="or a manifest, or one file")
    parser.add_argument("--minutes", type=positive, default=30, help="how much (default: 30)")
    parser.add_argument(
        "--out", type=Path, default=Path("suggested"), metavar="DIR", help="default: ./suggested"
    )
    add_model_options(parser)


def run(arguments: Namespace) -> None:
    out: Path = arguments.out
    if out.exists() and (not out.is_dir() or any(out.iterdir()) or out.resolve() == Path.cwd()):
        raise HearsceneError(f"{out}: is in use, and may hold your labels; choose another --out")
    model = load_classifier(arguments)
    clips = [clip for clip in read_clips(arguments.folder) if not clip.label]
    results = list(with_progress(each_clip(partial(stretches_of, model), clips), len(clips)))
    stretches = [stretch for own in results for stretch in own or []]
    if not stretches:
        raise HearsceneError(f"{arguments.folder}: has no audible, unlabelled audio")
    chosen = choose(stretches, 60 * arguments.minutes)
    with atomic(out) as draft:
        draft.mkdir()
        rows = [_write(stretch, draft / f"{at:04}.flac") for at, stretch in enumerate(chosen, 1)]
        write_table(draft / MANIFEST, COLUMNS, rows)
    log.info(
        "Wrote %d stretches (%.1f minutes). Listen to each, fill in scene_label in %s, then run:\n"
        "python -m train.all --data %s --unlabelled %s",
        len(chosen), sum(stretch.end - stretch.start for stretch in chosen) / 60,
        out / MANIFEST, out / MANIFEST, arguments.folder,
    )  # fmt: skip
    require_all(len(results) - results.count(None), len(clips))


def _write(stretch: Stretch, file: Path) -> list[object]:
    clip = stretch.clip
    rate, blocks = read_audio(clip.path, stretch.start, stretch.end)
    samples = np.concatenate(list(blocks))[:, :8]  # FLAC holds eight channels
    soundfile.write(file, samples / max(1, np.abs(samples).max()), rate, "PCM_24")
    # Training names a lone file's recording by its path, so the source stays out of validation.
    recording = clip.recording or str(clip.path)
    row = [file.name, None, stretch.scene, recording, clip.name, round(stretch.start, 3)]
    return [*row, clip.location, clip.record_time]
