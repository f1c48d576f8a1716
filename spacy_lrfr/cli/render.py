"""`lrfr render`: a pipeline's analysis of some text, as one page."""

from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from ..display.markup import save
from ..display.page import render as render_page
from ..training.evaluation import load_trained
from .app import app, say
from .options import require_distinct
from .showing import PipelineArgument, SourceArgument, TextOption, check_input, docs_to_show
from .train import CodeOption, import_code


@app.command()
def render(
    pipeline: PipelineArgument,
    output: Annotated[Path, typer.Option("--output", "-o", help="The HTML page to write.")],
    source: SourceArgument = None,
    text: TextOption = None,
    limit: Annotated[int, typer.Option(help="The most documents to show.", min=1)] = 200,
    top: Annotated[int, typer.Option(help="Features in each explanation.", min=0)] = 8,
    max_explanations: Annotated[
        int, typer.Option(help="The most decisions that the page explains.", min=0)
    ] = 500,
    code: CodeOption = None,
) -> None:
    """Draw mentions, relations, attachments and senses on a page that explains them."""
    check_input(source, text)
    require_distinct(source, output)
    import_code(code)
    nlp = load_trained(pipeline)
    incoming = docs_to_show(source, text, nlp)
    docs = list(nlp.pipe(islice(incoming, limit)))
    if next(incoming, None) is not None:
        say(f"Showing the first {limit:,} documents; raise --limit for more.")
    save(render_page(docs, nlp, top=top, max_explanations=max_explanations), output)
    say(f"Wrote {output}.")
