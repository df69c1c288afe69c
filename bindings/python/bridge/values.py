"""Values between Lua and Python, in the forms that ../values.c writes and reads."""

from __future__ import annotations

import sys
from typing import Any

from .arrays import Buffer, from_array, is_array, to_array
from .failures import Refusal

DEEPEST = 32
MOST_HOLES = 256

# cuda.current_stream(), whose handle is known only at each call.
CURRENT_STREAM = object()


def text_of(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def split(items: tuple[Any, ...]) -> tuple[list[Any], dict[Any, Any]]:
    """A table's list, with None where it has a hole, and its other keys."""
    table = dict(zip(items[::2], items[1::2]))
    last = len(table) + MOST_HOLES
    length = max((key for key in table if type(key) is int and 0 < key <= last), default=0)
    listed = [table.pop(position + 1, None) for position in range(length)]
    return listed, table


def from_table(items: tuple[Any, ...], library: str) -> object:
    listed, named = split(items)
    if not named:
        return tuple(from_lua(item, library) for item in listed)
    pairs = zip(items[::2], items[1::2])
    # Lua's order differs from process to process.
    ordered = sorted(pairs, key=lambda pair: repr(pair[0]))
    return {from_lua(key, library): from_lua(item, library) for key, item in ordered}


def from_lua(value: Any, library: str = "dlpack") -> Any:
    if isinstance(value, bytes):
        return text_of(value)
    if not isinstance(value, tuple):
        return value
    kind, *parts = value
    if kind == "table":
        return from_table(parts[0], library)
    if kind == "buffer":
        return to_array(Buffer(*parts), library)
    if kind == "object":
        return parts[0]
    if kind == "stream":
        raise Refusal("cuda.current_stream() cannot be inside a table")
    raise Refusal(f"Python cannot take {'a ' if kind == 'unfit' else ''}{parts[0]}")


def argument(name: object, value: Any, library: str) -> object:
    if value == ("stream",):
        return CURRENT_STREAM
    try:
        return from_lua(value, library)
    except Refusal as refusal:
        raise type(refusal)(f"argument {name}: {refusal}") from None


def arguments(table: Any, library: str) -> tuple[list[object], dict[str, object]]:
    """Positional and keyword arguments."""
    listed, named = split(table[1])
    if not all(isinstance(key, bytes) for key in named):
        raise Refusal("the keys of args must be positions from 1, or names")
    keywords = sorted((text_of(key), item) for key, item in named.items())
    return (
        [argument(position + 1, item, library) for position, item in enumerate(listed)],
        {name: argument(name, item, library) for name, item in keywords},
    )


def to_table(value: Any, depth: int) -> tuple[str, object]:
    if depth > DEEPEST:
        raise Refusal(f"a value that is nested more than {DEEPEST} deep")
    pairs = list(value.items() if isinstance(value, dict) else enumerate(value, 1))
    if not all(isinstance(key, (str, int)) for key, _ in pairs):
        return "o", value
    return "t", tuple(to_lua(part, depth + 1) for pair in pairs for part in pair)


def to_integer(value: int) -> tuple[str, object]:
    """As with a buffer's elements, a negative integer stands for a u64 past 2^63."""
    if not -(1 << 63) <= value < 1 << 64:
        raise Refusal("an integer of more than 64 bits")
    return "i", value - (1 << 64) if value >= 1 << 63 else value


def to_lua(value: Any, depth: int = 0) -> tuple[str, object]:
    numpy = sys.modules.get("numpy")
    if numpy and isinstance(value, numpy.generic):
        value = value.item()
    if value is None:
        return "n", None
    if isinstance(value, bool):
        return "b", value
    if isinstance(value, int):
        return to_integer(value)
    if isinstance(value, float):
        return "f", value
    if isinstance(value, (str, bytes)):
        return "s", value.encode(errors="surrogateescape") if isinstance(value, str) else value
    if isinstance(value, (tuple, list, dict)):
        return to_table(value, depth)
    return ("a", from_array(value)) if is_array(value) else ("o", value)
