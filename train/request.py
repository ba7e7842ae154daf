"""From the options of `train.all` to a finished, reported run."""

import ctypes
import logging
import platform
from dataclasses import dataclass, field, replace
from datetime import timedelta
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator, InitProcessGroupKwargs

from edge.errors import HearsceneError, log
from edge.manifest import Clip, is_manifest, write_answers
from train.corpora import tut
from train.corpora.synthetic import generate
from train.data import load_data, load_test
from train.devices import response_curves
from train.duration import lengthened
from train.features import Excerpt, cache_folder, load_excerpts
from train.initial import load_donor
from train.job import Job
from train.pipeline import train
from train.recipe import load_recipe
from train.report.figures import summarise
from train.report.page import write_report
from train.run import Run, load_run
from train.scoring import Scorer
from train.stages.distil import check_teacher

SYNTHETIC_STEPS = 60


@dataclass(frozen=True)
class Request:
    recipe: str = "edge"
    data: Path | None = None
    unlabelled: list[Path] = field(default_factory=list)
    pretrain: list[Path] = field(default_factory=list)
    teacher: list[Path] = field(default_factory=list)
    microphones: Path | None = None
    init: Path | None = None
    test: Path | None = None
    out: Path | None = None
    seed: int | None = None
    max_steps: int | None = None
    changes: dict[str, Any] = field(default_factory=dict)  # laid over the recipe


def carry_out(request: Request) -> Run:
    seed = {} if request.seed is None else {"seed": request.seed}
    recipe = load_recipe(request.recipe, request.changes | seed)
    for option, stage in (("pretrain", "pretrain"), ("teacher", "distil")):
        if getattr(request, option) and stage not in recipe.stages:
            raise HearsceneError(f"--{option} needs a recipe with `{stage}` among its stages")
    if request.microphones and not any(own.microphones for own in recipe.augment.values()):
        raise HearsceneError("--microphones needs a recipe with [augment.NAME.microphones]")
    accelerator = _accelerator()
    with accelerator.main_process_first():  # it fills the feature cache for the others
        request = request if request.data else _with_synthetic_data(request)
        assert request.data
        data = load_data(recipe, request.data, request.unlabelled, request.pretrain)
        teachers = [load_run(path) for path in request.teacher]
        for teacher in teachers:
            check_teacher(teacher, data)
        donor = load_donor(request.init, recipe.frontend, data) if request.init else None
        test_clips: list[Clip] = []
        if request.test:
            taught = [clip for run in teachers for clip in run.heard(validated=False)]
            test_clips = load_test(request.test, data, [*taught, *(donor.heard if donor else [])])
        test = load_excerpts(test_clips, recipe.frontend)
    log.info(
        "%s: %d scenes; %d labelled, %d unlabelled and %d validation excerpts; on %s.",
        data.name, len(data.labels), *map(len, data.split[:3]), accelerator.device,
    )  # fmt: skip
    responses = (
        response_curves(request.microphones, recipe.frontend) if request.microphones else None
    )
    job = Job(lengthened(recipe, data), data, accelerator, responses, teachers, request.max_steps)
    run = train(job, Path(request.recipe).stem, request.out, Path("runs"), donor)
    if accelerator.is_main_process and (request.test or not (run.folder / "report.html").exists()):
        summary = _test(run, job, request.test, test_clips, test) if request.test else None
        log.info("Report: %s", write_report(run, summary))
    return run


def tune_for_cpu() -> None:
    if platform.libc_ver()[0] == "glibc":
        # Otherwise every large tensor is mapped and zeroed anew, at every step.
        trim_threshold, mmap_max = -1, -4
        ctypes.CDLL(None).mallopt(trim_threshold, (1 << 31) - 1)
        ctypes.CDLL(None).mallopt(mmap_max, 0)
    torch.set_flush_denormal(True)


def _accelerator() -> Accelerator:
    tune_for_cpu()
    # The other processes wait while the first computes features or validates.
    patient = [InitProcessGroupKwargs(timeout=timedelta(days=1))]
    if torch.cuda.is_available():
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        accelerator = Accelerator(
            mixed_precision="bf16" if native else "fp16", kwargs_handlers=patient
        )
    else:
        accelerator = Accelerator(cpu=True, kwargs_handlers=patient)
    if not accelerator.is_main_process:
        log.setLevel(logging.ERROR)
    return accelerator


def _with_synthetic_data(request: Request) -> Request:
    manifest = generate(cache_folder() / "synthetic")
    log.info(
        "No --data: training briefly on a generated, synthetic corpus (%s). Its accuracy means "
        "nothing. For real scenes, pass --data with a manifest or a folder of class folders.",
        manifest.parent,
    )
    return replace(request, data=manifest, max_steps=request.max_steps or SYNTHETIC_STEPS)


def _test(
    run: Run, job: Job, source: Path, clips: list[Clip], excerpts: list[Excerpt]
) -> dict[str, Any] | None:
    """Write predictions.csv, and summarise the clips that have a label."""
    if not excerpts:
        raise HearsceneError(f"{source}: has no audible audio")
    data, decision = job.data, job.recipe.decision
    network = run.network().to(job.accelerator.device)
    labelled = data.split.labelled + data.split.validation
    guesses = Scorer(network, labelled, data.labels, data.cities, decision).guess(excerpts)
    answers = {guess.clip: getattr(guess, decision.by) for guess in guesses}
    out = run.folder / "predictions.csv"
    manifest = source if is_manifest(source) and not tut.is_listing(source) else None
    write_answers(manifest, clips, [answers.get(clip) for clip in clips], out)
    log.info("Predictions: %s", out)
    if not (known := [guess for guess in guesses if guess.clip.label]):
        return None
    summary = summarise(known, data.labels, decision.by)
    log.info("Test macro accuracy: %.1f%%.", 100 * summary["macro_accuracy"])
    return summary
