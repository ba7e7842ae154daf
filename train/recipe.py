"""Recipes: typed TOML, in which a wrong key is an error."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from edge.errors import HearsceneError
from edge.frontend import FrontEnd
from edge.memory import Vote
from models.settings import MotionSettings, NetworkSettings, Settings, Share

BUILT_IN = Path(__file__).parent / "recipes"
Count = Annotated[int, Meta(ge=1)]
Whole = Annotated[int, Meta(ge=0)]
Amount = Annotated[float, Meta(ge=0)]
StageName = Literal["pretrain", "supervised", "fixmatch", "pseudo_label", "distil"]


class Microphones(Settings, frozen=True):
    colour_probability: Share = 0.0  # a frequency response: simulated, or one of --microphones
    ripple_db: Amount = 4.0
    gain_db: Amount = 0.0
    hiss_probability: Share = 0.0
    loudest_hiss_db: Annotated[float, Meta(ge=-30)] = -3.0  # over the scene's mean band
    hum_probability: Share = 0.0
    loudest_hum_db: Annotated[float, Meta(ge=-20)] = 5.0  # over its loudest band
    auto_gain_probability: Share = 0.0


class Augment(Settings, frozen=True):
    time_masks: Whole = 0
    time_mask_frames: Count = 64
    band_masks: Whole = 0
    band_mask_bands: Count = 8
    mask_with: Literal["batch_mean", "clip_mean"] = "batch_mean"  # of the masked band
    mixup_alpha: Amount = 0.0
    mixstyle_probability: Share = 0.0
    mixstyle_alpha: Annotated[float, Meta(gt=0)] = 0.6
    band_shift: Amount = 0.0
    grain: Share = 0.0
    speckle_db: Amount = 0.0
    microphones: Microphones | None = None


class Stage(Settings, frozen=True):
    """The loop's settings. A stage lasts `steps` or `epochs`, whichever ends first."""

    steps: Count | None = None
    epochs: Count | None = None
    batch_size: Annotated[int, Meta(ge=2)] = 32
    crop_seconds: Annotated[float, Meta(ge=1, le=10)] = 10.0
    balanced: bool = True
    augment: str | None = None
    loss: Literal["cross_entropy", "binary_cross_entropy"] = "cross_entropy"
    label_smoothing: Share = 0.0
    optimizer: Literal["adam", "muon"] = "adam"
    learning_rate: Annotated[float, Meta(gt=0)] = 1e-3
    weight_decay: Amount = 0.0  # decoupled, so zero is plain Adam
    schedule: Literal["constant", "step", "linear"] = "constant"
    decay_epochs: Count = 2
    decay: Share = 0.9
    patience_epochs: Count | None = None  # stop early, and keep the best on validation


class Pretrain(Stage, frozen=True):
    target_weight: Amount = 10.0  # each other corpus has 1


class FixMatch(Stage, frozen=True):
    strong_augment: str | None = None
    unlabelled_batch_size: Annotated[int, Meta(ge=2)] = 32
    threshold: Share = 0.5
    unlabelled_weight: Amount = 0.5


class PseudoLabel(Stage, frozen=True):
    rounds: Count = 1  # each labels the audio anew
    threshold: Share = 0.0
    foreign_threshold: Share = 0.0  # for --unlabelled audio, which may be of other scenes
    agree_within_recording: bool = False
    alignment: Share = 0.0  # how far to move the pseudo-labels' mix of scenes to the labels'


class Distil(Stage, frozen=True):
    temperature: Annotated[float, Meta(gt=0)] = 1.0
    label_weight: Share = 0.5  # of the true label, where there is one


class Refit(Settings, frozen=True):
    """Repeats the stages after pretraining, on all the labels."""

    length: Annotated[float, Meta(gt=0)] = 1.0  # times their steps
    restart: bool = False  # from the weights they began with, not those they ended with


class Decision(Settings, frozen=True):
    by: Literal["knn", "head"] = "knn"
    vote: Vote = Vote()
    anchor: Share = 0.0  # how far each entry is drawn to its scene's direction in a cosine head
    bank_per_scene: Count | None = None  # condense the bank to this many entries


class Recipe(Settings, frozen=True):
    stages: list[StageName]
    network: NetworkSettings
    frontend: FrontEnd = FrontEnd()
    seed: Whole = 0
    validation_share: Annotated[float, Meta(ge=0, le=0.5)] = 0.2
    corpus_hours: Annotated[float, Meta(gt=0)] | None = None  # that the stages' steps are for
    decision: Decision = Decision()
    augment: dict[str, Augment] = {}  # noqa: RUF012 - msgspec copies it
    pretrain: Pretrain | None = None
    supervised: Stage | None = None
    fixmatch: FixMatch | None = None
    pseudo_label: PseudoLabel | None = None
    distil: Distil | None = None
    refit: Refit = Refit()

    def __post_init__(self) -> None:
        if not self.stages or len(set(self.stages)) < len(self.stages):
            raise ValueError("`stages` names each stage at most once, and at least one")
        if "pretrain" in self.stages[1:]:
            raise ValueError("in `stages`, pretrain comes first")
        if self.decision.anchor and not isinstance(self.network, MotionSettings):
            raise ValueError('only a network of type "motion" has a cosine head; set anchor = 0')
        for name in {*self.stages, *["supervised"] * (self.supervised is not None)}:
            stage = getattr(self, name)
            if stage is None or not (stage.steps or stage.epochs):
                raise ValueError(f"[{name}] needs `steps` or `epochs`")
            for augment in augments_of(stage):
                if augment not in self.augment:
                    raise ValueError(f"[{name}] uses [augment.{augment}], which is not defined")


def augments_of(stage: Stage) -> list[str]:
    return [name for name in (stage.augment, getattr(stage, "strong_augment", None)) if name]


def load_recipe(name: str, changes: dict[str, Any] | None = None) -> Recipe:
    """`name` is a built-in recipe or a TOML file; `changes` is laid over it."""
    path = _locate(name, Path())
    try:
        return msgspec.convert(_merged(_read(path, []), changes or {}), Recipe)
    except msgspec.ValidationError as error:
        raise HearsceneError(f"{path}: {error}") from error


def _locate(name: str, beside: Path) -> Path:
    known = sorted(path.stem for path in BUILT_IN.glob("*.toml"))
    path = BUILT_IN / f"{name}.toml" if name in known else beside / name
    if not path.is_file():
        raise HearsceneError(f"{path}: no such recipe; give a TOML file or {', '.join(known)}")
    return path.resolve()


def _read(path: Path, extending: list[Path]) -> dict[str, Any]:
    if path in extending:
        raise HearsceneError(f"{path}: extends itself")
    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise HearsceneError(f"{path}: is not valid TOML: {error}") from error
    if "extends" not in table:
        return table
    base = _locate(str(table.pop("extends")), path.parent)
    return _merged(_read(base, [*extending, path]), table)


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        old = base.get(key)
        # Another type of network shares no settings with the old one.
        alike = isinstance(value, dict) and isinstance(old, dict)
        if alike and value.get("type", old.get("type")) == old.get("type"):  # type: ignore[union-attr]
            value = _merged(base[key], value)
        merged[key] = value
    return merged
