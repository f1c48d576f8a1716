"""Makes a smaller copy of a tuned transformer, and distils the whole one into it.

The feed-forward layers do two thirds of the arithmetic, and one task needs few of their units. It
does need the depth: with fewer layers, a small corpus loses a point or two.
"""

import copy
from collections.abc import Sequence
from functools import partial
from itertools import cycle
from typing import Any

import torch
from torch import Tensor, nn

from ..features.arrays import Array
from ..progress import progress

_UNITS = 0.25  # the share that each feed-forward layer keeps
_MEASURED_BATCHES = 60
_FEWEST_STEPS, _WARM_UP, _RATE = 400, 20, 6e-4
_MEMORY, _TINY = 0.99, 1e-12
_UNREAD = 0.02  # the weight of a direction that the task does not read, where the mean is 1
_RIDGE = 0.01  # of a unit's mean square


def sensitivity(earlier: Array | None, gradient: Tensor) -> Array:
    """(width, width): a running mean of GᵀG, for the loss's gradient G at the words' vectors. It
    shows the few directions that the task reads."""
    # Or a few hard words would decide it.
    rows = gradient / gradient.norm(dim=1, keepdim=True).sqrt().clamp(min=_TINY)
    moment = rows.T @ rows
    latest = (moment / moment.trace().clamp(min=_TINY)).numpy()
    return latest if earlier is None else _MEMORY * earlier + (1 - _MEMORY) * latest


def shrunk(module: Any, batches: Sequence[Any], sensitivity: Array) -> Any:
    """`module` is a `CasedTransformer`, and `batches` are its inputs, in a random order. None for
    an architecture whose feed-forward layers are of another kind."""
    student = copy.deepcopy(module.eval())
    if not (batches and (pairs := _feed_forward_layers(student))):
        return None
    moments = _moments(student, [down for _, down in pairs], batches[:_MEASURED_BATCHES])
    for (up, down), moment in zip(pairs, moments, strict=True):
        _prune(up, down, moment)
    weights = torch.tensor(sensitivity * len(sensitivity))
    _distil(module, student, batches, weights + _UNREAD * torch.eye(len(weights)))
    return student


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


def _distil(teacher: nn.Module, student: nn.Module, batches: Sequence[Any], metric: Tensor) -> None:
    """The student learns to give each word the teacher's vector, at a loss of dᵀ `metric` d for
    a difference d."""
    learnt = [weights for weights in student.parameters() if weights.requires_grad]
    optimizer = torch.optim.AdamW(learnt, betas=(0.9, 0.98), weight_decay=0, fused=True)
    steps = max(len(batches), _FEWEST_STEPS)
    for step, batch in zip(progress(range(steps), "Distilling", unit=" steps"), cycle(batches)):
        with torch.no_grad():
            target = teacher(batch)
        optimizer.param_groups[0]["lr"] = _RATE * min((step + 1) / _WARM_UP, 1 - step / steps)
        difference = student(batch) - target
        (difference @ metric * difference).sum(1).mean().backward()
        optimizer.step()
        optimizer.zero_grad()
