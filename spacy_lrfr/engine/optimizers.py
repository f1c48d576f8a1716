"""The two optimizers that thinc lacks."""

from typing import Any

import torch
from thinc.api import Optimizer, get_array_module, registry, xp2torch
from thinc.types import FloatsXd


class AdaGrad(Optimizer):
    """Duchi, Hazan and Singer's, which the paper trains with."""

    def __init__(self, learn_rate: Any, *, initial_accumulator: float, eps: float) -> None:
        super().__init__(learn_rate, L2=0.0, eps=eps, grad_clip=0.0, use_averages=False)
        self.initial_accumulator = initial_accumulator

    def __call__(
        self, key: tuple[int, str], weights: Any, gradient: Any, *, lr_scale: float = 1.0
    ) -> tuple[FloatsXd, FloatsXd]:
        xp = get_array_module(weights)
        if key not in self.mom2:
            self.mom2[key] = xp.full_like(weights, self.initial_accumulator)
        self.nr_update[key] += 1
        self.mom2[key] += gradient * gradient
        gradient /= xp.sqrt(self.mom2[key]) + self.eps
        gradient *= lr_scale * self.learn_rate
        weights -= gradient
        gradient.fill(0)
        return weights, gradient


@registry.optimizers("spacy_lrfr.AdaGrad.v1")
def make_adagrad(
    learn_rate: Any = 0.05, initial_accumulator: float = 0.0, eps: float = 1e-10
) -> Optimizer:
    return AdaGrad(learn_rate, initial_accumulator=initial_accumulator, eps=eps)


class FusedAdamW(Optimizer):
    """torch's fused AdamW. On a transformer's weights, thinc's Adam is a fifth of each step."""

    def __init__(self, learn_rate: Any, **settings: Any) -> None:
        super().__init__(learn_rate, use_averages=False, **settings)
        self._each: dict[tuple[int, str], torch.optim.AdamW] = {}

    def __call__(
        self, key: tuple[int, str], weights: Any, gradient: Any, *, lr_scale: float = 1.0
    ) -> tuple[FloatsXd, FloatsXd]:
        tensor = xp2torch(weights)  # which shares their memory
        if key not in self._each:
            self._each[key] = torch.optim.AdamW(
                [tensor], betas=(self.b1, self.b2), eps=self.eps, weight_decay=self.L2, fused=True
            )
        (group,) = self._each[key].param_groups
        (parameter,), group["lr"] = group["params"], lr_scale * self.learn_rate
        parameter.data, parameter.grad = tensor, xp2torch(gradient)
        if self.grad_clip and (norm := float(parameter.grad.norm())) > self.grad_clip:
            gradient *= self.grad_clip / norm
        self._each[key].step()
        parameter.grad = None
        gradient.fill(0)
        return weights, gradient


@registry.optimizers("spacy_lrfr.FusedAdamW.v1")
def make_fused_adamw(
    learn_rate: Any = 0.001, L2: float = 0.0, beta2: float = 0.999, grad_clip: float = 0.0
) -> Optimizer:
    return FusedAdamW(learn_rate, L2=L2, beta2=beta2, grad_clip=grad_clip)
