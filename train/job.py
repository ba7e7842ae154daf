"""What a stage is handed: the recipe, the data, and a way into the loop."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from accelerate import Accelerator
from torch import Tensor

from edge.metrics import macro_accuracy
from models.network import Network
from train.augment import Augmenter
from train.batches import Pool
from train.data import Data, one_hot
from train.features import Excerpt
from train.inference import excerpt_logits
from train.kernel import solve_kernel
from train.loop import Point, Step, Task, fit
from train.recipe import Augment, Recipe, Stage
from train.run import Run


@dataclass(frozen=True)
class Job:
    recipe: Recipe
    data: Data
    accelerator: Accelerator
    responses: Tensor | None = None  # of real microphones
    teachers: Sequence[Run] = ()
    max_steps: int | None = None
    refitting: bool = False

    def augmenter(self, name: str | None) -> Augmenter:
        settings = self.recipe.augment[name] if name else Augment()
        return Augmenter(settings, self.recipe.frontend, self.responses).to(self.accelerator.device)

    def pool(
        self, settings: Stage, excerpts: Sequence[Excerpt], targets: np.ndarray | None = None
    ) -> Pool:
        """Every second of audio is equally likely. The default targets are the true labels."""
        targets = one_hot(excerpts, self.data.labels) if targets is None else targets
        lengths = np.array([excerpt.frames for excerpt in excerpts], float)
        return Pool(excerpts, targets, settings.batch_size, settings.balanced, lengths)

    def fit(
        self,
        network: Network,
        checkpoint: Path,
        settings: Stage,
        pools: Sequence[Pool],
        step: Step,
        round_of: tuple[int, int] = (1, 1),
        validate: bool = True,
    ) -> list[Point]:
        """Train for the stage, or for round m of its n. An epoch is one pass over the last pool."""
        crop_frames = self.recipe.frontend.frames(settings.crop_seconds)
        crops = sum(max(1, round(e.frames / crop_frames)) for e in pools[-1].excerpts)
        epoch_steps = math.ceil(crops / pools[-1].batch_size)
        steps = min(settings.steps or math.inf, (settings.epochs or math.inf) * epoch_steps)
        steps *= self.recipe.refit.length if self.refitting else 1
        number, rounds = round_of
        steps = max(1, int(min(steps, self.max_steps or math.inf) / rounds))
        task = Task(
            title=checkpoint.stem,
            settings=settings,
            pools=pools,
            step=step,
            steps=steps,
            steps_before=steps * (number - 1),
            stage_steps=steps * rounds,
            epoch_steps=epoch_steps,
            crop_frames=crop_frames,
            cities=self.data.cities,
            seed=zlib.crc32(f"{self.recipe.seed} {checkpoint.stem}".encode()),
            validate=self._head_accuracy if validate and self.data.split.validation else None,
        )
        # Once a stage, on its last guesses. A checkpoint already holds the solution.
        if number == rounds and not checkpoint.exists():
            solve_kernel(network, task, self.augmenter(settings.augment), self.accelerator.device)
        return fit(network, task, checkpoint, self.accelerator)

    def _head_accuracy(self, network: Network) -> float:
        excerpts, labels = self.data.split.validation, self.data.labels
        guesses = excerpt_logits(network, excerpts, self.data.cities).argmax(1)
        return macro_accuracy([e.clip.label for e in excerpts], [labels[at] for at in guesses])
