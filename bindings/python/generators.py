"""Seeds the random generators of Python, NumPy and PyTorch, so that a case and its reference draw
the same weights and the same dropout."""

from __future__ import annotations

import sys
from typing import Any

from . import streams

# Those that have had the latest seed.
seeded: set[str] = set()


def seed_torch(torch: Any, value: int) -> None:
    """torch.manual_seed does the same, but asks every kind of device, and so is slow."""
    torch.default_generator.manual_seed(value)
    if streams.device >= 0 and torch.cuda.is_initialized():
        torch.cuda.default_generators[streams.device].manual_seed(value)


def seed(value: int, is_new: bool) -> None:
    """Without a new value, it seeds only the packages that were imported since the last one."""
    if is_new:
        seeded.clear()
    for name in ("random", "numpy", "torch"):
        package = sys.modules.get(name)
        if not package or name in seeded:
            continue
        seeded.add(name)
        if name == "torch":
            seed_torch(package, value)
        else:
            (package.random if name == "numpy" else package).seed(value)
