"""Makes up for the library path in the `python` program, which a worker does not share.

Conda's packages need the C++ library of their environment, and its PyTorch opens a link to a
library whose needs lie beside the link's target.
"""

from __future__ import annotations

import contextlib
import glob
import importlib.util
import os
import platform
import re
import sys

CXX_LIBRARY = "libstdc++.so.6"


def version_of(library: str) -> list[int]:
    """From a name such as libstdc++.so.6.0.33."""
    return [int(part) for part in re.findall(r"\d+", os.path.basename(os.path.realpath(library)))]


def load_cxx_library() -> None:
    """A process has only one, and NVRTC would bring the system's. The newer one serves both."""
    own = os.path.join(sys.base_prefix, "lib", CXX_LIBRARY)
    if not os.path.exists(own):
        return
    folders = ("/usr/lib64", f"/usr/lib/{platform.machine()}-*")
    systems = [path for folder in folders for path in glob.glob(f"{folder}/{CXX_LIBRARY}")]
    if all(version_of(own) > version_of(path) for path in systems):
        # A package that needs it says why it does not load.
        with contextlib.suppress(OSError):
            importlib.import_module("ctypes").CDLL(own)


def follow_links() -> None:
    """Has ctypes try a link's target when the link itself does not load."""
    if not importlib.util.find_spec("_ctypes"):
        return
    import ctypes

    dlopen = vars(ctypes)["_dlopen"]

    def open_library(name: str, *mode: int) -> int:
        try:
            return dlopen(name, *mode)
        except OSError:
            if not os.path.islink(name):
                raise
        return dlopen(os.path.realpath(name), *mode)

    vars(ctypes)["_dlopen"] = open_library
