"""Draws accuracy against CPU for some bundles, measuring both."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter

from benchmarks import conditions
from benchmarks.accuracy import measure
from benchmarks.timing import cpu_milliseconds
from benchmarks.yamnet import yamnet
from edge import Classifier
from edge.commands.bench import noise, one_second


def main() -> None:
    parser = conditions.parser(__doc__)
    parser.add_argument("bundles", nargs="+", metavar="TITLE=BUNDLE")
    parser.add_argument("--yamnet", type=Path, required=True, help="yamnet.tflite")
    parser.add_argument("--out", type=Path, default=Path("docs/images/accuracy-cpu.png"))
    arguments = parser.parse_args()
    models = {
        title: Classifier.load(folder, None)
        for title, folder in (word.split("=") for word in arguments.bundles)
    }
    rate, places = conditions.RATE, conditions.read_places(arguments.test)
    microphones = conditions.any_of(conditions.read_responses(arguments.microphones))
    rivals = {title: one_second(model.stream(rate), noise(rate)) for title, model in models.items()}
    times = cpu_milliseconds(rivals | {"YAMNet": yamnet(arguments.yamnet)}, calls=100)
    figure = Figure(figsize=(7.5, 3.8), layout="constrained")
    axes = figure.subplots()
    for index, (title, model) in enumerate(models.items()):
        cost = times[title] / times["YAMNet"]
        clean, shifted = (
            100 * measure(model, places, e)["macro_accuracy"] for e in (None, microphones)
        )
        print(f"{title}: {cost:.2f}× YAMNet, {clean:.1f}% and {shifted:.1f}%", flush=True)
        axes.plot([cost, cost], [clean, shifted], color="#b8c0ca")
        axes.plot(cost, clean, "o", color="#2b7bba", label="" if index else "new places")
        axes.plot(cost, shifted, "s", color="#e08a2c", label="" if index else "new microphones")
        axes.annotate(title, (cost, clean), (-8, -4), textcoords="offset points", ha="right")
    axes.axvline(1, color="#5b6775", linestyle=":", label="YAMNet's CPU")
    axes.set(xscale="log", ylim=(0, 100), xlabel="CPU when listening, relative to YAMNet")
    axes.set(ylabel="macro accuracy, %", title="TUT 2016, resynthesised from log-mel spectrograms")
    axes.margins(x=0.35)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set(major_formatter=FormatStrFormatter("%g×"), minor_formatter=NullFormatter())
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower left", frameon=False)
    figure.savefig(arguments.out, dpi=110)


if __name__ == "__main__":
    main()
