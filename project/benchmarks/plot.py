"""Draws docs/images/speed.png from the results of `benchmarks.speed presets`."""

from statistics import mean

from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

from scripts import corpora

from . import raw_text, runs, speed

PICTURE = corpora.PROJECT.parent / "docs" / "images" / "speed.png"
# Eberts and Ulges, "Span-based Joint Entity and Relation Extraction with Transformer Pre-training".
SPERT = 71.5


def main() -> None:
    speeds = runs.kept("speed", "presets", speed.presets)
    bert = speeds["BERT-base"]["words_per_second"]
    figure = Figure(figsize=(7.2, 4), dpi=130, layout="constrained")
    axes = figure.subplots()
    points = {
        way: (
            speeds[way]["words_per_second"],
            100 * mean(row["f"] for row in raw_text.results_of(way, "conll04")),
        )
        for way in raw_text.WAYS
    }
    axes.scatter(*zip(*points.values(), strict=True), s=50, label="spacy_lrfr: measured")
    published = "SpERT: published F1, at the measured speed of a BERT-base forward pass"
    axes.scatter(bert, SPERT, s=50, facecolors="none", edgecolors="0.25", label=published)
    for name, point in (points | {"SpERT (published)": (bert, SPERT)}).items():
        lift = 8 if name in points else -13
        axes.annotate(name, point, (0, lift), textcoords="offset points", ha="center", fontsize=9)
    axes.set(xscale="log", xlabel="Words a second from raw text, one thread")
    axes.set(ylabel="CoNLL04 F1 from raw text")
    axes.margins(x=0.15, y=0.25)
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(loc="lower left", framealpha=1, fontsize=8)
    figure.savefig(PICTURE)
    print(f"Wrote {PICTURE}")


if __name__ == "__main__":
    main()
