"""The `[network]` table of a recipe."""

from typing import Annotated

from msgspec import Meta, Struct

Share = Annotated[float, Meta(ge=0, le=1)]
Width = Annotated[int, Meta(ge=1, le=4096)]
Channels = Annotated[tuple[Width, ...], Meta(min_length=1, max_length=5)]


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    """A table of a recipe."""


class Cnn10Settings(Settings, tag="cnn10", frozen=True):
    channels: Channels = (64, 128, 256, 512)
    rfn: Share | None = None  # RFN's λ
    block_dropout: Share = 0.2
    dropout: Share = 0.5


class SeTransSettings(Settings, tag="se_trans", frozen=True):
    channels: Channels = (64, 128)
    rfn: Share | None = None
    heads: Width = 8
    feedforward: Width = 32
    layers: Annotated[int, Meta(ge=1, le=64)] = 1
    dropout: Share = 0.1
    situation_size: Annotated[int, Meta(ge=0, le=4096)] = 0  # of the city and time embeddings
    situation_dropout: Share = 0.2

    def __post_init__(self) -> None:
        if self.channels[-1] % self.heads:
            raise ValueError("`heads` must divide the last of `channels`")


class MotionSettings(Settings, tag="motion", frozen=True):
    channels: Channels = (32, 48, 64, 64)
    width: Width = 160  # of each step that is pooled
    embedding_size: Width = 48
    dropout: Share = 0.1
    shape_share: Annotated[float, Meta(gt=0, lt=1)] = 0.3  # the spectrum's say in a decision
    kernel_share: Annotated[float, Meta(ge=0, lt=1)] = 0.0  # of the rest; the CNN has the remainder
    kernel_centres: Width = 600


NetworkSettings = Cnn10Settings | SeTransSettings | MotionSettings
