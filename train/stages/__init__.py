"""One module per stage.

Each has `lacks(job)`, which names the missing data if it cannot run, and
`run(job, network, checkpoint)`, which trains the network in place and returns its curve.
"""

from types import ModuleType

from train.stages import distil, fixmatch, pretrain, pseudo_label, supervised

STAGES: dict[str, ModuleType] = {
    "pretrain": pretrain,
    "supervised": supervised,
    "fixmatch": fixmatch,
    "pseudo_label": pseudo_label,
    "distil": distil,
}
