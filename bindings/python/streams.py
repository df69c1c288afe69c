"""Points PyTorch and CuPy at the runner's device and stream. Triton follows PyTorch."""

from __future__ import annotations

import sys
import warnings
from typing import Any

# The null handle, and CU_STREAM_LEGACY.
DEFAULT_STREAMS = (0, 1)

# A pool that keeps more than this after a case gives it back, for the next case's buffers.
MOST_POOLED_BYTES = 256 << 20

device = -1  # CUDA's ordinal, or -1 without a card
is_dry = False

# The stream in use, and the number of modules at the time, as a call may import a library.
chosen = (0, 0)


def point_torch(torch: Any, stream: int) -> None:
    if not torch.cuda.is_available():
        return
    torch.cuda.set_device(device)
    if stream in DEFAULT_STREAMS:
        torch.cuda.set_stream(torch.cuda.default_stream(device))
    else:
        torch.cuda.set_stream(torch.cuda.ExternalStream(stream, device=device))


def point_cupy(cupy: Any, stream: int) -> None:
    cupy.cuda.Device(device).use()
    if stream in DEFAULT_STREAMS:
        cupy.cuda.Stream.null.use()
        return
    # CuPy 14 deprecates the class, and earlier versions have nothing else.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        cupy.cuda.ExternalStream(stream, device).use()


def use(stream: int) -> None:
    global chosen
    if device >= 0 and not is_dry:
        for name, point in (("torch", point_torch), ("cupy", point_cupy)):
            if sys.modules.get(name):
                point(sys.modules[name], stream)
    chosen = (stream, len(sys.modules))


def release_pools() -> None:
    if device < 0 or is_dry:
        return
    torch = sys.modules.get("torch")
    if torch and torch.cuda.is_initialized() and torch.cuda.memory_reserved() > MOST_POOLED_BYTES:
        torch.cuda.empty_cache()
    cupy = sys.modules.get("cupy")
    if cupy and cupy.get_default_memory_pool().free_bytes() > MOST_POOLED_BYTES:
        cupy.get_default_memory_pool().free_all_blocks()
