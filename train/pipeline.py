"""Runs a job's stages into a run folder, reusing any that are already done."""

import errno
import shutil
from copy import deepcopy
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout

from edge.errors import HearsceneError, log
from models.build import build_network
from models.network import Network
from train.checkpoints import load_checkpoint, save_checkpoint
from train.job import Job
from train.plan import PlannedStage, digest, plan
from train.report.figures import summarise
from train.run import FORMAT, Run, RunRecord, is_finished, load_run, save_run
from train.scoring import Scorer
from train.stages import STAGES
from train.transplant import Donor, transplant

STAGES_FOLDER, DONE = "stages", "done.pt"
RESUMABLE = "The finished work is kept; the same command resumes it."


def train(job: Job, recipe_name: str, out: Path | None, runs: Path, donor: Donor | None) -> Run:
    """Without `out`, the folder under `runs` is named after everything that shapes the result."""
    stages = plan(job, donor)
    key = digest(stages[-1].key, job.recipe.decision)
    folder = out or runs / f"{recipe_name}-{key[:8]}"
    if is_finished(folder):
        if load_run(folder).record.key != key:
            raise HearsceneError(
                f"{folder}: holds a finished run of another recipe, seed or corpus. Choose another "
                "--out beside it; the stages they share will be reused."
            )
        log.info("%s is already finished.", folder)
        return load_run(folder)
    lock = FileLock(folder / STAGES_FOLDER / f".lock-{job.accelerator.process_index}", timeout=0)
    try:
        with lock:
            _train(job, stages, folder, key, recipe_name, donor)
    except Timeout as error:
        raise HearsceneError(f"{folder}: another process is training it") from error
    except torch.OutOfMemoryError as error:
        cause = "the GPU is out of memory. Free it, or lower batch_size"
        raise HearsceneError(f"{folder}: {cause}. {RESUMABLE}") from error
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise HearsceneError(f"{folder}: the disk is full. Free some space. {RESUMABLE}") from error
    job.accelerator.wait_for_everyone()
    return load_run(folder)


def _train(
    job: Job, stages: list[PlannedStage], folder: Path, key: str, name: str, donor: Donor | None
) -> None:
    recipe, data = job.recipe, job.data
    torch.manual_seed(recipe.seed)
    network = build_network(recipe.network, recipe.frontend, len(data.labels), len(data.cities))
    if donor:
        try:
            transplant(donor, network, data.labels, data.cities)
        except ValueError as error:
            raise HearsceneError(f"--init does not fit the recipe: {error}") from error
    network.to(job.accelerator.device)
    start = validated = deepcopy(network.state_dict())
    results, validation, refitting = [], None, False
    for stage in stages:
        if stage.job.refitting and not refitting and recipe.refit.restart:
            network.load_state_dict(start)
        refitting = stage.job.refitting
        curve = _run_stage(stage, network, folder)
        result: dict[str, Any] = {"name": stage.title, "curve": curve}
        if not refitting:
            validated = deepcopy(network.state_dict())
            start = validated if stage.name == "pretrain" else start
            if data.split.validation and job.accelerator.is_main_process:
                validation = _validate(stage, network)
                result |= {rule: validation[rule] for rule in ("head", "knn")}
        results.append(result)
    if job.accelerator.is_main_process:
        record = RunRecord(
            FORMAT, key, name, recipe, data.name, data.labels, data.cities,
            sorted(data.split.held_recordings), results, validation,
        )  # fmt: skip
        weights = {"final": network.state_dict(), "validated": validated}
        prior = [*(donor.heard if donor else []), *data.pretraining_clips()]
        save_run(folder, record, weights, data.clips, prior)


def _run_stage(stage: PlannedStage, network: Network, folder: Path) -> list[dict[str, float]]:
    accelerator = stage.job.accelerator
    own = folder / STAGES_FOLDER / f"{stage.title}-{stage.key}"
    beside = folder.resolve().parent.glob(f"*/{STAGES_FOLDER}/{own.name}/{DONE}")
    found = own / DONE if (own / DONE).exists() else next(beside, None)
    accelerator.wait_for_everyone()
    if found:
        log.info("%s is reused from %s.", stage.title, found.parents[2])
        done = load_checkpoint(found)
        network.load_state_dict(done["weights"])
    else:
        torch.manual_seed(stage.job.recipe.seed)
        curve = STAGES[stage.name].run(stage.job, network, own / "work" / f"{stage.title}.pt")
        done = {"weights": network.state_dict(), "curve": curve}
    if accelerator.is_main_process:
        save_checkpoint(done, own / DONE)
        shutil.rmtree(own / "work", ignore_errors=True)
    return done["curve"]


def _validate(stage: PlannedStage, network: Network) -> dict[str, Any]:
    data, decision = stage.job.data, stage.job.recipe.decision
    scorer = Scorer(network, data.split.labelled, data.labels, data.cities, decision)
    summary = summarise(scorer.guess(data.split.validation), data.labels, decision.by)
    accuracies = [100 * summary[rule]["macro_accuracy"] for rule in ("head", "knn")]
    log.info(
        "%s: validation macro accuracy %.1f%% by the head, %.1f%% by KNN.", stage.title, *accuracies
    )
    return summary | {
        "unvalidated": data.split.unvalidated,
        "optimistic": not data.recordings_known,
    }
