"""Annotating corpora: streams in, a pipeline, files out; on one machine or on a Dask cluster."""
