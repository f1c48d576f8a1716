"""Draws docs/images/speed.png from the results of `benchmarks.speed pipelines`."""

from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

from scripts import corpora

from . import runs, speed

PICTURE = corpora.PROJECT.parent / "docs" / "images" / "speed.png"
# Wu and He, "Enriching Pre-trained Language Model with Entity Information for Relation
# Classification".
R_BERT = 89.25
_LABEL_OFFSETS = {"paper, en_core_web_lg": (-48, 0), "fast, blank:en": (-36, 12)}


def main() -> None:
    results = runs.kept("speed", "pipelines", speed.pipelines)
    bert = results.pop("BERT-base")["words_per_second"]
    figure = Figure(figsize=(7.2, 4), dpi=130, layout="constrained")
    axes = figure.subplots()
    points = {name: (row["words_per_second"], 100 * row["f"]) for name, row in results.items()}
    axes.scatter(*zip(*points.values(), strict=True), s=50, label="spacy_lrfr: measured")
    published = "R-BERT: published F1, at the measured speed of a BERT-base forward pass"
    axes.scatter(bert, R_BERT, s=50, facecolors="none", edgecolors="0.25", label=published)
    for name, point in (points | {"R-BERT (published)": (bert, R_BERT)}).items():
        text = name.replace("en_core_web_", "").replace("blank:en", "no parser")
        offset = _LABEL_OFFSETS.get(name, (8, 0))
        axes.annotate(text, point, offset, textcoords="offset points", va="center", fontsize=9)
    axes.set(xscale="log", xlabel="Words a second from raw text, parser included, one thread")
    axes.set(ylabel="SemEval-2010 macro-F1, given mentions")
    axes.margins(x=0.1, y=0.25)
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(loc="lower left", framealpha=1, fontsize=8)
    figure.savefig(PICTURE)
    print(f"Wrote {PICTURE}")


if __name__ == "__main__":
    main()
