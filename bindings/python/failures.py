"""Turns an exception into a status and a message."""

from __future__ import annotations

import sys
import traceback

# As in bindings/base/status.h.
OK, UNAVAILABLE, FAILED = range(3)

MOST_FRAMES = 6
MOST_CAUSES = 3

# What messages call each of the user's files, by the name that its code carries.
labels: dict[str, str] = {}

# Names that could not be imported in this case. Installing one would change its outcome.
lacking: set[str] = set()


class Refusal(Exception):
    """A mistake that the bridge found, in its own words."""


class Unavailable(Refusal):
    """The machine lacks something, so the case is skipped."""


def users_places(error: BaseException) -> list[str]:
    """Innermost first."""
    frames = [(f.f_code.co_filename, line) for f, line in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        frames.append((error.filename, error.lineno))
    places = [f"{labels[file]}:{line}" for file, line in reversed(frames) if file in labels]
    return list(dict.fromkeys(places))[:MOST_FRAMES]


def headline(error: BaseException) -> str:
    name = type(error).__name__
    if isinstance(error, SystemExit):
        return f"Python called sys.exit({'' if error.code is None else repr(error.code)})"
    if isinstance(error, SyntaxError):
        return f"{name}: {error.msg}"
    try:
        text = str(error).strip()
    except Exception:
        text = ""
    if isinstance(error, ModuleNotFoundError):
        lacking.add(error.name or text)
        text += f" in {sys.executable}; --python names another interpreter"
    return f"{name}: {text}" if text else name


def explain(error: BaseException) -> str:
    if isinstance(error, Refusal):
        return str(error)
    places = users_places(error)
    lines = [": ".join([*places[:1], headline(error)])]
    cause = error.__cause__
    while cause and len(lines) <= MOST_CAUSES:
        lines.append(f"  caused by {headline(cause)}")
        cause = cause.__cause__
    return "\n".join(lines + [f"  called from {place}" for place in places[1:]])


def answer_for(error: BaseException) -> tuple[int, bytes]:
    message = explain(error).replace("\0", "\\0").encode(errors="backslashreplace")
    return UNAVAILABLE if isinstance(error, Unavailable) else FAILED, message


def is_from_library(error: BaseException) -> bool:
    """Whether it was raised below the user's own code."""
    files = [frame.f_code.co_filename for frame, _ in traceback.walk_tb(error.__traceback__)]
    return bool(files) and files[-1] not in labels
