from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch


def tensors(value: Any) -> list[torch.Tensor]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, (tuple, list)):
        return list({id(x): x for item in value for x in tensors(item)}.values())
    return [value] if torch.is_tensor(value) and value.numel() > 0 else []


class Case:
    def __init__(
        self, by: str, sizes: Any, kernel: Callable[[Any], Any], **problem: Callable[..., Any]
    ) -> None:
        self.sizes, self.generate = dict(sizes), problem["generate"]
        self.kernel = kernel
        if by == "compile":
            # With that option it draws the same dropout as eager PyTorch.
            self.kernel = torch.compile(kernel, options={"fallback_random": True})
        self.data, trial = self.generate(**self.sizes), self.generate(**self.sizes)
        # What the reference writes to is restored from a copy before each call.
        versions = [x._version for x in tensors(trial)]
        problem["reference"](trial)
        self.originals = [
            x.clone() if tried._version != version else x
            for x, tried, version in zip(tensors(self.data), tensors(trial), versions)
        ]
        self.restored = [
            pair for pair in zip(tensors(self.data), self.originals) if pair[0] is not pair[1]
        ]

    def inputs(self) -> list[torch.Tensor]:
        return self.originals

    def refill(self, seed: int) -> None:
        sizes = {name: seed if name == "seed" else value for name, value in self.sizes.items()}
        for x, new in zip(self.originals, tensors(self.generate(**sizes))):
            x.data.copy_(new)

    def reset(self) -> None:
        for x, original in self.restored:
            x.data.copy_(original)

    def run(self) -> Any:
        return self.kernel(self.data)
