"""Keeps apart the modules that scripts load, and the local ones that each of those imports.

A module with its local imports is a Program, and one case may load several. Only the active one has
its modules in sys.modules and its folders in sys.path, so each can have a helper.py of its own.
"""

from __future__ import annotations

import importlib
import importlib.abc
import importlib.util
import itertools
import linecache
import os
import sys
import sysconfig
import textwrap
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import FrameType, ModuleType
from typing import NamedTuple

from ...failures import labels

STANDARD_LIBRARY = os.path.join(sysconfig.get_path("stdlib"), "")
FIRST_PATH = list(sys.path)

serials = itertools.count(1)
used_names: set[str] = set()
active: Program | None = None


class File(NamedTuple):
    text: bytes
    label: str
    real: str | None = None
    is_package: bool = False


def decode(file: File) -> str:
    """As Python reads a file, but a source may be indented like the script around it."""
    is_wide = file.text.startswith((b"\xff\xfe", b"\xfe\xff"))
    source = file.text.decode("utf-16").encode() if is_wide else file.text
    return textwrap.dedent(importlib.util.decode_source(source))


def is_installed(path: str) -> bool:
    return path.startswith(STANDARD_LIBRARY) or "-packages" + os.sep in path


def modified(path: str) -> int | None:
    return os.stat(path).st_mtime_ns if os.path.exists(path) else None


class Loader(importlib.abc.Loader):
    """Runs the text that the resolver read, and never a .pyc."""

    def __init__(self, program: Program, name: str, file: File) -> None:
        self.program = program
        self.name = name
        self.file = file
        self.path = file.real or f"<{program.prefix}>/{file.label}"

    def spec(self, name: str) -> ModuleSpec:
        spec = ModuleSpec(name, self, origin=self.path, is_package=self.file.is_package)
        spec.has_location = True
        if self.file.is_package and self.file.real:
            spec.submodule_search_locations = [os.path.dirname(self.file.real)]
        return spec

    def get_source(self, name: str) -> str:
        return decode(self.file)

    def exec_module(self, module: ModuleType) -> None:
        # torch.compile remembers modules by __name__, so no two may ever share one.
        own_name = self.program.prefix + self.name
        if self.name in used_names:
            module.__name__ = own_name
        used_names.add(self.name)
        names = {own_name} if self.name in self.program.hidden else {own_name, self.name}
        for name in names:
            self.program.own(name, module)
        try:
            self.run(module)
        except BaseException:
            for name in names:
                del self.program.modules[name]
                sys.modules.pop(name, None)
            raise

    def run(self, module: ModuleType) -> None:
        labels[self.path] = self.file.label
        try:
            text = decode(self.file)
        except (SyntaxError, ValueError) as error:
            raise SyntaxError(f"{self.file.label} is not UTF-8: {error}") from None
        # Triton reads a kernel's source through inspect. Without a time, an entry is never stale.
        lines = [line + "\n" for line in text.split("\n")]
        entry = (len(text), None, lines, self.path)
        linecache.cache[self.path] = self.program.lines[self.path] = entry
        exec(compile(text, self.path, "exec", dont_inherit=True), module.__dict__)


class Program:
    def __init__(self, entry: str, files: dict[str, File]) -> None:
        self.prefix = f"_gpubench{next(serials)}_"
        self.entry = entry
        self.files = files
        self.modules: dict[str, ModuleType] = {}
        self.lines: dict[str, tuple[int, None, list[str], str]] = {}
        self.folders: list[str] = []
        self.strays: dict[str, int | None] = {}  # files that the resolver did not give
        self.hidden: set[str] = set()
        self.main: ModuleType | None = None

    def own(self, name: str, module: ModuleType) -> None:
        sys.modules[name] = self.modules[name] = module

    def is_current(self) -> bool:
        return all(modified(path) == time for path, time in self.strays.items())

    def activate(self) -> None:
        global active
        if active is self:
            return
        if active:
            active.withdraw()
        sys.modules.update(self.modules)
        sys.path[:0] = self.folders
        linecache.cache.update(self.lines)
        active = self

    def withdraw(self) -> None:
        for name, module in self.modules.items():
            if not name.startswith(self.prefix) and sys.modules.get(name) is module:
                del sys.modules[name]
        self.folders = [p for p in sys.path if p not in FIRST_PATH and not is_installed(str(p))]
        sys.path[:] = [p for p in sys.path if p not in self.folders]

    def load(self) -> None:
        self.activate()
        # A file called triton.py means the package when it says `import triton`.
        is_taken = "." not in self.entry and (self.entry in sys.modules or installed(self.entry))
        if is_taken:
            self.hidden.add(self.entry)
            used_names.add(self.entry)
        self.main = importlib.import_module(self.prefix * bool(is_taken) + self.entry)

    def find_given(self, asked: str) -> ModuleSpec | None:
        name = asked.removeprefix(self.prefix)
        if name in self.files and asked not in self.hidden:
            return Loader(self, name, self.files[name]).spec(asked)
        if any(other.startswith(name + ".") for other in self.files) and not installed(name):
            return Loader(self, name, self.bare_package(name)).spec(asked)
        return None

    def bare_package(self, name: str) -> File:
        """Stands for the __init__.py that a folder lacks."""
        for other, file in self.files.items():
            if other.startswith(name + ".") and file.real:
                depth = other.count(".") - name.count(".") + file.is_package
                folder = os.path.normpath(os.path.join(file.real, *[".."] * depth))
                return File(b"", name, os.path.join(folder, "__init__.py"), is_package=True)
        return File(b"", name, is_package=True)

    def find_stray(self, asked: str, path: Sequence[str] | None) -> ModuleSpec | None:
        """For a name that is computed, or a folder that the code adds to sys.path."""
        real = self.files[self.entry].real
        folders = path or [*sys.path, *([os.path.dirname(real)] if real else [])]
        spec = PathFinder.find_spec(asked, folders)
        if not spec or is_installed(spec.origin or ""):
            return None
        if not spec.origin:
            return self.find_bare(spec)
        self.strays[spec.origin] = modified(spec.origin)
        below = os.path.join(*asked.split("."))
        is_shared = any(spec.origin.startswith(os.path.join(p, below)) for p in FIRST_PATH)
        if is_shared or not spec.origin.endswith(".py"):
            shared_strays.add(spec.origin)
            return spec
        with open(spec.origin, "rb") as source:
            is_package = spec.submodule_search_locations is not None
            file = File(source.read(), spec.origin, spec.origin, is_package)
        return Loader(self, asked.removeprefix(self.prefix), file).spec(asked)

    def find_bare(self, found: ModuleSpec) -> ModuleSpec | None:
        """For a folder without an __init__.py, unless Python would find one by itself."""
        if "." in found.name or PathFinder.find_spec(found.name):
            return None
        spec = Loader(self, found.name, File(b"", found.name, is_package=True)).spec(found.name)
        spec.submodule_search_locations = list(found.submodule_search_locations or ())
        return spec


# Files that are imported once for all programs, but are not installed, as those on PYTHONPATH.
shared_strays: set[str] = set()


def installed(name: str) -> bool:
    spec = PathFinder.find_spec(name, FIRST_PATH) if "." not in name else None
    return name in sys.builtin_module_names or bool(spec and is_installed(spec.origin or ""))


def importer() -> str:
    """The file whose code asked for the import that is under way."""
    frame: FrameType | None = sys._getframe(2)
    while frame and str(frame.f_globals.get("__name__")).startswith(("importlib", "_frozen_")):
        frame = frame.f_back
    return frame.f_code.co_filename if frame else ""


class Finder(importlib.abc.MetaPathFinder):
    """Serves only the user's code, so that a local file cannot hide a module from a package."""

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        asker = importer()
        is_local = asker in labels or asker in shared_strays
        if not active or not (is_local or asker == Program.load.__code__.co_filename):
            return None
        return active.find_given(fullname) or active.find_stray(fullname, path)


sys.meta_path.insert(sys.meta_path.index(PathFinder), Finder())
