"""Values between Lua and Python, in the forms that embed/values.c writes and reads."""

from __future__ import annotations

import sys
from collections import OrderedDict
from typing import Any, NamedTuple

from .arrays import Buffer, from_array, is_array, is_eager, to_array
from .failures import Refusal

DEEPEST = 32
MOST_HOLES = 256

# cuda.current_stream(), whose handle is known only at each call.
CURRENT_STREAM = object()


# Classes whose values can be read without running the user's code. It grows as more are met.
inert: set[type] = {type(None), bool, int, float, str, bytes}


class Form(NamedTuple):
    """The kind of container that a Lua table was made of."""

    kind: Any
    keys: tuple[Any, ...]  # from 1, for a tuple or a list


class Read(NamedTuple):
    """A value that has been read already, in Lua's form, or the reason why it could not be."""

    value: tuple[str, object] | Refusal


def text_of(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def split(items: tuple[Any, ...]) -> tuple[list[Any], dict[Any, Any]]:
    """A table's list, with None where it has a hole, and its other keys."""
    table = dict(zip(items[::2], items[1::2]))
    last = len(table) + MOST_HOLES
    length = max((key for key in table if type(key) is int and 0 < key <= last), default=0)
    listed = [table.pop(position + 1, None) for position in range(length)]
    return listed, table


def rebuild(form: Form, table: dict[Any, Any]) -> object:
    """A key that is not in the table held None."""
    items = [table.get(key) for key in form.keys]
    if issubclass(form.kind, dict):
        return (OrderedDict if form.kind is OrderedDict else dict)(zip(form.keys, items))
    if hasattr(form.kind, "_make"):
        return form.kind._make(items)
    is_plain = form.kind in (tuple, list) or hasattr(form.kind, "n_sequence_fields")
    return form.kind(items) if is_plain else tuple(items)


def from_table(items: tuple[Any, ...], form: Form | None, library: str) -> object:
    if form:
        table = {from_lua(key): item for key, item in zip(items[::2], items[1::2])}
        if table.keys() <= set(form.keys):
            return rebuild(form, {key: from_lua(item, library) for key, item in table.items()})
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
        return from_table(parts[0], parts[1], library)
    if kind == "buffer":
        return to_array(parts[0], Buffer(*parts[1:]), library)
    if kind == "object":
        return parts[0]
    if kind == "function":
        return parts[0].target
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
    items = tuple(to_lua(part, depth + 1) for pair in pairs for part in pair)
    return "t", (items, Form(type(value), tuple(key for key, _ in pairs)))


def to_integer(value: int) -> tuple[str, object]:
    """As with a buffer's elements, a negative integer stands for a u64 past 2^63."""
    if not -(1 << 63) <= value < 1 << 64:
        raise Refusal("an integer of more than 64 bits")
    return "i", value - (1 << 64) if value >= 1 << 63 else value


def to_lua(value: Any, depth: int = 0) -> tuple[str, object]:
    if isinstance(value, Read):
        if isinstance(value.value, Refusal):
            raise value.value
        return value.value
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


def is_inert(value: Any, depth: int = 0) -> bool:
    kind = type(value)
    is_tuple = isinstance(value, tuple) and kind.__iter__ is tuple.__iter__
    if is_tuple or kind in (list, dict):
        items = value.values() if kind is dict else value
        if inert.issuperset(map(type, items)):
            return True
        return depth < DEEPEST and all(is_inert(item, depth + 1) for item in items)
    if isinstance(value, (tuple, list, dict)):
        return False
    if is_eager(kind) or not is_array(value):
        inert.add(kind)
    return kind in inert


def settle(result: object) -> object:
    """Reading a result may run the user's code, as a lazy array's __dlpack__ does. Such a result is
    read at once, within the call's time."""
    if is_inert(result):
        return result
    try:
        return Read(to_lua(result))
    except Refusal as refusal:
        return Read(refusal)
