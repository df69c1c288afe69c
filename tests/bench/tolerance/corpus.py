"""What an operation of the tolerance corpus is, and the helpers that its versions share."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

F32, F16, BF16 = torch.float32, torch.float16, torch.bfloat16

Inputs = Callable[[torch.dtype, str, bool], tuple[Tensor, ...]]
Version = Callable[..., Tensor]


class Operation(NamedTuple):
    """A version takes the inputs, leaves them alone, and returns one tensor in their type."""

    # Takes the dtype, the device and `small`. The data comes from PyTorch's global generator.
    inputs: Inputs
    # The definition: the truth on inputs cast to float64, and an eager reference on the others.
    exact: Version
    right: dict[str, Version]
    wrong: dict[str, Version]
    # The versions, right or wrong, whose label holds for only some of F32, F16 and BF16.
    only: dict[str, tuple[torch.dtype, ...]]


def normal(large_shapes: list[tuple[int, ...]], small_shapes: list[tuple[int, ...]]) -> Inputs:
    """Makes `inputs` for standard normal tensors of the given shapes."""

    def inputs(dtype: torch.dtype, device: str, small: bool) -> tuple[Tensor, ...]:
        shapes = small_shapes if small else large_shapes
        return tuple(torch.randn(shape, device=device).to(dtype) for shape in shapes)

    return inputs


def wide(x: Tensor) -> Tensor:
    """Converts a 16-bit tensor to float32, the type in which kernels accumulate."""
    return x.to(torch.promote_types(x.dtype, F32))


def fused(version: Version) -> Version:
    """Computes in float32 and rounds once at the end, as a fused kernel does."""
    return lambda *inputs: version(*map(wide, inputs)).to(inputs[0].dtype)


def in_tf32(version: Version) -> Version:
    """Rounds float32 inputs to TF32's 10 bits of mantissa, as tensor cores do, on any device."""

    def rounded(x: Tensor) -> Tensor:
        return ((x.view(torch.int32) + 0x1000) & -0x2000).view(F32)

    return lambda *inputs: version(*map(rounded, inputs))


def in_bf16(version: Version) -> Version:
    """Computes in bfloat16, and converts the result back to the inputs' type."""
    return lambda *inputs: version(*(x.to(BF16) for x in inputs)).to(inputs[0].dtype)


def unwritten(version: Version, index: object) -> Version:
    """Leaves the part of the output at `index` zero, as a kernel does whose grid is too small."""

    def partial(*inputs: Tensor) -> Tensor:
        out = version(*inputs).clone()
        out[index] = 0
        return out

    return partial


def whole_tiles(length: int, tile: int) -> int:
    """How many elements a loop over `length // tile` tiles covers."""
    return length // tile * tile
