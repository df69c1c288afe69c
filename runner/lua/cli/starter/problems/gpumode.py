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


def bytes_of(x: torch.Tensor) -> torch.Tensor:
    return x.detach().contiguous().view(-1).view(torch.uint8)


class Case:
    def __init__(
        self, by: str, sizes: Any, kernel: Callable[[Any], Any], generate: Callable[..., Any]
    ) -> None:
        self.sizes, self.generate, self.kernel = dict(sizes), generate, kernel
        if by == "compile":
            # With that option it draws the same dropout as eager PyTorch.
            self.kernel = torch.compile(kernel, options={"fallback_random": True})
        self.data = generate(**self.sizes)
        # A first call shows which arguments the kernel writes to. Those are restored from a copy
        # before each call. PyTorch counts its own writes, and only the bytes show any other's.
        before = [(x, x._version, x.detach().clone()) for x in tensors(self.data)]
        self.run()
        self.originals = [
            x if x._version == version and torch.equal(bytes_of(x), bytes_of(copy)) else copy
            for x, version, copy in before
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
