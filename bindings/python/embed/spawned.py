"""Runs first in a process that multiprocessing starts afresh, so that it can import the modules of
the worker that started it. Those may come from a pack or a script, and have no file."""

from __future__ import annotations

import importlib.abc
import linecache
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType


class Given(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def __init__(self, files: dict[str, tuple[str, str, bool]]) -> None:
        self.files = files  # each module's text and path, and whether it is a package

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if fullname not in self.files:
            return None
        _, origin, is_package = self.files[fullname]
        spec = ModuleSpec(fullname, self, origin=origin)
        spec.has_location = True
        spec.submodule_search_locations = [os.path.dirname(origin)] if is_package else None
        return spec

    def exec_module(self, module: ModuleType) -> None:
        text, origin, _ = self.files[module.__name__]
        linecache.cache[origin] = (len(text), None, text.splitlines(keepends=True), origin)
        exec(compile(text, origin, "exec", dont_inherit=True), module.__dict__)


sys.meta_path.insert(sys.meta_path.index(PathFinder), Given(globals()["FILES"]))
