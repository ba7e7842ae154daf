"""How a layer sees past the ends of its input: by padding, or by state from the last call.

Networks are written once against this, so training and streaming cannot drift apart.
Time is axis 2 of an image (batch, channels, time, bands) and axis 1 of a sequence.
"""

from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class Whole:
    """The input is the entire window."""

    def convolve(self, conv: nn.Conv2d, image: Tensor, causal: bool = False) -> Tensor:
        """`conv` pads bands only."""
        overlap = conv.kernel_size[0] - conv.stride[0]
        if causal:
            return conv(F.pad(image, (0, 0, overlap, 0)))
        padding = (overlap // 2, int(conv.padding[1]))
        return F.conv2d(image, conv.weight, conv.bias, conv.stride, padding)

    def with_past(self, sequence: Tensor, steps: int) -> Tensor:
        """`sequence` behind the `steps` before it, which are zero at the start."""
        return F.pad(sequence, (0, 0, steps, 0))

    def window(self, sequence: Tensor, steps: int) -> Tensor:
        """What to pool over."""
        return sequence

    def blocks(self, sequence: Tensor, steps: int) -> Tensor:
        """Each `steps` side by side, as one step. Any left over at the end are dropped."""
        whole = sequence.shape[1] // steps * steps
        return sequence[:, :whole].reshape(len(sequence), -1, steps * sequence.shape[2])


class Streamed(Whole):
    """The input is only what is new. With no `state`, it starts a stream."""

    def __init__(self, state: Iterable[Tensor] = ()) -> None:
        self._old = iter(state)
        self.initial_shapes: list[list[int]] = []
        self.state: list[Tensor] = []

    def convolve(self, conv: nn.Conv2d, image: Tensor, causal: bool = False) -> Tensor:
        # Symmetric padding starts with half the overlap, so its output lags by the other half.
        overlap = conv.kernel_size[0] - conv.stride[0]
        return conv(self._join(image, 2, overlap if causal else overlap // 2, overlap))

    def with_past(self, sequence: Tensor, steps: int) -> Tensor:
        return self._join(sequence, 1, steps, steps)

    def window(self, sequence: Tensor, steps: int) -> Tensor:
        self._join(sequence, 1, 0, steps)
        return self.state[-1]

    def blocks(self, sequence: Tensor, steps: int) -> Tensor:
        return sequence.reshape(len(sequence), -1, steps * sequence.shape[2])  # calls are whole

    def _join(self, new: Tensor, axis: int, initial: int, kept: int) -> Tensor:
        old = next(self._old, None)
        if old is None:
            shape = [initial if index == axis else size for index, size in enumerate(new.shape)]
            self.initial_shapes.append(shape)
            old = new.new_zeros(shape)
        joined = torch.cat([old, new], axis)
        self.state.append(joined[:, :, -kept:] if axis == 2 else joined[:, -kept:])
        return joined
