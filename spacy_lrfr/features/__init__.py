"""Docs -> candidates -> features. Everything works on the arrays of a whole batch; no torch."""

from .products import Product, Property, Words

__all__ = ["Product", "Property", "Words"]
