"""Reads from a module's text, without running it, what it may import and open."""

from __future__ import annotations

import ast
import math
import re
from collections.abc import Iterator

CODE_ENDINGS = (".cu", ".cuh", ".h", ".hpp", ".c", ".cpp", ".ptx", ".cubin", ".so")
FILE_NAME = re.compile(r"[^\n]*\w\.\w+")


def imported_names(node: ast.AST, package: str) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        parts = package.split(".") if package else []
        base = parts[: max(0, len(parts) - node.level + 1)] if node.level else []
        base += [node.module] if node.module else []
        yield ".".join(base)
        yield from (".".join([*base, alias.name]) for alias in node.names if alias.name != "*")


def dotted(node: ast.AST) -> str:
    """A name with one dot at most, as in sys.path."""
    if isinstance(node, ast.Attribute):
        return f"{getattr(node.value, 'id', '')}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


def sets_up(node: ast.AST) -> bool:
    """Whether it may change how a package is imported."""
    name = dotted(node)
    return name == "sys.path" or name.rpartition(".")[2] in ("environ", "putenv")


def line_of(node: ast.AST) -> int:
    return getattr(node, "lineno", 0)


def early_names(nodes: list[ast.AST], package: str) -> Iterator[str]:
    """What is imported before the first line for which sets_up holds, with the parent packages."""
    end = min(map(line_of, filter(sets_up, nodes)), default=math.inf)
    for node in sorted((node for node in nodes if line_of(node) < end), key=line_of):
        if dotted(node) == "torch.compile":
            yield "torch.compile"
        for parts in (name.split(".") for name in imported_names(node, package)):
            yield from (".".join(parts[: length + 1]) for length in range(len(parts)))


def of(text: str, package: str) -> dict[str, object]:
    """As PythonMentions in ../sources.lua."""
    nodes = list(ast.walk(ast.parse(text)))
    texts = [n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)]
    names = [name for name in texts if FILE_NAME.fullmatch(name) and name.isprintable()]
    return {
        "imports": [name for node in nodes for name in imported_names(node, package)],
        "depth": max((node.level for node in nodes if isinstance(node, ast.ImportFrom)), default=0),
        "early": list(early_names(nodes, package)),
        "sets_up": any(map(sets_up, nodes)),
        "files": [name for name in names if name.endswith(CODE_ENDINGS)],
        "data": [name for name in names if not name.endswith(CODE_ENDINGS)],
    }
