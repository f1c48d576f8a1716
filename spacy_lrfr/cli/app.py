"""The `lrfr` command, which the other modules of this package add to."""

import os
import sys
import warnings
from typing import Any

import typer

from ..errors import LrfrError

app = typer.Typer(
    name="lrfr",
    help="Train and run relation extraction, PP attachment and preposition senses for spaCy.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.callback()
def _group() -> None:
    pass


def say(message: str) -> None:
    """Tell the user something. Standard output is kept for results."""
    print(message, file=sys.stderr, flush=True)


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    say(f"Warning: {message}")


def main() -> None:
    with warnings.catch_warnings():
        warnings.showwarning = _show_warning
        try:
            app(prog_name="lrfr")
        except BrokenPipeError:
            # The reader left, as `head` does; without this Python complains when it flushes.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(1)
        except (LrfrError, OSError) as error:
            say(f"Error: {error}")
            sys.exit(1)
