"""The functions of ../dlpack.c."""

Extents = tuple[int, ...]

def export(
    hold: object,
    address: int,
    device: tuple[int, int],
    code_and_bits: tuple[int, int],
    shape: Extents,
    is_versioned: bool,
    /,
) -> object:
    """A DLPack capsule, which holds the storage until its consumer is done."""

def describe(
    capsule: object, /
) -> tuple[int, tuple[int, int], tuple[int, int, int], Extents, Extents] | None:
    """Address, device, type, shape and strides, which may be empty. The capsule stays whole."""

def count_holds() -> int:
    """How many holds Python has on the storage of buffers."""
