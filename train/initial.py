"""`--init`: weights from an earlier run, an official SE-Trans checkpoint or PANNs' CNN10."""

import json
import re
from pathlib import Path

import msgspec
import numpy as np
import torch
from torch import Tensor

from edge.errors import HearsceneError, log
from edge.frontend import FrontEnd, mel_filters
from edge.manifest import overlap
from models.settings import NetworkSettings
from train.checkpoints import load_checkpoint
from train.data import Data
from train.run import load_run
from train.transplant import CITY_TABLE, Donor

PANNS_FRONTEND = FrontEnd(32_000, 1024, 1024, 320, 64, 50.0, 14_000.0, "slaney", 2)
SE_TRANS_FRONTEND = FrontEnd(44_100, 2048, 1764, 882, 64, 50.0, 22_050.0, "slaney", 1)
# The order of the rows in a checkpoint that the official baseline trained on CAS.
CAS_SCENES = [
    "Bus", "Airport", "Metro", "Restaurant", "Shopping mall", "Public square", "Urban park",
    "Traffic street", "Construction site", "Bar",
]  # fmt: skip
CAS_CITIES = [
    "Xi'an", "Xianyang", "Changchun", "Jinan", "Hefei", "Sanya", "Nanning", "Haikou", "Guilin",
    "Guangzhou", "Chongqing", "Shenyang", "Beijing", "Baishan", "Taiyuan", "Tianjin", "Nanchang",
    "Shanghai", "Luoyang", "Liupanshui", "Shangrao", "Dandong",
]  # fmt: skip
RENAMED = {
    "encoder.layers.": "layers.",
    "fc.": "head.",
    "location_embedding.": "fusion.city.",
    "time_mapping.": "fusion.time.",
    "fusion_layer.": "fusion.mix.",
}


def load_donor(path: Path, frontend: FrontEnd, data: Data) -> Donor:
    if path.is_dir():
        run = load_run(path)
        _require(path, run.record.recipe.frontend, frontend, run.record.recipe.network)
        # Its refit may have heard our validation recordings where its earlier self has not.
        held = data.split.held_clips()
        heard = {validated: run.heard(validated) for validated in (False, True)}
        earlier = bool(overlap(heard[False], held))
        if earlier and overlap(heard[True], held):
            log.warning("warning: %s has heard validation audio, which flatters it", path)
            earlier = False
        weights = run.network(validated=earlier).state_dict()
        return Donor(weights, run.record.labels, run.record.cities, heard[earlier])
    return import_checkpoint(path, frontend)


def import_checkpoint(path: Path, frontend: FrontEnd) -> Donor:
    saved = load_checkpoint(path)
    table = saved.get("model_state_dict") or saved.get("model") or saved
    theirs = {
        str(name).removeprefix("module."): value
        for name, value in (table.items() if isinstance(table, dict) else [])
        if isinstance(value, Tensor)
    }
    weights = {_renamed(name): value for name, value in theirs.items()}
    if "conv_block1.conv1.weight" in theirs:
        _require(path, PANNS_FRONTEND, frontend)
        filters, ours = theirs.get("logmel_extractor.melW"), mel_filters(frontend)
        if filters is not None and (
            filters.shape != ours.shape or not np.allclose(filters, ours, atol=1e-5)
        ):
            raise HearsceneError(f"{path}: its mel filters are not those of PANNs' CNN10")
        return Donor(weights, [], [])
    if "SE_block1.conv1.weight" not in theirs:
        raise HearsceneError(
            f"{path}: is neither an official SE-Trans nor a PANNs CNN10 checkpoint"
        )
    _require(path, SE_TRANS_FRONTEND, frontend)
    if (cities := weights.get(CITY_TABLE)) is not None:
        weights[CITY_TABLE] = torch.cat([cities.mean(0, keepdim=True), cities])
    is_cas = len(weights.get("head.bias", [])) == len(CAS_SCENES)
    return Donor(weights, CAS_SCENES if is_cas else [], CAS_CITIES)


def _renamed(name: str) -> str:
    name = re.sub(r"^(?:conv|SE)_block(\d)", lambda found: f"blocks.{int(found[1]) - 1}", name)
    return next(
        (new + name[len(old) :] for old, new in RENAMED.items() if name.startswith(old)), name
    )


def _require(
    path: Path, theirs: FrontEnd, ours: FrontEnd, network: NetworkSettings | None = None
) -> None:
    if theirs != ours:
        tables = _toml("frontend", theirs) + (_toml("network", network) if network else "")
        raise HearsceneError(
            f"{path}: was trained on another front end than the recipe's. To start from it, put "
            f"this in a recipe that extends yours:{tables}"
        )


def _toml(name: str, settings: msgspec.Struct) -> str:
    table = msgspec.to_builtins(settings)
    lines = (f"{key} = {json.dumps(value)}" for key, value in table.items() if value is not None)
    return "\n".join(["", f"[{name}]", *lines])
