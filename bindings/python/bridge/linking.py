"""Makes up for the library path in the `python` program, which a worker does not share.

Conda's PyTorch opens a link to a library whose needs lie beside the link's target.
"""

import importlib.util
import os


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
