"""Moves weights into a network whose scenes or cities may differ."""

from collections.abc import Sequence
from typing import NamedTuple

from torch import Tensor

from edge.labels import label_key
from edge.manifest import Clip
from models.network import Network

CITY_TABLE = "fusion.city.weight"
BY_SCENE = ("head.", "kernel.weights")


class Donor(NamedTuple):
    weights: dict[str, Tensor]
    labels: Sequence[str]
    cities: Sequence[str]  # the rows of the city table after `unknown`
    heard: Sequence[Clip] = ()  # what it was trained on, where that is known


def transplant(
    donor: Donor, network: Network, labels: Sequence[str], cities: Sequence[str]
) -> None:
    """Rows of the head and of the city table go by name; the rest of them stay as they are.

    Raises ValueError unless the donor has every weight of the encoder.
    """
    state = network.state_dict()
    for name, own in state.items():
        theirs = donor.weights.get(name)
        if theirs is None and name.startswith(("head.", "fusion.")):
            continue
        by_row = name.startswith(BY_SCENE) or name == CITY_TABLE
        if theirs is None or theirs.shape[by_row:] != own.shape[by_row:]:
            found = "absent" if theirs is None else tuple(theirs.shape)
            raise ValueError(
                f"{name} is {found}, and the recipe's network needs {tuple(own.shape)}"
            )
        if name == CITY_TABLE:
            _copy_rows(theirs, ["", *donor.cities], own, ["", *cities])
        elif by_row:
            _copy_rows(theirs, donor.labels, own, labels)
        else:
            own.copy_(theirs)


def _copy_rows(source: Tensor, names: Sequence[str], target: Tensor, wanted: Sequence[str]) -> None:
    rows = {label_key(name): row for name, row in zip(names, source, strict=False)}
    for index, name in enumerate(wanted):
        if label_key(name) in rows:
            target[index] = rows[label_key(name)]
