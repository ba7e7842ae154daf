"""Classifies many clips on every core, in order. A bad clip costs only its own result."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import TypeVar

from edge.classifier import Classifier
from edge.errors import HearsceneError, describe, log
from edge.manifest import Clip
from edge.prediction import Prediction

CLIPS_PER_TASK = 8
Result = TypeVar("Result")
_inherited: Callable[[Clip], object]  # by the forked workers, model and all


def classify_clips(
    model: Classifier, clips: Sequence[Clip], city: str | None = None
) -> Iterator[Prediction | None]:
    """None stands for a clip whose fault has been logged."""

    def classify(clip: Clip) -> Prediction:
        place = clip.location or city
        return model.classify_file(clip.path, clip.start, clip.end, place, clip.record_time)

    return each_clip(classify, clips, min(CLIPS_PER_TASK, max(1, len(clips) // 16)))


def each_clip(
    work: Callable[[Clip], Result], clips: Sequence[Clip], per_task: int = 1
) -> Iterator[Result | None]:
    for result in _results(partial(_guarded, work), clips, per_task):
        if isinstance(result, HearsceneError):
            log.error("error: %s", result)
            yield None
        else:
            yield result


def require_all(results: int, clips: int) -> None:
    """The faults have been shown one by one; this makes the exit status say so."""
    if results < clips:
        if clips > 1:
            log.error("%d of %d clips could not be read.", clips - results, clips)
        raise SystemExit(1)


def _results(
    work: Callable[[Clip], Result], clips: Sequence[Clip], per_task: int
) -> Iterator[Result]:
    global _inherited
    can_fork = hasattr(os, "sched_getaffinity")  # Linux: elsewhere a fork is absent or unsafe
    workers = min(len(os.sched_getaffinity(0)), len(clips) // per_task) if can_fork else 1
    if workers < 2:
        yield from map(work, clips)
        return
    _inherited = work
    ignore_ctrl_c = (signal.signal, (signal.SIGINT, signal.SIG_IGN))
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), *ignore_ctrl_c)
    try:
        yield from pool.map(_run_inherited, clips, chunksize=per_task)  # type: ignore[misc]
    finally:
        pool.shutdown(cancel_futures=True)


def _run_inherited(clip: Clip) -> object:
    return _inherited(clip)


def _guarded(work: Callable[[Clip], Result], clip: Clip) -> Result | HearsceneError:
    try:
        return work(clip)
    except (HearsceneError, OSError) as error:
        return HearsceneError(describe(error))
