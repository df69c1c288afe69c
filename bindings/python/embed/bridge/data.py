"""Finds the data files that a case's Python code reads, so that --resume notices a change in one.

Python reports each file that it opens. Native code does not, as in safetensors or h5py, so a file
also counts when a module's text or a call's argument names it.
"""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterable
from types import FrameType

from ...failures import labels
from .modules import is_installed

SYSTEM_FOLDERS = ("/proc/", "/sys/", "/dev/", "/etc/", "/usr/lib/", "/usr/share/")

# What these read is code, or a cache of their own.
NOT_DATA = (
    "importlib.",
    "_frozen_importlib",
    "linecache.",
    "tempfile.",
    "torch._dynamo.convert_frame.",
    "torch._functorch.",
    "torch._inductor.",
    "torch.utils.cpp_extension.",
    "triton.",
    "cupy.cuda.compiler.",
    "jax._src.",
    "numba.",
)

STARTED = time.time()
LONGEST_PATH = 4096

read: set[str] = set()  # in this case
named: set[str] = set()  # in this case
written: set[str] = set()


def is_for_data(frame: FrameType | None) -> bool:
    """Looks at the calls between the user's code and the opening of a file."""
    while frame and frame.f_code.co_filename not in labels:
        if f"{frame.f_globals.get('__name__')}.".startswith(NOT_DATA):
            return False
        frame = frame.f_back
    return True


def note_open(file: object, mode: object = None, flags: int = os.O_RDONLY) -> None:
    """Takes the arguments of an audit event."""
    if not isinstance(file, (str, bytes, os.PathLike)):
        return
    path = os.path.abspath(os.fsdecode(file))
    if flags & (os.O_WRONLY | os.O_CREAT):
        written.add(path)
    elif path not in read and is_for_data(sys._getframe()):
        read.add(path)


def note_names(texts: Iterable[str], folder: str = "") -> None:
    for text in texts:
        if len(text) < LONGEST_PATH and text.isprintable():
            named.add(os.path.abspath(os.path.join(folder, text)))


def is_input(path: str) -> bool:
    """A named file that has changed since Python started is something that the code writes."""
    return os.path.isfile(path) and os.path.getmtime(path) < STARTED


def forget() -> None:
    read.clear()
    named.clear()


def take() -> list[str]:
    """The files since the last call. One that was looked for and is not there counts too."""
    paths = (read | set(filter(is_input, named))) - written
    forget()
    return sorted(p for p in paths if not (is_installed(p) or p.startswith(SYSTEM_FOLDERS)))
