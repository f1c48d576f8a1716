"""The share of a pipeline's time that is matrix arithmetic, by sampling its lines with py-spy.

A sample counts if its line multiplies matrices, whether through numpy, thinc or torch. One inside
ONNX Runtime counts by the share that its own profiler gives to such operators.
"""

import linecache
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import spacy
import srsly
from spacy.language import Language

from spacy_lrfr.encoders import graphs
from spacy_lrfr.encoders.tuned import TunedTransformer

_PRODUCT = re.compile(r" @ |\b(dot|gemm|linear|matmul|scaled_dot_product_attention)\(")
_PLACE = re.compile(r"\(([^;]+):(\d+)\)")


def of(pipeline: Path, texts: Sequence[str]) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        inputs, stacks = Path(scratch, "texts.json"), Path(scratch, "stacks.txt")
        srsly.write_json(inputs, list(texts))
        sampler = [Path(sys.executable).with_name("py-spy"), "record", "--format=raw", "--idle"]
        options = ["--full-filenames", "--nonblocking", "--rate=200", f"--output={stacks}"]
        sampled = [sys.executable, "-c", f"import {__name__} as m; m.run()", pipeline, inputs]
        # py-spy's exit status is not to be trusted once its child has ended.
        subprocess.run([*sampler, *options, "--", *sampled], stdout=subprocess.DEVNULL, check=False)
        lines = [line for line in stacks.read_text().splitlines() if ";_sampled (" in line]
    products, total, in_graph = 0.0, 0, _share_of_graph(pipeline)
    for stack, _, count in (line.rpartition(" ") for line in lines):
        # torch calls each of its raw operators through one line of `_ops.py`.
        file, number = [p for p in _PLACE.findall(stack) if not p[0].endswith("_ops.py")][-1]
        is_product = bool(_PRODUCT.search(linecache.getline(file, int(number))))
        products += int(count) * (in_graph if "onnxruntime" in file else is_product)
        total += int(count)
    return products / total


def _share_of_graph(pipeline: Path) -> float:
    """For a window of a usual sentence's length."""
    encoder: Any = spacy.load(pipeline).get_pipe("lrfr_relation").task_model.reader.encoder
    if not isinstance(encoder, TunedTransformer):
        return 0.0
    with tempfile.TemporaryDirectory() as scratch:
        session = graphs.session(encoder._graph(), profile=Path(scratch, "profile"))
        for _ in range(50):
            graphs.run(session, np.arange(1000, 1038), np.zeros(38))
        nodes = [row for row in srsly.read_json(session.end_profiling()) if row["cat"] == "Node"]
    products = sum(row["dur"] for row in nodes if "MatMul" in row["args"]["op_name"])
    return products / sum(row["dur"] for row in nodes)


def _sampled(nlp: Language, texts: list[str]) -> None:
    list(nlp.pipe(texts))


def run() -> None:
    """The sampled process."""
    nlp, texts = spacy.load(sys.argv[1]), srsly.read_json(sys.argv[2])
    list(nlp.pipe(texts[:20]))
    _sampled(nlp, texts)
