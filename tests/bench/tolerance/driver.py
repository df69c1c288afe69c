"""Gives versions.lua the corpus's results, and judges them by the peers' tolerances."""

import first
import second
import torch
from corpus import BF16, F16, F32

TYPES = {"f32": F32, "f16": F16, "bf16": BF16}
HALVES = {"first": first.OPERATIONS, "second": second.OPERATIONS}
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def versions(half):
    return [
        {"operation": name, "type": type_name, "version": version, "is_right": is_right}
        for name, operation in HALVES[half].items()
        for type_name, dtype in TYPES.items()
        for is_right, table in ((True, operation.right), (False, operation.wrong))
        for version in table
        if dtype in operation.only.get(version, TYPES.values())
    ]


def is_close(got, want, **tolerance):
    try:
        torch.testing.assert_close(got, want.to(got.dtype), **tolerance)
    except AssertionError:
        return False
    return True


latest = {}


def compute(half, row, small):
    """The version's result, and for each reference its answer and the peers' verdicts."""
    operation, key = HALVES[half][row["operation"]], (row["operation"], row["type"])
    if key not in latest:
        latest.clear()
        inputs = operation.inputs(TYPES[row["type"]], DEVICE, small)
        exact = operation.exact(*(x.double() for x in inputs))
        latest[key] = inputs, {"f64": exact, "eager": operation.exact(*inputs)}
    inputs, references = latest[key]
    got = (operation.right if row["is_right"] else operation.wrong)[row["version"]](*inputs)
    loose = 1e-4 if row["type"] == "f32" else 1e-2
    return got, {
        name: {
            "want": want,
            "assert_close": is_close(got, want),
            "kernelbench": is_close(got, want, rtol=loose, atol=loose),
        }
        for name, want in references.items()
    }
