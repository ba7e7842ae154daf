"""A bundle: the read-only folder that holds one exported model."""

import math
import zlib
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta, Struct

from edge.embedder import Embedder, Window
from edge.encoder import Encoder, EncoderSpec
from edge.errors import HearsceneError
from edge.frontend import FrontEnd
from edge.memory import Memory, Vote, softmax
from edge.situation import Situation
from edge.texture import for_novelty, for_places
from edge.untrusted import MAX_ARRAY_BYTES, member, read_arrays, read_record

FORMAT = 1
DESCRIPTION, GRAPH, MEMORY = "bundle.json", "encoder.onnx", "memory.npz"
STARTER = Path(__file__).parent / "starter"
NAME_PATTERN = r"^\w[\w.-]{0,99}\Z"  # it names the default profile's folder
MAX_STATE_NUMBERS = 1 << 26
MAX_VOTE_CELLS = 1 << 26
Positive = Annotated[float, Meta(gt=0)]


class Calibration(Struct, frozen=True, forbid_unknown_fields=True):
    """Fitted on validation recordings. The lists hold one value per length in `seconds`."""

    seconds: Annotated[list[Positive], Meta(min_length=1)]
    temperatures: list[Positive]
    novelty_limits: list[Positive]
    # The log odds that two fingerprints are of one place: slope * (closeness - threshold).
    match_threshold: float
    match_slope: Positive

    def __post_init__(self) -> None:
        if not len(self.seconds) == len(self.temperatures) == len(self.novelty_limits):
            raise ValueError("its lists differ in length")


class Description(Struct, frozen=True, forbid_unknown_fields=True):
    format: int
    name: Annotated[str, Meta(pattern=NAME_PATTERN)]
    labels: Annotated[list[str], Meta(min_length=1, max_length=10_000)]
    frontend: FrontEnd
    encoder: EncoderSpec
    decision: Literal["knn", "head"]
    knn: Vote
    calibration: Calibration
    provenance: dict[str, Any]
    checksums: dict[str, str]  # CRC-32


class Projection:
    """A linear map, from a table with its origin in the first column."""

    def __init__(self, table: np.ndarray) -> None:
        self._origin, self._matrix = table[:, 0].astype(np.float32), table[:, 1:].astype(np.float32)

    def __call__(self, vector: np.ndarray) -> np.ndarray:
        return (vector - self._origin) @ self._matrix


class Bundle:
    def __init__(self, description: Description, graph: bytes, arrays: dict[str, np.ndarray]):
        self.description = description
        self.encoder = Encoder(graph, description.encoder)
        self.memory = Memory(
            arrays["embeddings"], arrays["labels"], len(description.labels), description.knn
        )
        self.spectra = arrays["spectra"].astype(np.float32)  # each scene's usual shape
        self._places = Projection(arrays["places"])
        self.fingerprint_size = arrays["places"].shape[1] - 1
        self._novelty = Projection(arrays["novelty"])
        self._expected = arrays["self_test"]

    def embedder(self) -> Embedder:
        return Embedder(self.encoder, self.description.frontend)

    def scene_evidence(self, window: Window, memory: Memory) -> np.ndarray:
        return window.evidence(self.description.decision, memory)

    def scores(self, evidence: np.ndarray, seconds: float) -> np.ndarray:
        """Calibrated for this much audio."""
        calibration = self.description.calibration
        return softmax(evidence / np.interp(seconds, calibration.seconds, calibration.temperatures))

    def fingerprint(self, window: Window) -> np.ndarray:
        """A point that is near those of other windows of the same place, and of no other."""
        return self._places(for_places(window.texture))

    def novelty(self, window: Window) -> float:
        """The Mahalanobis distance of the window's texture from the training audio's."""
        vector = self._novelty(for_novelty(window.texture, self.description.frontend))
        return math.sqrt(vector @ vector)

    def self_test(self) -> None:
        found = self_test_window(self.embedder(), self.description.frontend).embedding
        if not found @ self._expected > 0.995:
            raise HearsceneError(
                f"the model {self.description.name!r} does not reproduce its self-test vector on "
                "this machine; reinstall onnxruntime and numpy, or export it with --precision fp32"
            )


def self_test_window(embedder: Embedder, frontend: FrontEnd) -> Window:
    """The embedding of two seconds of a fixed, pulsing sweep."""
    time = np.arange(2 * frontend.sample_rate) / frontend.sample_rate
    sweep = np.sin(2 * np.pi * 997 * time**2 * 101) * (1.2 + np.sin(2 * np.pi * 3 * time))
    embedder.feed((0.01 * sweep).astype(np.float32))
    window = embedder.embed(Situation())
    if window is None:
        raise HearsceneError("the encoder gives nothing for two seconds of audio")
    return window


def checksum(content: bytes) -> str:
    # It guards against damage only; hashlib would load 3 MiB of OpenSSL into every listener.
    return f"{zlib.crc32(content):08x}"


def load_bundle(folder: Path) -> Bundle:
    if not (folder / DESCRIPTION).exists():
        cause = f"it has no {DESCRIPTION}" if folder.is_dir() else "no such folder"
        raise HearsceneError(f"{folder}: is not a bundle: {cause}")
    description = read_record(folder, DESCRIPTION, Description, FORMAT)
    graph, memory = (_read_checked(folder, name, description) for name in (GRAPH, MEMORY))
    # ONNX names outside files under this key; the exporter never writes it.
    if b"location" in graph:
        raise HearsceneError(f"{folder / GRAPH}: refers to data outside itself")
    arrays = read_arrays(folder / MEMORY, memory)
    try:
        _check_sizes(description, arrays)
        bundle = Bundle(description, graph, arrays)
        # One pass shows that the three files fit each other, before any audio depends on it.
        window = self_test_window(bundle.embedder(), description.frontend)
        bundle.memory.vote(window.embedding), bundle.fingerprint(window), bundle.novelty(window)
        if len(window.logits) != len(description.labels):
            raise ValueError("the labels do not match the encoder")
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise HearsceneError(f"{folder}: the bundle is damaged: {error}") from error
    return bundle


def _read_checked(folder: Path, name: str, description: Description) -> bytes:
    content = member(folder, name, MAX_ARRAY_BYTES).read_bytes()
    if checksum(content) != description.checksums.get(name):
        raise HearsceneError(f"{folder / name}: is damaged: its checksum is wrong; copy it again")
    return content


def _check_sizes(description: Description, arrays: dict[str, np.ndarray]) -> None:
    scenes, bands = len(description.labels), description.frontend.bands
    present, counts = np.unique(arrays["labels"], return_counts=True)
    if not np.array_equal(present, np.arange(scenes)) or len(set(description.labels)) < scenes:
        raise ValueError("the labels do not match the memory")
    if arrays["spectra"].shape != (scenes, bands):
        raise ValueError("the front end does not match the memory")
    if sum(map(math.prod, description.encoder.state_shapes)) > MAX_STATE_NUMBERS:
        raise ValueError(f"the encoder's state is over the limit of {MAX_STATE_NUMBERS} numbers")
    if scenes * counts.max() > MAX_VOTE_CELLS:
        raise ValueError(f"the memory is over the limit of {MAX_VOTE_CELLS} entries")
