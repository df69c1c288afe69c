"""What the packages hold from one case to the next: versions, settings, and compilers' memories."""

from __future__ import annotations

import gc
import os
import platform
import sys
from typing import Any

PACKAGES = ("torch", "triton", "cupy", "jax", "jaxlib", "numba", "numpy")

# The settings as the latest import left them, which is how each case should find them.
expected: dict[str, object] = {}

# No later case would find the process as it would alone.
is_spent = False


def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for name in PACKAGES:
        version = getattr(sys.modules.get(name), "__version__", None)
        if version:
            found[name] = str(version)
    return found


def torch_precision(backend: Any, operation: Any) -> str:
    """From PyTorch 2.9 on, reading allow_tf32 raises once fp32_precision has been set."""
    chosen = getattr(operation, "fp32_precision", None) or backend.allow_tf32 and "tf32"
    return chosen if chosen and chosen != "none" else "ieee"


def fp32_precision() -> dict[str, str]:
    """How each package multiplies f32 matrices."""
    torch, jax = sys.modules.get("torch"), sys.modules.get("jax")
    found = {}
    if torch:
        matmul, cudnn = torch.backends.cuda.matmul, torch.backends.cudnn
        found["torch_matmul"] = torch_precision(matmul, matmul)
        found["torch_conv"] = torch_precision(cudnn, getattr(cudnn, "conv", None))
    if jax:
        found["jax_matmul"] = str(jax.config.jax_default_matmul_precision or "default")
    if sys.modules.get("triton"):
        found["triton_dot"] = os.environ.get("TRITON_F32_DEFAULT", "tf32")
    if sys.modules.get("cupy"):
        found["cupy_matmul"] = "ieee" if os.environ.get("CUPY_TF32", "0") == "0" else "tf32"
    return found


def torch_settings(torch: Any) -> object:
    cuda, cudnn = torch.backends.cuda, torch.backends.cudnn
    return (
        (torch.get_default_dtype(), torch.empty(0).device.type, torch.get_num_threads()),
        (torch.is_grad_enabled(), torch.is_autocast_enabled(), torch.is_anomaly_enabled()),
        (torch.are_deterministic_algorithms_enabled(), torch.get_deterministic_debug_mode()),
        (cudnn.enabled, cudnn.benchmark, cudnn.deterministic),
        cuda.matmul.allow_fp16_reduced_precision_reduction,
        cuda.matmul.allow_bf16_reduced_precision_reduction,
        (cuda.flash_sdp_enabled(), cuda.mem_efficient_sdp_enabled(), cuda.math_sdp_enabled()),
    )


def settings() -> dict[str, object]:
    """Those that a function may change for its own case. They are watched, never put back."""
    readers = {
        "os": lambda module: module.getcwd(),
        "numpy": lambda module: module.geterr(),
        "jax": lambda module: dict(module.config.values),
        "torch": torch_settings,
    }
    found = {name: read(sys.modules[name]) for name, read in readers.items() if name in sys.modules}
    return {**found, **fp32_precision()}


def notice_changes() -> None:
    global is_spent
    now = settings()
    is_spent = is_spent or any(now.get(name) != value for name, value in expected.items())
    expected.update(now)


def compiled_functions() -> int:
    frames = sys.modules.get("torch._dynamo.convert_frame")
    return len(frames.input_codes.seen) if frames else 0


class Importing:
    """Around a module's import, whose settings are those of all its cases."""

    def __enter__(self) -> None:
        notice_changes()
        self.compiled = compiled_functions()

    def __exit__(self, *_: object) -> None:
        global is_spent
        expected.update(settings())
        # What torch.compile learns during an import would be forgotten with the first case.
        is_spent = is_spent or compiled_functions() > self.compiled


def forget_shapes() -> None:
    """torch.compile makes a generic kernel at a function's second shape, and none after eight.
    Triton's autotuner keeps its choice for every shape that its `key` does not tell apart."""
    if compiled_functions():
        sys.modules["torch._dynamo"].reset()
    autotuner = sys.modules.get("triton.runtime.autotuner")
    if autotuner:
        for tuned in gc.get_referrers(autotuner.Autotuner):
            if type(tuned) is autotuner.Autotuner:
                tuned.cache.clear()
