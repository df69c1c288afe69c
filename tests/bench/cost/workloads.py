"""PyTorch workloads, from one small kernel to a training step. As a program, it prints for each
the seconds of a call in a plain loop and PyTorch's own peak of memory, or with `energy NAME` the
joules of a call from two readings of NVML's counter, 20 s apart."""

import ctypes
import functools
import json
import sys
import time

import torch
from torch import nn
from torch.nn import functional


def data(*shape):
    return torch.randn(*shape, device="cuda", dtype=torch.bfloat16)


def layers(count):
    pairs = [part for _ in range(count) for part in (nn.Linear(256, 256), nn.GELU())]
    model = nn.Sequential(*pairs).cuda().bfloat16().requires_grad_(False)
    return functools.partial(model, data(8, 256))


def graphed(work):
    with torch.cuda.stream(torch.cuda.Stream()):
        work()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = work()
    # A graph does not keep alive the memory that it uses.
    graph.kept = work, result
    return graph.replay


def encoder():
    layer = nn.TransformerEncoderLayer(512, 8, batch_first=True)
    return nn.TransformerEncoder(layer, 4).cuda().bfloat16()


def masked_sum():
    x = data(1 << 20)
    return lambda: x[x > 0].sum()


def convolution():
    model = nn.Sequential(nn.Conv2d(64, 128, 3), nn.BatchNorm2d(128), nn.ReLU())
    return functools.partial(model.cuda().bfloat16().requires_grad_(False), data(32, 64, 56, 56))


def training_step():
    model, x = encoder(), data(16, 256, 512)
    optimizer = torch.optim.AdamW(model.parameters())

    def step():
        model(x).square().mean().backward()
        optimizer.step()
        optimizer.zero_grad()

    return step


def attention():
    q, k, v = (data(4, 16, 1024, 64) for _ in range(3))
    return functools.partial(functional.scaled_dot_product_attention, q, k, v)


WORKLOADS = {
    "add": lambda: functools.partial(torch.add, data(4096), data(4096)),
    "layer_norm": lambda: functools.partial(functional.layer_norm, data(1024, 1024), (1024,)),
    "softmax": lambda: functools.partial(torch.softmax, data(8192, 8192), -1),
    "matmul": lambda: functools.partial(torch.matmul, data(2048, 2048), data(2048, 2048)),
    "attention": attention,
    "convolution": convolution,
    "masked_sum": masked_sum,
    "layers": lambda: layers(200),
    "graph": lambda: graphed(layers(200)),
    "training_step": training_step,
}


@functools.cache
def made(name):
    return WORKLOADS[name]()


class Calls:
    """`call.add` is that workload's function, made on first use."""

    def __getattr__(self, name):
        return made(name)


call = Calls()


def timed_loop(work, calls):
    torch.cuda.synchronize()
    began = time.perf_counter()
    for _ in range(calls):
        work()
    torch.cuda.synchronize()
    return (time.perf_counter() - began) / calls


def plain_loop(name, seconds=0.25):
    work = made(name)
    timed_loop(work, 3)
    return timed_loop(work, max(int(seconds / timed_loop(work, 10)), 10))


def peak_bytes(name):
    before = torch.cuda.memory_allocated()
    torch.cuda.reset_peak_memory_stats()
    made(name)()
    return torch.cuda.max_memory_allocated() - before


def long_energy(name):
    nvml, card = ctypes.CDLL("libnvidia-ml.so.1"), ctypes.c_void_p()
    uuid = f"GPU-{torch.cuda.get_device_properties(0).uuid}".encode()
    assert nvml.nvmlInit_v2() == 0
    assert nvml.nvmlDeviceGetHandleByUUID(uuid, ctypes.byref(card)) == 0

    def joules():
        millijoules = ctypes.c_ulonglong()
        assert nvml.nvmlDeviceGetTotalEnergyConsumption(card, ctypes.byref(millijoules)) == 0
        return millijoules.value / 1e3

    calls = int(20 / plain_loop(name, 1))
    before = joules()
    timed_loop(made(name), calls)
    return (joules() - before) / calls


if __name__ == "__main__":
    if sys.argv[1:2] == ["energy"]:
        print(long_energy(sys.argv[2]))
    else:
        passes = [{name: plain_loop(name) for name in WORKLOADS} for _ in range(3)]
        found = {
            name: {"seconds": [each[name] for each in passes], "bytes": peak_bytes(name)}
            for name in WORKLOADS
        }
        print(json.dumps(found))
