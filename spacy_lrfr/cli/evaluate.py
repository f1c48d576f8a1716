"""`lrfr evaluate`: a saved pipeline's scores on a corpus."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from wasabi import table

from ..corpora import NEGATIVE_LABELS
from ..display.markup import save
from ..display.report import report as report_page
from ..training import evaluation
from ..training.data import Reading
from .app import app, say
from .options import (
    DataArgument,
    FormatOption,
    NegativeLabelOption,
    PartialOption,
    StrictOption,
    require_distinct,
)
from .train import CodeOption, import_code


@app.command()
def evaluate(
    pipeline: Annotated[str, typer.Argument(metavar="DIR", help="A trained pipeline.")],
    data: DataArgument,
    as_json: Annotated[bool, typer.Option("--json", help="Print every score as JSON.")] = False,
    raw: Annotated[
        bool, typer.Option("--raw", help="Start from the bare text, not gold mentions or targets.")
    ] = False,
    task: Annotated[str | None, typer.Option(help="Which task, if the data has several.")] = None,
    output: Annotated[Path | None, typer.Option(help="Also write the JSON to this file.")] = None,
    report: Annotated[
        Path | None,
        typer.Option(help="Also write an HTML page of confusions, thresholds and mistakes."),
    ] = None,
    code: CodeOption = None,
    format: FormatOption = None,
    negative_label: NegativeLabelOption = None,
    strict: StrictOption = False,
    partial: PartialOption = False,
) -> None:
    """Score a pipeline on a corpus."""
    require_distinct(data, output, report)
    import_code(code)
    corpus = Reading(format, tuple(negative_label or NEGATIVE_LABELS), strict, partial).read(data)
    result = evaluation.evaluate(evaluation.load_trained(pipeline), corpus, task_name=task, raw=raw)
    say(f"{data} ({corpus.format})\n{corpus.report}")
    text = json.dumps(result.scores, indent=2)
    if output is not None:
        output.parent.mkdir(parents=True, exist_ok=True)
        output.write_text(text + "\n", encoding="utf-8")
    print(text if as_json else _readable(result.scores))
    if report is not None:
        save(report_page(result, f"{Path(pipeline).name or pipeline} on {data.name}"), report)
        say(f"Wrote {report}.")


def _readable(scores: dict[str, Any]) -> str:
    def percent(value: Any) -> str:
        return " ".join(map(percent, value)) if isinstance(value, list) else f"{100 * value:.1f}"

    lines = [f"{scores['task']}: {percent(scores['score'])} ({scores['metric']})"]
    measures = [
        (k, percent(v)) for k, v in scores.items() if isinstance(v, float | list) and v != []
    ]
    lines.append(table(measures[1:], aligns=("l", "r"), max_col=60))
    for name, labels in scores.items():
        if name.endswith("_per_label"):
            rows = [(k, *(percent(v[m]) for m in "prf"), v["support"]) for k, v in labels.items()]
            header = ("label", "P", "R", "F", "gold")
            lines.append(
                table(
                    rows, header=header, divider=True, aligns=("l", "r", "r", "r", "r"), max_col=60
                )
            )
    return "\n".join(lines).rstrip()
