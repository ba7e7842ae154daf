"""Scene scores from nearness to stored examples. Its tables are solved for, not descended to."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

COMPONENTS = 64


class KernelRegression(nn.Module):
    """With a few places per scene, this holds up in new ones far better than a trained layer."""

    origin: Tensor
    projection: Tensor
    centres: Tensor
    weights: Tensor  # one row per scene
    frames: Tensor  # the length of the windows that it was solved on

    def __init__(self, inputs: int, centres: int, scenes: int) -> None:
        super().__init__()
        self.register_buffer("origin", torch.zeros(inputs))
        self.register_buffer("projection", torch.zeros(COMPONENTS, inputs))
        self.register_buffer("centres", torch.zeros(centres, COMPONENTS))
        self.register_buffer("weights", torch.zeros(scenes, centres))
        self.register_buffer("frames", torch.ones(()))

    def forward(self, statistics: Tensor) -> Tensor:
        """Near one for the right scene, and near zero for all when far from every centre."""
        return F.linear(nearness(self.project(statistics), self.centres), self.weights)

    def project(self, statistics: Tensor) -> Tensor:
        return F.linear(statistics - self.origin, self.projection)


def nearness(points: Tensor, centres: Tensor) -> Tensor:
    """exp(-distance² / 2), for each point and centre."""
    products = F.linear(points, centres, (centres * centres).sum(1) / -2)
    return (products - (points * points).sum(1, keepdim=True) / 2).exp()
