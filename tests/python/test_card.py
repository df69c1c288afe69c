"""PyTorch, Triton, CuPy and JAX on a card."""

import os
import signal
import subprocess
import sys
import threading

import cupy
import gpubench
import pytest
import torch
import triton

import kernels

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"


def bench(*args, **keywords):
    return gpubench.bench(*args, **{"max_time": 0.05, **keywords})


@pytest.fixture
def pair():
    tensors = torch.randn(100_000, device="cuda"), torch.randn(100_000, device="cuda")
    before = [tensor.clone() for tensor in tensors]
    yield tensors
    assert all(map(torch.equal, tensors, before))


def test_triton_against_torch(pair):
    state = torch.cuda.get_rng_state()
    rivals = {"torch": torch.add, "triton": kernels.add, "short": lambda x, y: kernels.add(x, y, 1)}
    results = bench(rivals, pair, reference="torch", bytes=12 * 100_000)
    assert results["triton"].verified and results["triton"].record["time"]["gated"], results
    assert results["triton"].host > 0 and results["triton"].record["memory_bytes"] >= 400_000
    assert "1 of 100000" in results["short"].message
    assert torch.cuda.get_rng_state().equal(state)


def test_outputs_and_work_in_place(pair):
    out = torch.add(*pair)
    rivals = {"whole": kernels.add_into, "short": lambda *a: kernels.add_into(*a, lacking=1)}
    results = bench(rivals, (*pair, out), reference=lambda x, y, _: x + y, outputs=[2])
    assert [case.verified for case in results] == [True, False] and out.equal(torch.add(*pair))
    assert bench(torch.Tensor.add_, pair, reference=torch.add, outputs=[0])[0].verified


def test_dropout_and_a_captured_graph(pair):
    dropout = torch.nn.functional.dropout
    assert bench(dropout, pair[:1], reference=lambda x: dropout(x))[0].verified
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = torch.add(*pair)
    assert bench(lambda x, y: graph.replay() or result, pair, reference=torch.add)[0].verified


def test_the_current_stream_is_timed_and_stays_current(pair):
    stream = torch.cuda.Stream()
    with torch.cuda.stream(stream):
        case = bench(kernels.add, pair, reference=torch.add)[0]
        assert torch.cuda.current_stream() == stream
    assert case.verified and case.record["time"]["gated"], case.record


def test_cupy():
    x = cupy.linspace(-1, 1, 9999, dtype="f4")
    with cupy.cuda.Stream(non_blocking=True) as stream:
        results = bench(
            {"sum": lambda x: x + x, "wrong": cupy.abs}, (x,), reference=lambda x: 2 * x
        )
        assert cupy.cuda.get_current_stream() == stream
    assert results["sum"].verified and results["sum"].record["time"]["gated"], results
    assert results["wrong"].status == "failed" and float(x[0]) == -1


def test_jax():
    import jax

    x = jax.numpy.linspace(-1, 1, 9999)
    rivals = {"jit": jax.jit(lambda x: (x + x, x.sum())), "wrong": lambda x: (x, x.sum())}
    results = bench(rivals, (x,), reference=lambda x: (2 * x, x.sum()), tolerance={"atol": 1e-2})
    assert results["jit"].verified and results["wrong"].status == "failed", results
    assert float(x[0]) == -1


def test_an_autotuner_inside_a_measurement(pair):
    configs = [triton.Config({"BLOCK": block}) for block in (256, 1024)]
    tuned = triton.autotune(configs, key=["count"], do_bench=gpubench.do_bench)(kernels.add_kernel)

    def add(x, y):
        out = torch.empty_like(x)
        tuned[lambda chosen: (triton.cdiv(len(x), chosen["BLOCK"]),)](x, y, out, len(x))
        return out

    assert bench(add, pair, reference=torch.add)[0].verified
    assert all(len(times) == 3 for times in tuned.configs_timings.values())


def test_a_backward_pass_that_measures():
    timed = []

    def measure_once(gradient):
        if not timed:
            timed.append(gpubench.do_bench(lambda: gradient + 1, 1, 10))

    x = torch.randn(9999, device="cuda", requires_grad=True)
    y = x.sin()
    y.register_hook(measure_once)
    ones = torch.ones_like(y)
    assert gpubench.do_bench(lambda: y.backward(ones, retain_graph=True), grad_to_none=[x]) > 0
    assert timed[0] > 0


def test_a_function_that_waits_and_one_that_does_nothing(pair):
    with pytest.warns(RuntimeWarning, match="timed on the host"):
        gpubench.do_bench(lambda: pair[0].sum().item(), 1, 10)
    with pytest.raises(gpubench.Error, match="no work"):
        gpubench.do_bench(lambda: pair[0].view(-1), 1, 10)


def test_ctrl_c_stops_a_long_measurement(pair):
    started = threading.Event()
    threading.Thread(target=lambda: started.wait() and os.kill(os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        gpubench.bench(lambda x, y: started.set() or x.add_(y), pair, min_time=600)
    assert bench(kernels.add, pair, reference=torch.add)[0].verified


def test_explain(pair):
    assert bench(kernels.add, pair, explain=True)[0].record["kernels"][0]["name"] == "add_kernel"


def test_torchs_profiler_works_around_and_after(pair):
    def profiled(work):
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
            found = work()
            for _ in range(9):
                kernels.spin(200)
            torch.cuda.synchronize()
        spins = [event.device_time for event in profile.events() if event.name == "spin"]
        assert len(spins) == 9 and min(spins) == pytest.approx(200, rel=0.1)
        return found

    def measure():
        return bench(kernels.add, pair, reference=torch.add)[0]

    assert "torch.profiler" in profiled(measure).record["unverified"]
    assert measure().verified
    # Each of the two has CUPTI count time in its own unit.
    waiting = bench(lambda: kernels.spin(200) or torch.cuda.synchronize())[0]
    assert waiting.record["time"]["busy_s"] == pytest.approx(200e-6, rel=0.1)
    profiled(int)


def test_later_launches_leak_nothing():
    """In a process of its own, since CUPTI does leak in a thread that has made a graph."""
    code = """
import resource, time, gpubench, torch
x = torch.zeros(8, device="cuda")
def launch(count):
    for _ in range(count):
        x.add_(1)
    with open("/proc/self/statm") as file:
        return int(file.read().split()[1]) * resource.getpagesize()
for _ in range(2):
    gpubench.do_bench(lambda: x.add_(1))
    time.sleep(0.6)  # the next call calibrates the timer again
before = launch(10_000)
print(launch(300_000) - before)"""
    assert int(subprocess.check_output([sys.executable, "-c", code])) < 1 << 20


def test_an_illegal_access():
    code = """
import cupy, gpubench
stray = cupy.RawKernel('extern "C" __global__ void k(int *p) { *p = 1; }', "k")
gpubench.do_bench(lambda: stray((1,), (1,), (cupy.uint64(8),)))"""
    said = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    assert "gpubench.DeviceLost" in said and "illegal memory access" in said
