"""Self-contained HTML pages: annotated Docs, and the report of an evaluation."""
