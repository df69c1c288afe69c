"""Prints, as JSON, what each file in the arguments defines. It parses them, and runs none."""

from __future__ import annotations

import ast
import json
import symtable
import sys
from typing import Any


def imported_packages(tree: ast.Module) -> dict[str, bool]:
    modules = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and node.level == 0:
            modules.append(node.module)
    return {module.partition(".")[0]: True for module in modules}


def describe_function(node: ast.FunctionDef) -> dict[str, Any]:
    positional = node.args.posonlyargs + node.args.args
    required = positional[: len(positional) - len(node.args.defaults)]
    called = [item.func if isinstance(item, ast.Call) else item for item in node.decorator_list]
    return {
        "name": node.name,
        "decorators": [ast.unparse(item) for item in called],
        "parameters": [
            {"name": arg.arg, "annotation": ast.unparse(arg.annotation) if arg.annotation else ""}
            for arg in required
        ],
    }


def outline(path: str) -> dict[str, Any]:
    with open(path, "rb") as file:
        tree = ast.parse(file.read(), path)
    symbols = symtable.symtable(ast.unparse(tree), path, "exec").get_symbols()
    return {
        "defines": {s.get_name(): True for s in symbols if s.is_assigned() or s.is_imported()},
        "imports": imported_packages(tree),
        "functions": [describe_function(n) for n in tree.body if isinstance(n, ast.FunctionDef)],
    }


try:
    print(json.dumps({"outlines": [outline(path) for path in sys.argv[1:]]}))
except SyntaxError as error:
    print(json.dumps({"problem": f"{error.filename}:{error.lineno}: {error.msg}"}))
