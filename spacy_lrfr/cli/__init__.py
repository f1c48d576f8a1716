"""Thin commands. Importing a module adds its commands to the app."""

from . import convert, evaluate, train  # noqa: F401
from .app import app, main

__all__ = ["app", "main"]
