"""The options that commands share: those for reading a corpus, and for reading texts."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import MISSING, fields
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from ..corpora import NEGATIVE_LABELS, format_names
from ..corpora.roles import check_fields
from ..errors import LrfrError
from ..files.reading import InputFormat, check_encoding
from ..jobs.entries import Layout
from ..labelling.teacher import DEFAULT_TEACHER

FieldOption = Annotated[
    list[str] | None,
    typer.Option(
        "--field",
        metavar="ROLE=NAME",
        help="The column or key that plays a role, as in text=abstract, head=drug or "
        "label=effect. With no name, the role is not read. Repeat it for several.",
    ),
]


def parse_fields(options: list[str] | None) -> dict[str, str]:
    """The values of `--field` as the `fields` of `read_corpus`."""
    fields = {}
    for option in options or ():
        role, equals, name = (part.strip() for part in option.partition("="))
        if not equals:
            raise LrfrError(f"--field takes ROLE=NAME, such as text=abstract; got '{option}'.")
        if role in fields:
            raise LrfrError(f"--field names the role '{role}' twice.")
        fields[role] = name
    return check_fields(fields)


DataArgument = Annotated[
    Path,
    typer.Argument(
        metavar="DATA",
        help="A file or folder in any supported format, or the prefix of a set of tuple files.",
    ),
]
FormatOption = Annotated[
    str | None,
    typer.Option(
        "--format",
        help=f"The format of the data, if not detected: {', '.join(format_names())}.",
    ),
]
EncodingOption = Annotated[
    str | None,
    typer.Option(
        "--encoding",
        metavar="NAME",
        callback=check_encoding,
        help="The encoding of the text files, such as cp1252. [default: UTF-8, -16 or -32]",
    ),
]
CodeOption = Annotated[
    Path | None,
    typer.Option("--code", "-c", help="A Python file that registers your own functions."),
]
TeacherOption = Annotated[
    str | None,
    typer.Option(
        "--teacher",
        help="An entailment model, by Hugging Face name or folder, or a language model, as "
        f"MODEL@URL. [default: {DEFAULT_TEACHER}]",
    ),
]
NegativeLabelOption = Annotated[
    list[str] | None,
    typer.Option(
        "--negative-label",
        help='A label that means "no relation". Repeat it for several. '
        f"[default: {', '.join(NEGATIVE_LABELS)}]",
    ),
]
StrictOption = Annotated[
    bool, typer.Option("--strict", help="Stop at anything in the data that would be skipped.")
]
PartialOption = Annotated[
    bool,
    typer.Option(
        "--partial", help="The text is partly annotated: what is unmarked is not a negative."
    ),
]

# How the command line shows each field of `Reading`.
READING_OPTIONS = {
    "format": FormatOption,
    "negative_labels": NegativeLabelOption,
    "strict": StrictOption,
    "partial": PartialOption,
    "encoding": EncodingOption,
    "fields": FieldOption,
}


def takes_options(
    kind: type, shown: Mapping[str, Any], **parsers: Callable[[Any], Any]
) -> Callable[[Callable], Callable]:
    """Give a command the fields of a dataclass as options, which it receives as one `options`.

    kind: the dataclass, whose defaults hold.
    shown: for each field, the annotation from which typer makes its option or argument.
    parsers: for some fields, a function from what was typed to the field's value.
    """
    parsers["fields"] = parse_fields
    defaults = {field.name: field.default for field in fields(kind)}

    def parameter(name: str) -> inspect.Parameter:
        default = defaults[name]
        if default is MISSING:
            default = inspect.Parameter.empty
        elif isinstance(default, tuple):
            default = None  # typer's default for an option that is repeated
        keyword = inspect.Parameter.KEYWORD_ONLY
        return inspect.Parameter(name, keyword, default=default, annotation=shown[name])

    def decorate(command: Callable) -> Callable:
        @wraps(command)
        def with_options(**arguments: Any) -> Any:
            given = {}
            for name in shown:
                if (value := arguments.pop(name)) is not None:
                    given[name] = parsers[name](value) if name in parsers else value
            return command(**arguments, options=kind(**given))

        own = [p for p in inspect.signature(command).parameters.values() if p.name != "options"]
        parameters = [*own, *map(parameter, shown)]
        with_options.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        with_options.__annotations__ = {p.name: p.annotation for p in parameters}
        return with_options

    return decorate


InputFormatOption = Annotated[
    str | None,
    typer.Option(
        "--format",
        help=f"The inputs' format, if not detected: {', '.join(get_args(InputFormat))}.",
    ),
]
SplitOption = Annotated[
    str | None,
    typer.Option(
        "--split",
        help="What a document is: file, paragraph or line. [default: file; standard input: line]",
    ),
]
TextFieldOption = Annotated[
    list[str] | None,
    typer.Option("--field", metavar="text=NAME", help="The column or key that holds the text."),
]
FactsOption = Annotated[
    bool,
    typer.Option(
        "--facts", help="Join mentions into entities and facts, if the pipeline does not already."
    ),
]


def choice(option: str, value: str | None, kind: Any) -> Any:
    """The option's value, which must be None or one of those in the Literal type `kind`."""
    if value is not None and value not in get_args(kind):
        raise LrfrError(f"{option} must be one of {', '.join(get_args(kind))}; got '{value}'.")
    return value


def layout_of(
    format: str | None, split: str | None, encoding: str | None, field: list[str] | None
) -> Layout:
    """How to read the inputs, from the values of these options and of `--encoding`."""
    return Layout.of(format, split, encoding, parse_fields(field))
