"""Thin commands. Importing a module adds its commands to the app."""

from . import annotate, clusters, convert, evaluate, explain, inspect, render, train, vectors  # noqa: F401
from .app import app, main

__all__ = ["app", "main"]
