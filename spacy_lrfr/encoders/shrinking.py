"""Makes a smaller copy of a tuned transformer, and distils the whole one into it.

One task needs neither all the layers nor all the units of their feed-forward parts, which do two
thirds of the arithmetic.
"""

import copy
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from ..progress import progress

_LAYERS, _UNITS = 2 / 3, 1 / 2  # the shares kept, of the layers and of their feed-forward units
_MEASURED_BATCHES = 60
_WARM_UP, _RATE = 20, 6e-4
_RIDGE = 0.01  # of a unit's mean square


def shrunk(module: Any, batches: Sequence[Any]) -> Any:
    """`module` is a `CasedTransformer`, and `batches` are its inputs, in a random order. None for
    an architecture whose layers are of another kind."""
    student = copy.deepcopy(module.eval())
    _drop_last_layers(student.transformer)
    if not (batches and (pairs := _feed_forward_layers(student))):
        return None
    try:
        student(batches[0])
    except IndexError:  # XLM counts its layers itself
        return None
    moments = _moments(student, [down for _, down in pairs], batches[:_MEASURED_BATCHES])
    for (up, down), moment in zip(pairs, moments, strict=True):
        _prune(up, down, moment)
    _distil(module, student, batches)
    return student


def _drop_last_layers(transformer: Any) -> None:
    depth = transformer.config.num_hidden_layers
    for layers in list(transformer.modules()):
        if isinstance(layers, nn.ModuleList) and len(layers) == depth:
            del layers[round(depth * _LAYERS) :]


def _feed_forward_layers(module: nn.Module) -> list[tuple[nn.Linear, nn.Linear]]:
    """Each one's two halves. A gated layer has other shapes, or a third part."""
    linear = [layer for layer in module.modules() if isinstance(layer, nn.Linear)]
    ups = [layer for layer in linear if layer.out_features > layer.in_features]
    downs = [layer for layer in linear if layer.out_features < layer.in_features]
    mirror = [up.weight.shape for up in ups] == [down.weight.T.shape for down in downs]
    has_biases = all(layer.bias is not None for layer in ups + downs)
    return list(zip(ups, downs, strict=True)) if mirror and has_biases else []


@torch.no_grad()
def _moments(module: nn.Module, layers: list[nn.Linear], batches: Sequence[Any]) -> list[Tensor]:
    """For each layer, HᵀH, where a row of H is an input with a 1 after it."""
    sums = [torch.zeros(2 * [layer.in_features + 1]) for layer in layers]

    def add(total: Tensor, _: nn.Module, inputs: tuple[Tensor]) -> None:
        rows = nn.functional.pad(inputs[0].flatten(0, -2), (0, 1), value=1)
        total.addmm_(rows.T, rows)

    pairs = zip(layers, sums, strict=True)
    hooks = [layer.register_forward_pre_hook(partial(add, total)) for layer, total in pairs]
    for batch in batches:
        module(batch)
    for hook in hooks:
        hook.remove()
    return sums


@torch.no_grad()
def _prune(up: nn.Linear, down: nn.Linear, moment: Tensor) -> None:
    """Pick the units one by one, each explaining the most of the output that the earlier ones
    leave. Least squares then gives their weights."""
    moment = moment + _RIDGE * moment.diag().mean() * torch.eye(len(moment))
    wanted = moment @ torch.cat([down.weight.T, down.bias[None]])
    left, unexplained, kept = moment.clone(), wanted.clone(), [len(moment) - 1]
    for _ in range(round(_UNITS * up.out_features)):
        shares = left[:, kept[-1]] / left[kept[-1], kept[-1]]
        for table in (unexplained, left):
            table.addr_(shares, table[kept[-1]].clone(), alpha=-1)
        gains = unexplained.square().sum(1) / left.diag()
        gains[kept] = -1
        kept.append(int(gains.argmax()))
    weights = torch.linalg.solve(moment[kept][:, kept].double(), wanted[kept].double()).float()
    up.weight, up.bias = nn.Parameter(up.weight[kept[1:]]), nn.Parameter(up.bias[kept[1:]])
    down.weight, down.bias = nn.Parameter(weights[1:].T.contiguous()), nn.Parameter(weights[0])


def _distil(teacher: nn.Module, student: nn.Module, batches: Sequence[Any]) -> None:
    """The student learns to give each word the teacher's vector."""
    learnt = [weights for weights in student.parameters() if weights.requires_grad]
    optimizer = torch.optim.AdamW(learnt, betas=(0.9, 0.98), weight_decay=0, fused=True)
    steps = len(batches)
    for step, batch in enumerate(progress(batches, "Distilling", unit=" steps")):
        with torch.no_grad():
            target = teacher(batch)
        optimizer.param_groups[0]["lr"] = _RATE * min((step + 1) / _WARM_UP, 1 - step / steps)
        (student(batch) - target).square().sum(1).mean().backward()
        optimizer.step()
        optimizer.zero_grad()
