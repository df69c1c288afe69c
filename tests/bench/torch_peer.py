"""The peer of the stream and gemm recipes: the same work through PyTorch.

Prints the id of each matching case, and its bytes or floating-point operations per second.
"""
import statistics
import sys
import time

try:
    import torch
except ImportError:
    sys.exit("PyTorch is not installed")

SECONDS = 0.25
CARD = torch.cuda.get_device_properties(0)
EVICTION = torch.zeros(CARD.L2_cache_size // 2, device="cuda")


def random(*shape, dtype=torch.float32):
    """Every bit is random, because doubles that were widened from floats multiply faster."""
    drawn = torch.float64 if dtype == torch.float64 else torch.float32
    return (2 * torch.rand(*shape, device="cuda", dtype=drawn) - 1).to(dtype)


def report(case, work, call):
    """Times single calls on a cold cache, for as long as gpubench does: clocks sag under load."""
    call()
    torch.cuda.synchronize()
    start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    readings, end = [], time.perf_counter() + SECONDS
    while len(readings) < 5 or time.perf_counter() < end:
        # The card spins while the host enqueues, which keeps Python out of the reading.
        torch.cuda._sleep(100_000)
        EVICTION.sum()
        start.record()
        call()
        stop.record()
        stop.synchronize()
        readings.append(start.elapsed_time(stop) / 1e3)
    print(case, work / statistics.median(readings))


def stream(n=1 << 27):
    a, b, out = random(n), random(n), random(n)
    case = f"stream/bandwidth/block=256/n={n}/op="
    report(case + "copy", 8 * n, lambda: out.copy_(a))
    report(case + "add", 12 * n, lambda: torch.add(a, b, out=out))


def product(name, dtype, n):
    a, b = random(n, n, dtype=dtype), random(n, n, dtype=dtype)
    c = torch.empty(n, n, device="cuda", dtype=torch.bfloat16 if name == "f8" else dtype)
    one = torch.ones((), device="cuda")
    torch.backends.cuda.matmul.allow_tf32 = name == "tf32"
    case = f"gemm/square/n={n}/type={name}"
    if name == "f8":
        report(case, 2 * n**3, lambda: torch._scaled_mm(a, b.t(), one, one, out_dtype=c.dtype))
    else:
        report(case, 2 * n**3, lambda: torch.mm(a, b, out=c))


def products():
    # Each with the first compute capability that has it.
    types = [
        ("f64", torch.float64, 0),
        ("f32", torch.float32, 0),
        ("tf32", torch.float32, 80),
        ("f16", torch.float16, 0),
        ("bf16", torch.bfloat16, 80),
        ("f8", torch.float8_e4m3fn, 89),
    ]
    for n in (1024, 2048, 4096, 8192):
        for name, dtype, first_cc in types:
            if 10 * CARD.major + CARD.minor >= first_cc:
                product(name, dtype, n)


stream()
products()
