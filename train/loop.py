"""The one training loop. Killed at any moment, it resumes to the same result."""

import math
import time
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import asdict, dataclass, field
from pathlib import Path

import torch
from accelerate import Accelerator
from accelerate.utils import broadcast
from torch import Tensor, nn
from torch.utils.data import DataLoader
from tqdm import tqdm

from edge.errors import HearsceneError
from models.network import Network
from train.batches import Batch, Pool, StepBatches
from train.checkpoints import load_checkpoint, save_checkpoint
from train.optimizers import build_optimizer
from train.recipe import Stage

CHECKPOINT_SECONDS = 20
CURVE_POINTS = 20
VALIDATIONS = 4
WARM_UP_SHARE = 0.05
DECAY_SHARE = 0.7
GPU_LOADERS = 4  # on a CPU, reading is a few percent of a step and workers would only take cores

# From the model and one batch per pool, to the loss and anything else worth a curve.
Step = Callable[[nn.Module, list[Batch]], dict[str, Tensor]]
Point = dict[str, float]


@dataclass(frozen=True)
class Task:
    title: str
    settings: Stage
    pools: Sequence[Pool]
    step: Step
    steps: int
    steps_before: int  # in the stage's earlier rounds, which share one schedule
    stage_steps: int
    epoch_steps: int
    crop_frames: int
    cities: Sequence[str]
    seed: int
    validate: Callable[[Network], float] | None


@dataclass
class Progress:
    step: int = 0
    curve: list[Point] = field(default_factory=list)
    recent: dict[str, list[float]] = field(default_factory=dict)
    best_accuracy: float = -1.0
    best_step: int = 0
    best_weights: dict[str, Tensor] | None = None
    finished: bool = False


def fit(network: Network, task: Task, checkpoint: Path, accelerator: Accelerator) -> list[Point]:
    """Train `network` in place and return its curve."""
    optimizer = build_optimizer(network, task.settings)
    progress = Progress()
    if checkpoint.exists():
        saved = load_checkpoint(checkpoint)
        network.load_state_dict(saved["weights"])
        progress = Progress(**saved["progress"])
        if progress.finished:
            return progress.curve
        optimizer.load_state_dict(saved["optimizer"])

    def save() -> None:
        if accelerator.is_main_process:
            state = {"weights": network.state_dict(), "progress": asdict(progress)}
            resume = {} if progress.finished else {"optimizer": optimizer.state_dict()}
            save_checkpoint(state | resume, checkpoint)

    model, stepper = accelerator.prepare(network, optimizer)
    try:
        _run(model, network, stepper, task, progress, save, accelerator)
    finally:
        accelerator.unwrap_model(model, keep_fp32_wrapper=False)
        accelerator.free_memory()
    if progress.best_weights:
        network.load_state_dict(progress.best_weights)
    for own in network.state_dict().values():  # each process has its own batch norm statistics
        own.copy_(broadcast(own.contiguous()))
    progress.finished, progress.best_weights = True, None
    save()
    accelerator.wait_for_everyone()
    return progress.curve


def _run(
    model: nn.Module,
    network: Network,
    optimizer: torch.optim.Optimizer,
    task: Task,
    progress: Progress,
    save: Callable[[], None],
    accelerator: Accelerator,
) -> None:
    process, on_gpu = accelerator.process_index, accelerator.device.type == "cuda"
    loader = DataLoader(
        StepBatches(
            task.pools, task.crop_frames, task.cities, task.seed, process, accelerator.num_processes
        ),
        batch_size=None,
        sampler=range(progress.step, task.steps),
        num_workers=GPU_LOADERS * on_gpu,
        pin_memory=on_gpu,
    )
    bar = tqdm(
        loader, task.title, task.steps, initial=progress.step, unit="step", disable=process > 0,
        mininterval=1,
    )  # fmt: skip
    saved_at = time.monotonic()
    model.train()
    for batches in bar:
        _seed(hash((task.seed, progress.step, process)), on_gpu)
        for group in optimizer.param_groups:
            group["lr"] = task.settings.learning_rate * _rate(
                task, task.steps_before + progress.step
            )
        measures = task.step(model, [batch.to(accelerator.device) for batch in batches])
        optimizer.zero_grad()
        accelerator.backward(measures["loss"])
        values = accelerator.reduce(torch.stack([*measures.values()]).detach(), "mean").tolist()
        if not all(map(math.isfinite, values)):
            raise HearsceneError(
                f"{task.title}: the loss is NaN at step {progress.step + 1}. Lower this stage's "
                "learning_rate; the same command then goes on from the end of the stage before."
            )
        optimizer.step()
        progress.step += 1
        for name, value in zip(measures, values, strict=True):
            progress.recent.setdefault(name, []).append(value)
        if point := _record(network, task, progress):
            bar.set_postfix({name: point[name] for name in point if name != "step"}, refresh=False)
        if _out_of_patience(task, progress, accelerator):
            break
        if time.monotonic() - saved_at > CHECKPOINT_SECONDS:
            save()
            saved_at = time.monotonic()
    bar.close()


def _seed(seed: int, on_gpu: bool) -> None:
    # torch.manual_seed also queues a traceback for every absent accelerator, which is slow.
    torch.default_generator.manual_seed(seed)
    if on_gpu:
        torch.cuda.manual_seed(seed)


def _rate(task: Task, step: int) -> float:
    settings = task.settings
    if settings.schedule == "step":
        return settings.decay ** (step // task.epoch_steps // settings.decay_epochs)
    if settings.schedule == "linear":
        rise = (step + 1) / (WARM_UP_SHARE * task.stage_steps)
        return min(rise, 1, (1 - step / task.stage_steps) / DECAY_SHARE)
    return 1


def _record(network: Network, task: Task, progress: Progress) -> Point | None:
    step, patient = progress.step, task.settings.patience_epochs
    every = task.epoch_steps if patient else math.ceil(task.stage_steps / VALIDATIONS)
    validating = task.validate and (step % every == 0 or step == task.steps)
    if not (validating or step % math.ceil(task.steps / CURVE_POINTS) == 0):
        return None
    point: Point = {name: sum(values) / len(values) for name, values in progress.recent.items()}
    point["step"], progress.recent = step, {}
    if task.validate and validating:
        point["accuracy"] = task.validate(network)
        network.train()
        if patient and point["accuracy"] > progress.best_accuracy:
            progress.best_accuracy, progress.best_step = point["accuracy"], step
            progress.best_weights = deepcopy(network.state_dict())
    progress.curve.append(point)
    return point


def _out_of_patience(task: Task, progress: Progress, accelerator: Accelerator) -> bool:
    patience = task.settings.patience_epochs
    if not (patience and task.validate) or progress.step % task.epoch_steps:
        return False
    if progress.step - progress.best_step >= patience * task.epoch_steps:
        accelerator.set_trigger()
    return bool(accelerator.check_trigger())  # all processes stop together
