"""Runs one of our torch modules for thinc.

thinc's own PyTorch shim would not do: it switches one module between training and evaluation,
which threads cannot share, it saves pickles, and its weight averaging never reaches torch.
"""

import copy
import json
import os
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import safetensors.torch
import torch
from thinc.api import Optimizer, Shim, get_current_ops, get_torch_default_device, torch2xp, xp2torch
from torch import Tensor

from ..tensors.inputs import moved

_IMPORTED_BY = os.getpid()


def survive_fork() -> None:
    """Keep a forked worker to one torch thread: OpenMP's threads do not survive a fork, and a child
    that uses its parent's pool waits for ever. The process that imported us is left alone."""
    if os.getpid() != _IMPORTED_BY and torch.get_num_threads() != 1:
        torch.set_num_threads(1)


class TorchShim(Shim):
    """`_model` predicts and is saved. A copy of it learns, and `_model` follows that copy's
    running average: each step keeps at most `averaging` of the old weights.

    make_module: builds the module from a `shape_type`, which it keeps as its `shape`.
    rate: scales the optimizer's learning rate.
    """

    def __init__(
        self, make_module: Callable, shape_type: type, averaging: float, rate: float = 1.0
    ) -> None:
        super().__init__(None)
        self.make_module = make_module
        self.shape_type = shape_type
        self.averaging = averaging
        self.rate = rate
        self.device = get_torch_default_device()
        self.open_cells: dict[str, Tensor] = {}  # of a parameter, where only some may learn
        self._adopt(None)

    @property
    def module(self) -> Any:
        return self._model

    def build(self, shape: Any) -> None:
        """Size the module. Weights that it has already are kept, as the first rows of the new."""
        survive_fork()
        module = self.make_module(shape)
        if self._model is not None:
            weights = dict(module.named_parameters())
            for name, old in self._model.named_parameters():
                weights[name].data[tuple(slice(size) for size in old.shape)] = old.data
        self._adopt(module)
        self.open_cells = {}

    def _adopt(self, module: Any) -> None:
        self._model = module and module.to(self.device).eval()
        self._learner: Any = None
        self._steps = 0
        self.version = object()  # another one whenever the weights change

    def __call__(self, inputs: Any, is_train: bool) -> tuple[Tensor, Callable]:
        """The output is on the CPU, and cut off from the graph until its gradient comes back."""
        survive_fork()
        if self.device.type != "cpu":
            inputs = moved(inputs, self.device)
        if not is_train:
            with torch.inference_mode():
                return self._model(inputs).cpu(), lambda _: None
        if self._learner is None:
            self._learner = copy.deepcopy(self._model).train()
        output = self._learner(inputs)

        def backprop(gradient: Tensor) -> None:
            if output.requires_grad:
                output.backward(gradient.to(self.device))

        return output.detach().cpu(), backprop

    @torch.no_grad()
    def finish_update(self, optimizer: Optimizer) -> None:
        if self._learner is None or all(p.grad is None for p in self._learner.parameters()):
            return
        if hasattr(self._learner, "add_penalty_gradient"):
            self._learner.add_penalty_gradient()
        self._steps += 1
        self.version = object()
        ops = get_current_ops()  # without cupy, a GPU's weights are updated on the CPU
        kept = min(self.averaging, self._steps / (self._steps + 4))
        pairs = zip(self._learner.named_parameters(), self._model.parameters(), strict=True)
        for (name, parameter), average in pairs:
            if parameter.grad is not None and parameter.numel():
                # The size is in the key because an optimizer may outlive a resized model.
                key = (self.id, f"{name}/{parameter.numel()}")
                weights: Any = torch2xp(parameter.data.flatten(), ops=ops)
                gradient: Any = torch2xp(parameter.grad.flatten(), ops=ops)
                updated = optimizer(key, weights, gradient, lr_scale=self.rate)[0]
                # In place: a new tensor at each step fragments the heap by gigabytes.
                parameter.copy_(xp2torch(updated, device=self.device).view_as(parameter))
                if name in self.open_cells:
                    parameter.copy_(parameter.where(self.open_cells[name], average))
            parameter.grad = None
            if parameter.requires_grad:
                average.lerp_(parameter, 1 - kept)

    def end_training(self) -> None:
        """Drop the learner. Further updates start from the averaged weights."""
        self._learner, self._steps = None, 0

    def to_device(self, device_type: str, device_id: int) -> None:
        self.device = torch.device("cpu" if device_type == "cpu" else f"cuda:{device_id}")
        self._adopt(self._model)

    def to_bytes(self, dtype: torch.dtype | None = None) -> bytes:
        """`dtype` rounds the weights."""
        if self._model is None:
            return b""
        arrays = {name: array.cpu() for name, array in self._model.state_dict().items()}
        if dtype is not None:
            arrays = {k: a.to(dtype) if a.is_floating_point() else a for k, a in arrays.items()}
        shape = bytearray(json.dumps(asdict(self._model.shape)), "utf-8")
        return safetensors.torch.save(
            {**arrays, "shape": torch.frombuffer(shape, dtype=torch.uint8)}
        )

    def from_bytes(self, data: bytes) -> "TorchShim":
        module = None
        if data:
            survive_fork()
            arrays = safetensors.torch.load(data)
            shape = json.loads(arrays.pop("shape").numpy().tobytes(), object_hook=_number_keys)
            # Building draws random numbers, and loading must not move the caller's generator.
            with torch.random.fork_rng(devices=[]):
                module = self.make_module(self.shape_type(**shape))
            module.load_state_dict(arrays)
        self._adopt(module)
        return self


def _number_keys(mapping: dict[str, Any]) -> dict[Any, Any]:
    """JSON has made strings of them."""
    return {int(key) if key.isdigit() else key: value for key, value in mapping.items()}
