"""Word vectors (BEING, SEING), morphemes and Brown clusters. Nothing here imports spaCy.

Deployed pipelines import `table` and `paths`, which need only numpy. Training needs the `vectors`
extra, so this file imports nothing.
"""
