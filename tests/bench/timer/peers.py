"""The Python peers of `make bench`. Takes the kernels' source, and prints lines "name seconds"."""
import importlib.util
import statistics
import sys
import time

if not importlib.util.find_spec("cupy"):
    sys.exit()

began = time.perf_counter()
import cupy
from cupyx.profiler import benchmark

do_bench = None
if importlib.util.find_spec("triton") and importlib.util.find_spec("torch"):
    import torch  # noqa: F401 (do_bench loads it anyway, and that is part of its start)
    from triton.testing import do_bench
print("imports", time.perf_counter() - began)

module = cupy.RawModule(code=sys.argv[1])
empty, spin = module.get_function("empty"), module.get_function("spin")
kilohertz = cupy.cuda.Device().attributes["ClockRate"]


def spinner(micros):
    arguments = (cupy.int64(micros * kilohertz // 1000), cupy.int64(micros * 1000))
    return lambda: spin((1,), (1,), arguments)


for micros in (1, 10, 100):
    print(f"cupy{micros}", statistics.median(benchmark(spinner(micros), n_repeat=500).gpu_times[0]))
    if do_bench:
        print(f"triton{micros}", do_bench(spinner(micros), return_mode="median") * 1e-3)

if do_bench:
    began = time.perf_counter()
    for _ in range(10):
        do_bench(spinner(10))
    print("triton_case", (time.perf_counter() - began) / 10)

readings = []
for _ in range(21):
    began = time.perf_counter()
    for _ in range(2000):
        empty((1,), (1,), ())
    cupy.cuda.Device().synchronize()
    readings.append((time.perf_counter() - began) / 2000)
print("cupy_launch", statistics.median(readings))
