"""Run by the user's interpreter, to tell what a worker needs in order to load it."""

import os
import sys
import sysconfig


def library() -> str:
    """The shared libpython. Some builds name a static one, and ship a shared one beside it."""
    setting = sysconfig.get_config_var
    stem = f"libpython{setting('LDVERSION')}.so"
    folders = [os.path.join(sys.base_prefix, "lib"), setting("LIBDIR"), setting("LIBPL")]
    for folder in filter(None, folders):
        for name in (stem + ".1.0", stem):
            for below in ("", setting("MULTIARCH") or ""):
                path = os.path.join(folder, below, name)
                if os.path.isfile(path):
                    return path
    return ""


FIELDS = ["", sys.executable, library(), str(sys.version_info[0]), str(sys.version_info[1]), ""]
sys.stdout.buffer.write(os.fsencode("\0".join(FIELDS)))
