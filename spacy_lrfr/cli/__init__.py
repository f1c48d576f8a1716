"""Thin commands. Importing a module adds its commands to the app."""

from .app import app, main

__all__ = ["app", "main"]
