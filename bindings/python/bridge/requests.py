"""What the runner asks of the bridge. `answer` is the way in, and never raises."""

from __future__ import annotations

import faulthandler
import gc
import importlib
import io
import os
import sys
import threading
import traceback
from collections.abc import Callable
from typing import Any

from . import calls, failures, linking, modules, native, streams, values
from .calls import Module
from .failures import Lack

# A call is building while its stack has a frame in one of these modules or packages.
BUILDERS = {
    "torch._dynamo.convert_frame": "compiling with torch.compile",
    "torch._inductor.compile_fx": "compiling with torch.compile",
    "torch._inductor.async_compile": "compiling with torch.compile",
    "torch.utils.cpp_extension": "building a PyTorch extension",
    "triton.compiler": "compiling with Triton",
    "triton.runtime.build": "compiling with Triton",
    "triton.runtime.cache": "compiling with Triton",
    "triton.testing": "tuning with Triton",
    "cupy.cuda.compiler": "compiling with CuPy",
    "jax._src.compiler": "compiling with JAX",
    "numba.core.compiler": "compiling with Numba",
    "importlib._bootstrap": "importing in Python",
    "_frozen_importlib": "importing in Python",
}

SCRIPT_THREAD = threading.get_ident()

programs: dict[str, modules.Program] = {}
used: set[modules.Program] = set()
holds_kept = 0


def current_task() -> bytes:
    """From another thread: what the call under way is building, or nothing."""
    frame = sys._current_frames().get(SCRIPT_THREAD)
    stack = [f for f, _ in traceback.walk_stack(frame)] if frame else []
    for name in (f"{f.f_globals.get('__name__')}." for f in reversed(stack)):
        for builder, task in BUILDERS.items():
            if name.startswith(builder + "."):
                return task.encode()
    return b""


def begin_case(device: int, is_dry: bool) -> None:
    streams.device = device
    streams.is_dry = is_dry
    faulthandler.enable(2)


def end_case() -> dict[str, object]:
    global holds_kept
    faulthandler.disable()
    # Arrays in a cycle would keep their buffers' memory for as long as Python's own heap is small.
    if native.count_holds() > holds_kept:
        gc.collect()
    holds_kept = native.count_holds()
    # The case's streams are gone.
    streams.use(0)
    streams.release_pools()
    strays = modules.shared_strays.union(*(program.strays for program in used))
    reads = {"paths": sorted(strays), "lacks_module": bool(failures.lacking)}
    used.clear()
    failures.lacking.clear()
    return reads


def mentions(text: str, package: str) -> object:
    return modules.mentions(text.encode(errors="surrogateescape"), package)


def is_loaded(key: str, packages: tuple[str, ...]) -> bool:
    is_there = key in programs and programs[key].is_current()
    return is_there and all(name in sys.modules for name in packages)


def need(package: str) -> None:
    try:
        importlib.import_module(package)
    except ModuleNotFoundError as error:
        failures.lacking.add(package)
        where = f"{sys.executable} has no package {error.name}"
        raise Lack(f"{where}; install it, or name another interpreter with --python") from None


def import_program(sources: dict[str, Any]) -> modules.Program:
    files = {
        name: modules.File(**{**file, "text": file["text"].encode(errors="surrogateescape")})
        for name, file in sources["modules"].items()
    }
    program = modules.Program(sources["entry"], files)
    used.add(program)
    try:
        program.load()
    except (RuntimeError, AssertionError) as error:
        # These are what the libraries raise for want of a card.
        if streams.is_dry and failures.is_from_library(error):
            raise Lack(f"check cannot import it: {failures.explain(error)}") from None
        raise
    return program


def load(sources: dict[str, Any], packages: tuple[str, ...]) -> None:
    for package in packages:
        need(package)
    streams.use(0)
    if not is_loaded(sources["key"], packages):
        programs[sources["key"]] = import_program(sources)
    # Starting CUDA in a library takes long too, and is no part of the case.
    streams.use(0)


def open_module(key: str, library: str) -> Module:
    used.add(programs[key])
    return Module(programs[key], library)


def stop() -> None:
    programs.clear()
    modules.active = None


def plain(request: Callable[..., object]) -> Callable[..., object]:
    return lambda *given: values.to_lua(request(*map(values.from_lua, given)))


def opaque(request: Callable[..., object]) -> Callable[..., object]:
    return lambda *given: ("o", request(*map(values.from_lua, given)))


REQUESTS: dict[str, Callable[..., object]] = {
    **{f.__name__: plain(f) for f in (begin_case, end_case, mentions, is_loaded, load, stop)},
    "open_module": opaque(open_module),
    **calls.REQUESTS,
}


def answer(name: str, given: tuple[object, ...]) -> tuple[int, object]:
    try:
        return failures.OK, REQUESTS[name](*given)
    except BaseException as error:
        return failures.answer_for(error)


# What is printed just before a crash must not be left in a buffer.
sys.stdout = sys.stderr = io.TextIOWrapper(
    io.FileIO(2, "w", closefd=False), "utf-8", "backslashreplace", write_through=True
)
# JAX would otherwise take three quarters of the card.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
linking.follow_links()
