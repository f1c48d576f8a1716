"""Runs `lrfr` in this process, since each new one spends seconds on its imports."""

from typer.testing import CliRunner

from spacy_lrfr.cli import app


def lrfr(*arguments):
    """The standard output of a command that must succeed."""
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout
