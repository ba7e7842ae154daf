"""ONNX against PyTorch, and int8 against fp32."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn import functional as F

from edge.embedder import WINDOW_SECONDS, Embedder
from edge.encoder import Encoder
from edge.errors import HearsceneError
from edge.frontend import FrontEnd
from edge.memory import Memory
from edge.metrics import macro_accuracy
from edge.situation import Situation
from export.embedding import covering_windows, windows_ending_at
from models.cnn10 import Cnn10
from models.network import Network
from models.timeline import Whole
from train.batches import collate
from train.features import Excerpt
from train.run import RunRecord

MAX_DIFFERENCE = 1e-3
MAX_INT8_LOSS = 0.01
MIN_INT8_SPEED_UP = 1.05  # less is within the noise of timing
TIMED_SECONDS = 30


@dataclass(frozen=True)
class Candidate:
    """The network before its refit, in one precision."""

    encoder: Encoder
    memory: Memory
    accuracy: float


@torch.no_grad()
def difference_from_torch(
    network: Network, encoder: Encoder, record: RunRecord, excerpts: Sequence[Excerpt]
) -> float:
    """The largest difference between ONNX fed by the second and PyTorch in one pass."""
    frontend, largest = record.recipe.frontend, 0.0
    for excerpt in excerpts:
        heard = min(excerpt.frames, network.window_frames)
        length = heard - (heard - network.lead_frames) % network.stride_frames
        ends = [*range(frontend.frames(1), length, frontend.frames(1)), length]
        streamed = windows_ending_at(encoder, frontend, excerpt, ends)[-1]
        batch = collate([(excerpt, 0)], length, np.empty(0), record.cities).to(torch.device("cpu"))
        if isinstance(network, Cnn10) and network.streaming:
            # A stream has not yet given the last steps, which wait for what comes next.
            given = (length - network.lead_frames) // network.stride_frames
            embedding = network.pool(network.steps(batch.frames, Whole())[:, :given])
        else:
            embedding = network.embed(batch.frames, Whole())
        scores = network.decide(embedding, batch.city, batch.time).logits.softmax(1)
        differences = (
            F.normalize(embedding) - torch.from_numpy(streamed.embedding),
            scores - torch.from_numpy(streamed.logits).softmax(0),
        )
        largest = np.max([largest, *(float(part.abs().max()) for part in differences)])
    if not largest < MAX_DIFFERENCE:
        raise HearsceneError(f"ONNX differs from PyTorch by {largest:.1e}; nothing was written")
    return largest


def accuracy(
    encoder: Encoder, memory: Memory, record: RunRecord, excerpts: Sequence[Excerpt]
) -> float:
    decision, guesses = record.recipe.decision.by, []
    for excerpt in excerpts:
        windows = covering_windows(encoder, record.recipe.frontend, excerpt)
        evidence = sum(window.evidence(decision, memory) for window in windows)
        guesses.append(record.labels[np.argmax(evidence)])
    return macro_accuracy([excerpt.clip.label for excerpt in excerpts], guesses)


def speed_up(slow: Encoder, fast: Encoder, frontend: FrontEnd, excerpt: Excerpt) -> float:
    """The ratio of their CPU times for a second of a stream, taken in turns."""
    frames = excerpt.read(0, frontend.frames(1)).astype(np.float32)
    embedders = [Embedder(encoder, frontend) for encoder in (slow, fast)]
    times = np.empty((WINDOW_SECONDS + TIMED_SECONDS, 2))
    for row in times:
        for column, embedder in enumerate(embedders):
            start = time.perf_counter()
            embedder.embed_frames(frames, Situation())
            row[column] = time.perf_counter() - start
    slow_time, fast_time = np.percentile(times[WINDOW_SECONDS:], 25, axis=0)
    return slow_time / fast_time


def objection_to_int8(fp32: Candidate, int8: Candidate, speed_ratio: float) -> str | None:
    if (loss := fp32.accuracy - int8.accuracy) > MAX_INT8_LOSS:
        return f"int8 costs {100 * loss:.1f} points"
    return "int8 is no faster" if speed_ratio < MIN_INT8_SPEED_UP else None
