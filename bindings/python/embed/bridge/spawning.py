"""Hands the user's modules to the processes that multiprocessing's spawn and forkserver start."""

from __future__ import annotations

import os
from typing import Any

from . import modules


def given_files(program: modules.Program) -> dict[str, tuple[str, str, bool]]:
    """By each name under which a module is imported, or may be."""
    loaders = {name: modules.Loader(program, name, file) for name, file in program.files.items()}
    for name in program.hidden:
        del loaders[name]
    for name, module in program.modules.items():
        if isinstance(module.__loader__, modules.Loader):
            loaders[name] = module.__loader__
    return {
        name: (loader.get_source(name), loader.path, loader.file.is_package)
        for name, loader in loaders.items()
    }


class Parcel:
    """Runs ../spawned.py in the process that unpickles it."""

    def __init__(self, code: str, program: modules.Program) -> None:
        self.arguments = (code, {"FILES": given_files(program)})

    def __reduce__(self) -> tuple[Any, ...]:
        return exec, self.arguments


def share_modules(code: str) -> None:
    """Adds to what multiprocessing sends a new process before its task."""
    from multiprocessing import spawn

    usual = spawn.get_preparation_data

    def with_modules(name: str) -> dict[str, Any]:
        data = usual(name)
        if modules.active:
            data["gpubench"] = Parcel(code, modules.active)
            real = modules.active.files[modules.active.entry].real
            data["sys_path"] += [os.path.dirname(real)] if real else []
        return data

    vars(spawn)["get_preparation_data"] = with_modules
