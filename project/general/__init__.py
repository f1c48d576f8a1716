"""The recipe for the general English pipeline. docs/extract.md describes the result."""
