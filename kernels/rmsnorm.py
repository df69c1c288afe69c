"""RMS norm of each row, by PyTorch and by Triton."""

import torch
import triton
import triton.language as tl

EPSILON = 1e-6


def by_torch(x: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.rms_norm(x, x.shape[-1:], eps=EPSILON)


@triton.jit
def normalize_row(x: tl.tensor, y: tl.tensor, epsilon: float, columns: tl.constexpr) -> None:
    places = tl.program_id(0).to(tl.int64) * columns + tl.arange(0, columns)
    row = tl.load(x + places).to(tl.float32)
    tl.store(y + places, row * tl.rsqrt(tl.sum(row * row) / columns + epsilon))


def by_triton(x: torch.Tensor) -> torch.Tensor:
    y = torch.empty_like(x)
    normalize_row[(x.shape[0],)](x, y, EPSILON, x.shape[1], num_warps=8)
    return y
