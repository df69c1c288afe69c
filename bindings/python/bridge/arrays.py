"""Buffers as the arrays of a library, and arrays as buffers. Neither way copies."""

from __future__ import annotations

import importlib
import sys
from typing import Any, NamedTuple

from . import native, streams
from .failures import Lack, Refusal

# DLPack's device types, and its codes for kinds of element.
CPU, CUDA, CUDA_HOST, CUDA_MANAGED = 1, 2, 3, 13
INT, UINT, FLOAT, BFLOAT, COMPLEX, BOOL, FLOAT8_E4M3FN, FLOAT8_E5M2 = 0, 1, 2, 4, 5, 6, 10, 12

TYPES = {
    **{f"i{bits}": (INT, bits) for bits in (8, 16, 32, 64)},
    **{f"u{bits}": (UINT, bits) for bits in (8, 16, 32, 64)},
    **{f"f{bits}": (FLOAT, bits) for bits in (16, 32, 64)},
    "bf16": (BFLOAT, 16),
    "f8e4m3": (FLOAT8_E4M3FN, 8),
    "f8e5m2": (FLOAT8_E5M2, 8),
}
TYPE_NAMES = {pair: name for name, pair in TYPES.items()} | {(BOOL, 8): "u8"}

NUMPY_KINDS = {"i": INT, "u": UINT, "f": FLOAT, "c": COMPLEX, "b": BOOL}
# NumPy has these only from the package ml_dtypes.
ML_DTYPES = {"bf16": "bfloat16", "f8e4m3": "float8_e4m3fn", "f8e5m2": "float8_e5m2"}

NO_SYNCHRONIZATION = -1


class Buffer:
    """What a buffer arrives as under arrays = "dlpack"."""

    def __init__(
        self, hold: object, address: int, on_device: bool, dtype: str, shape: tuple[int, ...]
    ) -> None:
        self.hold = hold
        self.address = address
        self.on_device = on_device
        self.dtype = dtype
        self.shape = shape

    def __dlpack_device__(self) -> tuple[int, int]:
        return (CUDA, streams.device) if self.on_device else (CPU, 0)

    def __dlpack__(
        self,
        stream: object = None,
        *,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        device = self.__dlpack_device__()
        if copy or (dl_device is not None and tuple(dl_device) != device):
            raise BufferError("a buffer is shared where it lies, and never copied")
        is_versioned = max_version is not None and max_version[0] >= 1
        kind = TYPES[self.dtype]
        return native.export(self.hold, self.address, device, kind, self.shape, is_versioned)


class NumpyView:
    """NumPy before 2.1 makes whatever comes by DLPack read-only."""

    def __init__(self, buffer: Buffer) -> None:
        self.buffer = buffer
        kind = "u" if buffer.dtype in ML_DTYPES else buffer.dtype[0]
        self.__array_interface__ = {
            "version": 3,
            "data": (buffer.address, False),
            "shape": buffer.shape,
            "typestr": f"={kind}{TYPES[buffer.dtype][1] // 8}",
        }


def to_numpy(buffer: Buffer) -> object:
    array = sys.modules["numpy"].asarray(NumpyView(buffer))
    if buffer.dtype not in ML_DTYPES:
        return array
    try:
        return array.view(getattr(importlib.import_module("ml_dtypes"), ML_DTYPES[buffer.dtype]))
    except ModuleNotFoundError:
        raise Refusal(
            f'NumPy has no {buffer.dtype} without the package ml_dtypes; pass its :convert "f32"'
        ) from None


def to_torch(buffer: Buffer) -> object:
    torch = sys.modules["torch"]
    if buffer.on_device and not torch.cuda.is_available():
        raise Lack(f"PyTorch {torch.__version__} in {sys.executable} cannot use CUDA")
    return torch.from_dlpack(buffer)


def to_jax(buffer: Buffer) -> object:
    array = sys.modules["jax"].numpy.from_dlpack(buffer)
    if array.dtype.itemsize * 8 != TYPES[buffer.dtype][1]:
        raise Refusal(f"JAX would copy {buffer.dtype} to {array.dtype}; turn on jax_enable_x64")
    if array.unsafe_buffer_pointer() != buffer.address:
        raise Refusal("JAX would copy this view, as its first element is not aligned")
    return array


def to_cupy(buffer: Buffer) -> object:
    return sys.modules["cupy"].from_dlpack(buffer)


CONVERTERS = {"numpy": to_numpy, "torch": to_torch, "cupy": to_cupy, "jax": to_jax}


def to_array(buffer: Buffer, library: str) -> object:
    if library == "numpy" and buffer.on_device:
        raise Refusal("NumPy cannot use a buffer on the device; pass its :download()")
    if library == "cupy" and not buffer.on_device:
        raise Refusal("CuPy cannot use a buffer on the host; copy it to one from cuda.alloc")
    if library == "dlpack" or streams.is_dry:
        return buffer
    try:
        return CONVERTERS[library](buffer)
    except Refusal:
        raise
    except Exception as error:
        raise Refusal(f"{library} cannot take this buffer of {buffer.dtype}: {error}") from None


class Layout(NamedTuple):
    owner: object
    address: int
    device: tuple[int, int]
    kind: tuple[int, int]
    shape: tuple[int, ...]
    is_contiguous: bool


def is_array(value: object) -> bool:
    return hasattr(type(value), "__dlpack__")


def numpy_layout(array: Any) -> Layout:
    """NumPy's DLPack leaves out read-only arrays, and the types of ml_dtypes."""
    kind = (NUMPY_KINDS.get(array.dtype.kind, -1), array.dtype.itemsize * 8)
    for name, theirs in ML_DTYPES.items():
        if array.dtype.name == theirs:
            kind = TYPES[name]
    is_plain = kind in TYPE_NAMES and array.dtype.isbuiltin == 1
    if not (is_plain or array.dtype.name in ML_DTYPES.values() or kind[0] == COMPLEX):
        raise Refusal(f"an array of {array.dtype}, which no buffer can hold")
    if not array.dtype.isnative:
        raise Refusal(f"an array of {array.dtype}, whose bytes are swapped")
    address = array.__array_interface__["data"][0]
    return Layout(array, address, (CPU, 0), kind, array.shape, array.flags.c_contiguous)


def is_contiguous(shape: tuple[int, ...], strides: tuple[int, ...]) -> bool:
    step = 1
    for extent, stride in zip(reversed(shape), reversed(strides)):
        if extent > 1 and stride != step:
            return False
        step *= extent
    return True


def capsule_of(array: Any) -> object:
    torch = sys.modules.get("torch")
    if torch and isinstance(array, torch.Tensor):
        array = array.detach().resolve_conj().resolve_neg()
    # These two have put their work on our stream, where it is in order already.
    library = type(array).__module__.partition(".")[0]
    is_in_order = library in ("torch", "cupy") and array.__dlpack_device__()[0] == CUDA
    stream = NO_SYNCHRONIZATION if is_in_order else None
    try:
        return array.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:
        return array.__dlpack__(stream=stream)


def dlpack_layout(array: Any) -> Layout:
    try:
        capsule = capsule_of(array)
    except Exception as error:
        raise Refusal(f"an array that DLPack cannot share: {error}") from None
    described = native.describe(capsule)
    if not described:
        raise Refusal("an array whose __dlpack__ gives no capsule of DLPack 1")
    address, device, (code, bits, lanes), shape, strides = described
    if lanes != 1 or not ((code, bits) in TYPE_NAMES or code == COMPLEX):
        raise Refusal(f"an array of {getattr(array, 'dtype', code)}, which no buffer can hold")
    return Layout(capsule, address, device, (code, bits), shape, is_contiguous(shape, strides))


def is_on_device(device: tuple[int, int]) -> bool:
    if device[0] in (CPU, CUDA_HOST):
        return False
    if device[0] not in (CUDA, CUDA_MANAGED):
        raise Refusal(f"an array on a device of DLPack's type {device[0]}, not CUDA or the host")
    if device[0] == CUDA and device[1] != streams.device:
        raise Refusal(f"an array on CUDA device {device[1]}, and the case runs on {streams.device}")
    return True


def from_array(array: Any) -> tuple[object, int, bool, str, tuple[int, ...]]:
    """The owner of its memory, and its address, place, type and shape. A refusal describes it."""
    numpy = sys.modules.get("numpy")
    is_numpy = numpy and isinstance(array, numpy.ndarray)
    layout = numpy_layout(array) if is_numpy else dlpack_layout(array)
    kind, shape = layout.kind, layout.shape
    if 0 in shape:
        raise Refusal(f"an array of shape {shape}, and a buffer cannot be empty")
    if not layout.is_contiguous:
        raise Refusal(
            f"an array of shape {shape} that is not contiguous; "
            "return its .contiguous() or ascontiguousarray()"
        )
    if kind[0] == COMPLEX:
        kind, shape = (FLOAT, kind[1] // 2), (*shape, 2)
    if kind not in TYPE_NAMES:
        raise Refusal(f"an array of {array.dtype}, which no buffer can hold")
    return layout.owner, layout.address, is_on_device(layout.device), TYPE_NAMES[kind], shape
