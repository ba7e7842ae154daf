"""A finished run on disk."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from edge.errors import HearsceneError
from edge.manifest import Clip
from edge.storage import atomic
from edge.untrusted import MAX_ARRAY_BYTES, member, read_record
from models.build import build_network
from models.network import Network
from train.checkpoints import MAX_BYTES, load_checkpoint, save_checkpoint
from train.features import load_excerpts
from train.recipe import Recipe
from train.split import Split, split

FORMAT = 1
RECORD, WEIGHTS, CLIPS = "run.json", "model.pt", "clips.json"
PRIOR_CLIPS = "prior_clips.json"  # heard through --init or --pretrain; absent if there are none
StoredClip = tuple[str, str, str | None, str | None, float | None, float | None, str | None,
                   datetime | None, str | None]  # fmt: skip


class RunRecord(msgspec.Struct, frozen=True):
    format: int
    key: str  # a digest of everything that shaped the weights
    recipe_name: str
    recipe: Recipe
    corpus: str
    labels: list[str]
    cities: list[str]
    held_recordings: list[str]
    stages: list[dict[str, Any]]
    validation: dict[str, Any] | None


@dataclass(frozen=True)
class Run:
    folder: Path
    record: RunRecord

    def network(self, validated: bool = False) -> Network:
        """The final network, or the one from before the refit, which has not heard validation."""
        record, path = self.record, member(self.folder, WEIGHTS, MAX_BYTES)
        recipe, sizes = record.recipe, (len(record.labels), len(record.cities))
        network = build_network(recipe.network, recipe.frontend, *sizes)
        try:
            network.load_state_dict(load_checkpoint(path)["validated" if validated else "final"])
        except (KeyError, RuntimeError, TypeError) as error:
            raise HearsceneError(f"{path}: does not match {RECORD}") from error
        return network.eval()

    def clips(self, file: str = CLIPS) -> list[Clip]:
        path = member(self.folder, file, MAX_ARRAY_BYTES)
        try:
            rows = msgspec.json.decode(path.read_bytes(), type=list[StoredClip])
        except msgspec.DecodeError as error:
            raise HearsceneError(f"{path}: is damaged: {error}") from error
        return [Clip(self.folder / row[0], *row[1:]) for row in rows]

    def heard(self, validated: bool) -> list[Clip]:
        """All that the network was trained on."""
        held = set(self.record.held_recordings) if validated else set()
        prior = self.clips(PRIOR_CLIPS) if (self.folder / PRIOR_CLIPS).exists() else []
        return prior + [clip for clip in self.clips() if clip.recording not in held]

    def split(self, validated: bool) -> Split:
        """The audio as that network was given it."""
        recipe = self.record.recipe
        excerpts = load_excerpts(self.clips(), recipe.frontend)
        if not validated:
            return split(excerpts, 0, 0)
        held = set(self.record.held_recordings)
        return split(excerpts, recipe.validation_share, recipe.frontend.frames(1), held)


def is_finished(folder: Path) -> bool:
    return (folder / RECORD).exists()


def load_run(folder: Path) -> Run:
    if not is_finished(folder):
        cause = "repeat its training command to finish it" if folder.is_dir() else "no such folder"
        raise HearsceneError(f"{folder}: is not a finished run: {cause}")
    return Run(folder, read_record(folder, RECORD, RunRecord, FORMAT))


def save_run(
    folder: Path, record: RunRecord, weights: dict[str, Any], clips: list[Clip], prior: list[Clip]
) -> None:
    save_checkpoint(weights, folder / WEIGHTS)
    _save_clips(clips, folder / CLIPS)
    if prior:
        _save_clips(dict.fromkeys(prior), folder / PRIOR_CLIPS)
    with atomic(folder / RECORD) as draft:  # last: it marks the run as finished
        draft.write_bytes(msgspec.json.format(msgspec.json.encode(record)))


def _save_clips(clips: Iterable[Clip], path: Path) -> None:
    rows = [
        (str(c.path), c.name, c.label, c.recording, c.start, c.end, c.location, c.record_time,
         c.device)
        for c in clips
    ]  # fmt: skip
    with atomic(path) as draft:
        draft.write_bytes(msgspec.json.encode(rows))
