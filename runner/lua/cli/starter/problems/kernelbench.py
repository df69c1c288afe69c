from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch

# By default cuDNN computes float32 in TF32, and right code would then differ from the reference.
torch.backends.cudnn.allow_tf32 = False


class NormalForUniform(torch.overrides.TorchFunctionMode):
    """Uniform data from 0 to 1 hides faults: a copy passes for ReLU."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return (torch.randn if func is torch.rand else func)(*args, **(kwargs or {}))


class Case:
    def __init__(
        self, by: str, device: str, model: Callable[..., Any], **problem: Callable[[], Any]
    ) -> None:
        self.is_reference, self.device, self.get_inputs = by == "eager", device, problem["inputs"]
        with torch.device(device):
            self.model = model(*problem["init"]()).to(device)
        if by == "compile":
            # With that option it draws the same dropout as eager PyTorch.
            self.model = torch.compile(self.model, options={"fallback_random": True})
        self.args = self.draw()

    def draw(self) -> list[Any]:
        with torch.device(self.device):
            return [x.to(self.device) if torch.is_tensor(x) else x for x in self.get_inputs()]

    def inputs(self) -> list[torch.Tensor]:
        return [x for x in self.args if torch.is_tensor(x)]

    def refill(self, is_normal: bool) -> None:
        with NormalForUniform() if is_normal else torch.no_grad():
            drawn = self.draw()
        for x, new in zip(self.args, drawn):
            if torch.is_tensor(x):
                x.data.copy_(new)

    def run(self) -> Any:
        with torch.no_grad():
            return self.run_in_float32() if self.is_reference else self.model(*self.args)

    def run_in_float32(self) -> Any:
        """A candidate that turns on TF32 must not do so for its reference."""
        matmul, cudnn = torch.backends.cuda.matmul, torch.backends.cudnn
        before = matmul.allow_tf32, cudnn.allow_tf32
        if not any(before):
            return self.model(*self.args)
        matmul.allow_tf32 = cudnn.allow_tf32 = False
        try:
            return self.model(*self.args)
        finally:
            matmul.allow_tf32, cudnn.allow_tf32 = before
