"""Adam, and Muon for the hidden layers."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from train.recipe import Stage

MUON_RATE = 5.0  # times the stage's learning rate
MOMENTUM = 0.9
NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
MIN_MATRIX_SIDE = 24


class Muon(torch.optim.AdamW):
    """Orthogonalised momentum (Jordan et al., 2024) for hidden matrices; AdamW for the rest.

    torch's own Muon takes no convolutions, and works in bfloat16, which most CPUs only emulate.
    """

    def __init__(self, network: nn.Module, settings: Stage) -> None:
        hidden = {
            weight: None
            for name, weight in network.named_parameters()
            if weight.ndim > 1 and not name.startswith("head.")
            if min(len(weight), weight[0].numel()) >= MIN_MATRIX_SIDE
        }
        rest = [weight for weight in network.parameters() if weight not in hidden]
        groups = [{"params": rest}, {"params": list(hidden)}]
        super().__init__(groups, weight_decay=settings.weight_decay, foreach=True)

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        group = self.param_groups[1]
        rate = MUON_RATE * group["lr"]
        for weight in _with_gradients(group["params"]):
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
            self.state[weight].setdefault("step", torch.zeros(()))  # AdamW's loader expects one
            momentum.lerp_(weight.grad, 1 - MOMENTUM)
            update = _orthogonalised(weight.grad.lerp(momentum, MOMENTUM).flatten(1))  # type: ignore[union-attr]
            weight.mul_(1 - rate * group["weight_decay"]).sub_(
                update.view(weight.shape), alpha=rate
            )
            weight.grad = None  # so that AdamW passes it by
        super().step()


def build_optimizer(network: nn.Module, settings: Stage) -> torch.optim.Optimizer:
    if settings.optimizer == "muon":
        return Muon(network, settings)
    return torch.optim.AdamW(network.parameters(), weight_decay=settings.weight_decay, fused=True)


def _with_gradients(weights: Iterable[Tensor]) -> list[Tensor]:
    return [weight for weight in weights if weight.grad is not None]


def _orthogonalised(matrix: Tensor) -> Tensor:
    linear, cubic, quintic = NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(4):
        gram = matrix @ matrix.T
        matrix = linear * matrix + (cubic * gram + quintic * gram @ gram) @ matrix
    return matrix
