"""Writes report.json and report.html."""

import base64
import io
import json
from pathlib import Path
from typing import Any

import msgspec
from jinja2 import Environment
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from edge.storage import atomic
from train.run import Run

CURVES = {"loss": "Training loss", "accuracy": "Validation (head)", "kept": "Pseudo-labels kept"}


def write_report(run: Run, test: dict[str, Any] | None) -> Path:
    record = run.record
    report = {
        "run": run.folder.resolve().name,
        "corpus": record.corpus,
        "stages": record.stages,
        "validation": record.validation,
        "test": test,
        "recipe": msgspec.to_builtins(record.recipe),
    }
    template = (Path(__file__).parent / "report.html").read_text("utf-8")
    page = Environment(autoescape=True).from_string(template)
    html = page.render(report, curves=_curves(record.stages))
    for name, text in {"report.json": json.dumps(report, indent=1), "report.html": html}.items():
        with atomic(run.folder / name) as draft:
            draft.write_text(text, "utf-8")
    return run.folder / "report.html"


def _curves(stages: list[dict[str, Any]]) -> str:
    """An SVG picture, in base64."""
    present = {name for stage in stages for point in stage["curve"] for name in point}
    names = [name for name in CURVES if name in present]
    figure = Figure(figsize=(3.6 * len(names), 3.4), layout="constrained")
    for name, axes in zip(names, figure.subplots(1, len(names), squeeze=False)[0], strict=True):
        done = 0
        for stage in stages:
            points = [point for point in stage["curve"] if name in point]
            steps, values = [done + p["step"] for p in points], [p[name] for p in points]
            axes.plot(steps, values, ".-", label=stage["name"])
            done += stage["curve"][-1]["step"]
        axes.set(title=CURVES[name], xlabel="step")
        axes.spines[["top", "right"]].set_visible(False)
        if name != "loss":
            axes.set_ylim(0, 1.03)
            axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    picture = io.BytesIO()
    figure.savefig(picture, format="svg")
    return base64.b64encode(picture.getvalue()).decode()
