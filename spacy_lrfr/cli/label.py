"""`lrfr label` and `lrfr label-studio-config`: labelling by a teacher, and by people."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer
from spacy.language import Language

from ..corpora.exports import label_studio_config
from ..errors import LrfrError
from ..files.finding import STDIN
from ..files.pipelines import import_code, load_pipeline
from ..files.writing import check_outputs, whole_file
from ..jobs.outputs import OutputFormat
from ..labelling.labeller import Labeller, journal_for, write_labelled
from ..labelling.schema import read_schema
from .app import app, say
from .options import (
    CodeOption,
    EncodingOption,
    InputFormatOption,
    SplitOption,
    TeacherOption,
    TextFieldOption,
    choice,
    layout_of,
)


@app.command()
def label(
    schema: Annotated[Path, typer.Argument(metavar="SCHEMA", help="The relations, in YAML.")],
    texts: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[TEXTS...]", help="What `lrfr annotate` reads. [default: standard input]"
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", help="A file. With it, a run resumes. [default: standard output]"
        ),
    ] = None,
    teacher: TeacherOption = None,
    pipeline: Annotated[
        str | None,
        typer.Option(help="Finds the sentences and the mentions. [default: the best English]"),
    ] = None,
    to: Annotated[str, typer.Option(help="jsonl, csv, label-studio or prodigy.")] = "jsonl",
    uncertain_first: Annotated[
        bool | None,
        typer.Option(
            "--uncertain-first/--in-order",
            help="Put the doubtful documents first. [default: for label-studio and prodigy]",
        ),
    ] = None,
    split: SplitOption = None,
    format: InputFormatOption = None,
    encoding: EncodingOption = None,
    field: TextFieldOption = None,
    code: CodeOption = None,
) -> None:
    """Have a teacher label texts with the types and relations that a schema describes."""
    form, texts = choice("--to", to, OutputFormat), texts or [Path(STDIN)]
    check_outputs([output], [schema, *texts, code])
    if output is not None and output.is_dir():
        raise LrfrError(f"{output} is a folder. Name a file, such as labelled.jsonl.")
    import_code(code)
    layout = layout_of(format, split, encoding, field)
    labeller = Labeller(read_schema(schema), teacher, pipeline, layout)
    if uncertain_first is None:
        uncertain_first = form in ("label-studio", "prodigy")
    with journal_for(output, teacher) as journal:
        records = labeller(texts, journal)
        with whole_file(output) if output else nullcontext(sys.stdout.buffer) as file:
            write_labelled(records, file, form, uncertain_first)
    say(f"Wrote {len(records):,} document{'s' * (len(records) != 1)}.")


_RELATION_FACTORIES = {"lrfr_relation"}
_MENTION_FACTORIES = {"lrfr_mentions", "lrfr_recogniser", "ner", "beam_ner", "entity_ruler"}
_MENTION_FACTORIES |= {"future_entity_ruler", "span_ruler", "spancat", "spancat_singlelabel"}


@app.command("label-studio-config")
def print_label_studio_config(
    pipeline: Annotated[
        str, typer.Argument(metavar="PIPELINE", help="A trained pipeline, or a schema.")
    ],
    mention_label: Annotated[
        list[str] | None,
        typer.Option(help="A type of mention besides the pipeline's. Repeat it for several."),
    ] = None,
    code: CodeOption = None,
) -> None:
    """Print the labelling config for correcting a pipeline's output in Label Studio."""
    if Path(pipeline).is_file():
        schema = read_schema(pipeline)
        types = [*sorted(schema.types), *(mention_label or ())]
        print(label_studio_config(types, schema.labels))
        return
    import_code(code)
    nlp = load_pipeline(pipeline)
    relation_labels = _labels(nlp, _RELATION_FACTORIES)
    if not relation_labels:
        raise LrfrError(f"The pipeline '{pipeline}' has no component that finds relations.")
    mention_labels = [*_labels(nlp, _MENTION_FACTORIES), *(mention_label or ())]
    if not mention_labels:
        say("The pipeline finds no mentions itself. Name their types with --mention-label.")
    print(label_studio_config(mention_labels, relation_labels))


def _labels(nlp: Language, factories: set[str]) -> list[str]:
    components = [
        pipe for name, pipe in nlp.pipeline if nlp.get_pipe_meta(name).factory in factories
    ]
    return sorted({label for pipe in components for label in getattr(pipe, "labels", ()) if label})
