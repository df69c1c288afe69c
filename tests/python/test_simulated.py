"""The package on the simulated card: times, streams, contexts, the lock, and failures."""

import ctypes
import fcntl
import gc
import glob
import locale
import os
import re
import signal
import subprocess
import sys
import threading
import traceback
import types
import weakref

import gpubench
import pytest
from simulated import card, doubler, normal, spin

ILLEGAL_ADDRESS = 700


def bench(*args, **keywords):
    return gpubench.bench(*args, **{"max_time": 0.02, **keywords})


def run_python(code, **env):
    words = [sys.executable, "-c", f"from simulated import *\n{code}"]
    folder = os.path.dirname(__file__)
    return subprocess.run(
        words, cwd=folder, env={**os.environ, **env}, capture_output=True, text=True
    )


def lock_files(kind):
    bench(lambda: spin(1))
    (path,) = glob.glob(f"{os.environ['GPUBENCH_LOCKS']}/gpubench-*.{kind}")
    return open(path)


def require_free_card():
    for kind in ("lock", "queue"):
        with open(glob.glob(f"{os.environ['GPUBENCH_LOCKS']}/gpubench-*.{kind}")[0]) as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    card.sim_test_wait()  # behind a shut gate it would never return


def test_rivals_read_their_true_times():
    results = bench({"slow": doubler(40), "fast": doubler(10)}, (normal(99),), reference="slow")
    assert [case.time for case in results] == pytest.approx([40e-6, 10e-6], abs=1e-9)
    assert results["fast"].verified and results["fast"].host > 0
    assert (results["fast"].record["cache"], results["fast"].record["clock"]) == ("cold", "gpu")
    assert results["fast"].speedup == pytest.approx(4) and "fastest" in str(results)
    assert results.data["devices"][0]["backend"] == "cuda"


def test_identical_rivals_tie():
    results = bench({"a": doubler(10), "b": doubler(10)}, (normal(99),))
    assert [row["standing"] for row in results.records()] == ["tied", "tied"]


def test_a_loop_for_one_rival_is_a_loop_for_all():
    results = bench({"long": doubler(1e5), "short": doubler(0.6)}, (normal(99),))
    assert results["short"].loop > 0 and results["long"].loop > 0


def test_do_bench_takes_and_returns_what_tritons_does():
    def kernel():
        spin(20)

    twenty = pytest.approx(0.02, abs=1e-6)
    for mode in ("min", "max", "mean", "median"):
        found = gpubench.do_bench(kernel, 1, 5, return_mode=mode)
        assert type(found) is float and found == twenty
    assert gpubench.do_bench(kernel, quantiles=(0.5, 0.2, 0.8)) == [twenty] * 3
    assert gpubench.do_bench(kernel, quantiles=[0.5]) == twenty
    readings = gpubench.do_bench(kernel, return_mode="all")
    assert len(readings) >= 3 and readings == [twenty] * len(readings)


def test_do_benchs_quantiles_are_of_its_readings():
    calls = iter(range(10**9))
    low, middle, high = gpubench.do_bench(
        lambda: spin(10 * (1 + next(calls) % 3)), quantiles=[0, 0.5, 1]
    )
    assert (low, middle, high) == pytest.approx((0.01, 0.02, 0.03), abs=1e-6)


def test_do_bench_clears_gradients_before_each_call():
    tensor, found = types.SimpleNamespace(grad=1), set()

    def backward():
        found.add(tensor.grad)
        tensor.grad = 1
        spin(5)

    gpubench.do_bench(backward, grad_to_none=[tensor])
    assert found == {None}


def test_do_bench_warns_of_a_time_on_the_host():
    side = card.sim_test_new_stream()
    with pytest.warns(RuntimeWarning, match="timed on the host"):
        gpubench.do_bench(lambda: spin(5, side), 1, 5)
    card.sim_test_free_stream(side)


def test_an_autotuner_may_measure_inside_the_first_call():
    tuned = {}

    def kernel(x):
        if not tuned:
            tuned.update({us: gpubench.do_bench(lambda us=us: spin(us)) for us in (9, 3)})
        return doubler(min(tuned, key=tuned.get))(x)

    case = bench(kernel, (normal(99),), reference=doubler(5))[0]
    assert case.verified and case.time == pytest.approx(3e-6, abs=1e-9)
    assert tuned == pytest.approx({9: 0.009, 3: 0.003}, abs=1e-6)
    with pytest.raises(gpubench.Error, match="only its first call may"):
        gpubench.do_bench(lambda: gpubench.do_bench(lambda: spin(1)))
    require_free_card()


def test_a_function_that_does_no_device_work():
    with pytest.raises(gpubench.Error, match='gave the device no work.*clock="host"'):
        gpubench.do_bench(lambda: None)
    assert bench(lambda: None, clock="host")[0].status == "ok"


def test_arrays_on_two_cards_or_on_another():
    with pytest.raises(ValueError, match=r"args\[0\] on card 0 and args\[1\] on card 1"):
        bench(print, (normal(9), normal(9, 1)))
    card.sim_test_set_context(card.sim_test_primary_context())
    with pytest.raises(ValueError, match=r"args\[0\] is on card 1, and the current card is 0"):
        bench(print, (normal(9, 1),))
    card.sim_test_set_context(None)


def test_each_card_is_opened_in_its_turn(tmp_path):
    code = (
        "for i in 0, 1, 0: print(gpubench.bench(doubler(5), (normal(9, i),))[0].record['device'])"
    )
    ran = run_python(code, SIM_DEVICES="2", GPUBENCH_LOCKS=str(tmp_path))
    assert (ran.returncode, ran.stdout.split()) == (0, ["0", "1", "0"]), ran.stderr


def test_work_is_timed_on_the_callers_current_stream(monkeypatch):
    stream = card.sim_test_new_stream()
    current = types.SimpleNamespace(get_current_stream=lambda _: types.SimpleNamespace(ptr=stream))
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "cupy", types.SimpleNamespace(cuda=current))
        assert gpubench.do_bench(lambda: spin(7, stream)) == pytest.approx(0.007, abs=1e-6)
    card.sim_test_free_stream(stream)
    assert gpubench.do_bench(lambda: spin(7)) == pytest.approx(0.007, abs=1e-6)


def test_explain_shows_the_kernels():
    results = bench(doubler(9), (normal(9),), explain=True)
    assert results[0].record["kernels"][0]["time_s"] == pytest.approx(9e-6, abs=1e-6)


def test_explain_gives_the_counters_back(tmp_path, monkeypatch):
    monkeypatch.setenv("SIM_COUNTERS_LOCK", str(tmp_path / "counters"))
    results = bench({"a": doubler(9), "b": doubler(20)}, (normal(9),), explain=True)
    assert all("measured" in case.record for case in results), results
    with open(tmp_path / "counters") as counters:
        fcntl.flock(counters, fcntl.LOCK_EX | fcntl.LOCK_NB)


def process_state():
    actions = []
    for number in signal.valid_signals():
        action = ctypes.create_string_buffer(152)
        ctypes.CDLL(None).sigaction(int(number), None, action)
        # The handler and the flags, but for one that the C library adds to every action it sets.
        actions.append((action[:8], int.from_bytes(action[136:140], sys.byteorder) & ~0x4000000))
    with open("/proc/self/status") as file:
        blocked = re.search("SigBlk.*", file.read()).group()
    environment = subprocess.check_output("env")
    streams = (sys.stdin, sys.stdout, sys.stderr, [os.fstat(n).st_ino for n in range(3)])
    place = (os.getcwd(), locale.setlocale(locale.LC_ALL), card.sim_test_context())
    return actions, blocked, environment, streams, place, threading.enumerate()


@pytest.mark.parametrize("context", ["none", "primary", "its own"])
def test_the_process_is_left_as_it_was(context, monkeypatch):
    monkeypatch.setenv("NVIDIA_TF32_OVERRIDE", "1")
    gpubench._library.bridge().native.release()  # so that it opens the card again
    wanted = {"none": None, "primary": card.sim_test_primary_context(), "its own": 0x1230}[context]
    card.sim_test_set_context(wanted)
    before, seen = process_state(), set()

    def kernel(x):
        seen.add(card.sim_test_context())
        return doubler(5)(x)

    assert bench(kernel, (normal(9),), reference=doubler(5))[0].verified
    assert process_state() == before
    assert seen == {wanted or card.sim_test_primary_context()}
    card.sim_test_set_context(None)


@pytest.mark.parametrize("kind", [ZeroDivisionError, KeyboardInterrupt, SystemExit])
@pytest.mark.parametrize("at", [0, 2, 10])
def test_an_exception_comes_through_with_its_traceback(kind, at):
    x, out, calls = normal(9), normal(9), iter(range(10**9))

    def breaks(x, out):
        out.values[:] = x.values * 2
        if next(calls) == at:
            raise kind("mine")
        spin(5)

    def right(x, out):
        return doubler(5)(x)

    with pytest.raises(kind, match="mine") as caught:
        bench({"right": right, "breaks": breaks}, (x, out), reference="right", outputs=[1])
    assert traceback.extract_tb(caught.tb)[-1].name == "breaks"
    assert (out.values == normal(9).values).all() and (x.values == out.values).all()
    require_free_card()


def test_an_exception_of_the_reference_comes_through():
    with pytest.raises(ZeroDivisionError):
        bench(doubler(5), (normal(9),), reference=lambda x: 1 / 0)


def test_ctrl_c_at_any_step_of_the_bridge_leaves_the_arguments_and_the_card():
    x, before = normal(9), normal(9).values

    def interrupted_at(step):
        steps = 0

        def count(frame, event, argument):
            nonlocal steps
            steps += frame.f_code.co_name in ("answer", "__call__") and event == "call"
            if steps == step:
                steps += 1
                raise KeyboardInterrupt

        sys.setprofile(count)
        try:
            bench(doubler(500), (x,), reference=doubler(5), max_time=0.001)
        except KeyboardInterrupt:
            return True
        finally:
            sys.setprofile(None)
        return False

    step = 1
    while interrupted_at(step):
        assert (x.values == before).all(), step
        require_free_card()
        step += 1 if step < 30 else 17
    assert step > 300


def test_ctrl_c_while_the_first_call_compiles_does_not_end_the_process(tmp_path):
    code = """
import signal, threading, time
from test_simulated import process_state
signal.signal(signal.SIGINT, lambda *_: None)
actions = process_state()[0]
def interrupt():
    while True:
        os.kill(os.getpid(), signal.SIGINT)
        time.sleep(0.005)
threading.Thread(target=interrupt, daemon=True).start()
print(gpubench.bench(lambda: spin(5))[0].status, process_state()[0] == actions, flush=True)
os._exit(0)"""
    assert run_python(code, XDG_CACHE_HOME=str(tmp_path)).stdout == "ok True\n"


def test_it_waits_for_its_turn_and_ctrl_c_ends_the_wait(monkeypatch):
    calls, notes, is_over = [], [], threading.Event()

    def interrupt():
        while not is_over.wait(0.02):
            if notes:
                signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)

    def on_signal(*_):
        if not is_over.is_set():
            is_over.set()
            raise KeyboardInterrupt

    signal.signal(signal.SIGUSR1, on_signal)
    with lock_files("lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        monkeypatch.setattr(sys, "stderr", types.SimpleNamespace(write=notes.append, flush=int))
        threading.Thread(target=interrupt).start()
        with pytest.raises(KeyboardInterrupt):
            bench(lambda: calls.append(spin(1)))
    assert not calls and "waiting for the card" in notes[0]
    require_free_card()


def test_the_card_is_held_while_it_measures():
    with lock_files("lock") as lock, pytest.raises(BlockingIOError):
        bench(lambda: fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB))


def test_a_failure_of_the_driver_leaves_the_arguments_and_the_card():
    x, failures = normal(9), 0
    for call in [*range(1, 60), *range(60, 3000, 97)]:
        card.sim_test_fail(call, 0)
        try:
            bench(doubler(500), (x,), reference=doubler(5), max_time=0.001)
        except gpubench.Error as error:
            failures += 1
            assert not isinstance(error, gpubench.WrongResult), (call, error)
        finally:
            card.sim_test_fail(0, 0)
        assert (x.values == normal(9).values).all(), call
        require_free_card()
    assert failures > 40


def test_an_illegal_access_says_that_it_cannot_be_survived():
    ran = run_python(f"""
for attempt in 1, 2:
    try:
        gpubench.bench(lambda: card.sim_test_fail(1, {ILLEGAL_ADDRESS}))
    except gpubench.DeviceLost as error:
        print(error)""")
    assert ran.stdout.count("illegal memory access") == 2, ran.stderr
    assert "restart Python" in ran.stdout and "gpubench.run" in ran.stdout


def test_nothing_of_the_callers_is_kept():
    x, made = normal(9), []

    def kernel(x):
        result = doubler(5)(x)
        made.append(weakref.ref(result.values))
        return result

    held = [weakref.ref(x.values), weakref.ref(kernel)]
    gc.disable()
    bench(kernel, (x,), reference=doubler(5))
    del x, kernel
    assert not any(reference() is not None for reference in held + made)
    gc.enable()
