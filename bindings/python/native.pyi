"""The functions of dlpack.c."""

Extents = tuple[int, ...]

def export(
    hold: object,
    address: int,
    device: tuple[int, int],
    code_and_bits: tuple[int, int],
    shape: Extents,
    strides: Extents,
    is_read_only: bool,
    is_versioned: bool,
    /,
) -> object:
    """A DLPack capsule, which holds the storage until its consumer is done."""

def describe(
    capsule: object, /
) -> tuple[int, tuple[int, int], tuple[int, int, int], Extents, Extents, bool] | None:
    """Address, device, type, shape, strides (which may be empty) and whether it is read-only. The
    capsule stays whole."""

def count_holds() -> int:
    """How many holds Python has on the storage of buffers."""
