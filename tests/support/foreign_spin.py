"""The spin of spin.cu from Python, and small operations of each array library."""

import time

import cupy
import torch
from triton.testing import do_bench

now = time.perf_counter
kernels = {}
side = torch.cuda.Stream()
word = torch.zeros(1, device="cuda")


def load(source):
    kernels["spin"] = cupy.RawModule(code=source).get_function("spin")
    kernels["kilohertz"] = cupy.cuda.Device().attributes["ClockRate"]


def current(micros):
    cycles = cupy.int64(micros * kernels["kilohertz"] // 1000)
    kernels["spin"]((1,), (1,), (cycles, cupy.int64(micros * 1000)))


def hidden(micros):
    with cupy.cuda.ExternalStream(side.cuda_stream):
        current(micros)
    word.add_(1)


def add(x, y):
    torch.add(x, x, out=y)


def double(x):
    return x + x


@torch.compile
def compiled(x):
    return (x + x).relu()


def by_do_bench(micros):
    return do_bench(lambda: current(micros), return_mode="median") * 1e-3


def by_cupti(micros):
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        for _ in range(50):
            current(micros)
            torch.cuda.synchronize()
    times = sorted(event.device_time for event in profile.events() if event.name == "spin")
    return times[len(times) // 2] * 1e-6


def do_bench_of_add(x, y):
    began = time.perf_counter()
    do_bench(lambda: add(x, y))
    return time.perf_counter() - began
