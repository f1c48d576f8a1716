"""Exports a tuned transformer as one ONNX graph, and runs that on ONNX Runtime."""

import copy
import io
import logging
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ..errors import LrfrError
from ..features.arrays import Array
from .pretrained import import_extra

_INPUTS = ["ids", "cases"]
_TOLERANCE = 0.01


class _OneWindow(nn.Module):
    def __init__(self, module: Any) -> None:
        super().__init__()
        self.module = module

    def forward(self, ids: Tensor, cases: Tensor) -> Tensor:
        return self.module.states(ids[None], cases[None])[0]


class _RowScaled(nn.Module):
    """A linear layer whose input is rounded piece by piece. ONNX Runtime gives a whole window one
    scale, which the few pieces with huge values would set."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.linear = linear

    def forward(self, rows: Tensor) -> Tensor:
        scales = rows.abs().amax(-1, keepdim=True) + 1e-6
        products = (rows / scales) @ self.linear.weight.T * scales
        return products if self.linear.bias is None else products + self.linear.bias


def _scale_rows(module: nn.Module) -> None:
    """Only in the feed-forward layers, where it pays."""
    for name, child in list(module.named_children()):
        if isinstance(child, nn.Linear) and child.in_features != child.out_features:
            setattr(module, name, _RowScaled(child))
        else:
            _scale_rows(child)


def export(module: Any, *, in_8_bits: bool) -> bytes:
    """The graph from one window's pieces and cases to their vectors, for any length."""
    import_extra("onnx", "Saving a tuned encoder", "tuned")
    wrapped, stream = _OneWindow(copy.deepcopy(module)).eval().cpu(), io.BytesIO()
    if in_8_bits:
        _scale_rows(wrapped)
    short, long = (torch.arange(size) % 4 for size in (5, 11))
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")  # the tracer's doubts, which the comparison below settles
        torch.onnx.export(
            wrapped,
            (short, short.clone()),
            stream,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=17,
            input_names=_INPUTS,
            dynamic_axes={name: {0: "pieces"} for name in _INPUTS},
        )
        expected = wrapped(long, long).numpy()
    graph = _without_stack_traces(stream.getvalue())
    if not np.allclose(run(session(graph), long.numpy(), long.numpy()), expected, atol=_TOLERANCE):
        raise LrfrError("This encoder's architecture cannot be exported to ONNX. Choose another.")
    return _quantised(graph) if in_8_bits else graph


def _without_stack_traces(graph: bytes) -> bytes:
    """They would hold the paths of this installation."""
    import onnx

    model = onnx.load_from_string(graph)
    onnx.helper.strip_doc_string(model)
    return model.SerializeToString()


def _quantised(graph: bytes) -> bytes:
    from onnxruntime.quantization import quantize_dynamic

    with TemporaryDirectory() as folder:
        exact, rounded = Path(folder, "exact.onnx"), Path(folder, "rounded.onnx")
        exact.write_bytes(graph)
        # It writes advice to the root logger, which would set up the caller's logging.
        silence, only_ours = logging.NullHandler(), logging.Filter("spacy_lrfr")
        logging.root.addHandler(silence)
        logging.root.addFilter(only_ours)
        try:
            # Without VNNI, x86 adds pairs of products in 16 bits, so weights get only 7.
            settings: Any = {"per_channel": True, "reduce_range": True}
            quantize_dynamic(exact, rounded, ["MatMul", "Gather"], **settings)
        finally:
            logging.root.removeHandler(silence)
            logging.root.removeFilter(only_ours)
        return rounded.read_bytes()


def session(graph: bytes, profile: Path | None = None) -> Any:
    """It has no threads of its own, so it survives a fork, and several threads may call it."""
    onnxruntime = import_extra("onnxruntime", "A tuned encoder", "tuned")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    if profile is not None:
        options.enable_profiling, options.profile_file_prefix = True, str(profile)
    # On a CPU, that fused operator takes ten times as long as the two that it replaces.
    return onnxruntime.InferenceSession(
        graph, options, ["CPUExecutionProvider"], disabled_optimizers={"SkipLayerNormFusion"}
    )


def run(session: Any, ids: Array, cases: Array) -> Array:
    """(pieces, width)"""
    return session.run(None, {"ids": ids.astype(np.int64), "cases": cases.astype(np.int64)})[0]
