"""Buffers as the arrays of a library, and arrays as buffers. Neither way copies."""

from __future__ import annotations

import importlib
import math
import sys
from typing import Any, NamedTuple

from . import native, streams
from .failures import Refusal, Unavailable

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
    "bool": (BOOL, 8),
}
TYPE_NAMES = {pair: name for name, pair in TYPES.items()}

NUMPY_KINDS = {"i": INT, "u": UINT, "f": FLOAT, "c": COMPLEX, "b": BOOL}
# NumPy has these only from the package ml_dtypes.
ML_DTYPES = {"bf16": "bfloat16", "f8e4m3": "float8_e4m3fn", "f8e5m2": "float8_e5m2"}

NO_SYNCHRONIZATION = -1

# Each library's own class of arrays.
CLASSES = {"numpy": "ndarray", "torch": "Tensor", "cupy": "ndarray", "jax": "Array"}

Extents = tuple[int, ...]


class Buffer:
    """What a buffer arrives as under arrays = "dlpack"."""

    def __init__(
        self,
        hold: object,
        address: int,
        on_device: bool,
        dtype: str,
        shape: Extents,
        strides: Extents,
        is_read_only: bool,
    ) -> None:
        self.hold = hold
        self.address = address
        self.on_device = on_device
        self.dtype = dtype
        self.shape = shape
        self.strides = strides
        self.is_read_only = is_read_only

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
        if self.is_read_only and not is_versioned:
            raise BufferError("it is read-only, which DLPack before version 1 cannot say")
        layout = (TYPES[self.dtype], self.shape, self.strides, self.is_read_only)
        return native.export(self.hold, self.address, device, *layout, is_versioned)


class NumpyView:
    """NumPy before 2.1 makes whatever comes by DLPack read-only."""

    def __init__(self, buffer: Buffer) -> None:
        self.buffer = buffer
        kind = "u" if buffer.dtype in ML_DTYPES else buffer.dtype[0]
        size = TYPES[buffer.dtype][1] // 8
        self.__array_interface__ = {
            "version": 3,
            "data": (buffer.address, buffer.is_read_only),
            "shape": buffer.shape,
            "typestr": f"={kind}{size}",
            "strides": tuple(stride * size for stride in buffer.strides),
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
        raise Unavailable(f"PyTorch {torch.__version__} in {sys.executable} cannot use CUDA")
    if min(buffer.strides, default=0) < 0 or buffer.is_read_only:
        raise Refusal("PyTorch has no reversed or read-only tensors; pass a copy, from :convert")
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


def belongs_to(array: object, library: str) -> bool:
    package = sys.modules.get(library)
    return package is not None and isinstance(array, getattr(package, CLASSES[library]))


def to_array(owner: Owner | None, buffer: Buffer, library: str) -> object:
    """What Python returned goes back as the same object, unless another library is to have it."""
    if owner and (library == "dlpack" or belongs_to(owner.array, library)):
        return owner.array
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


class Owner(NamedTuple):
    """What a buffer holds of the array that it was made of."""

    array: object
    memory: object


class Layout(NamedTuple):
    memory: object
    address: int
    device: tuple[int, int]
    kind: tuple[int, int]
    shape: Extents
    strides: Extents  # in elements
    is_read_only: bool


def is_array(value: object) -> bool:
    return hasattr(type(value), "__dlpack__")


def is_eager(kind: type) -> bool:
    """Whether reading an array of this class runs none of the user's code."""
    library = kind.__module__.partition(".")[0]
    names = ("ndarray", "Tensor", "Parameter", "ArrayImpl")
    return library in (*CLASSES, "jaxlib") and kind.__name__ in names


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
    steps = [step if extent > 1 else 0 for extent, step in zip(array.shape, array.strides)]
    if any(step % array.itemsize for step in steps):
        raise Refusal("an array whose strides are no whole number of elements")
    strides = tuple(step // array.itemsize for step in steps)
    address, is_read_only = array.__array_interface__["data"]
    return Layout(array, address, (CPU, 0), kind, array.shape, strides, is_read_only)


def c_order(shape: Extents) -> Extents:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def capsule_of(array: Any) -> object:
    torch = sys.modules.get("torch")
    if torch and isinstance(array, torch.Tensor):
        array = type(array).detach(array).resolve_conj().resolve_neg()
    # These two have put their work on our stream, where it is in order already.
    is_known = belongs_to(array, "torch") or belongs_to(array, "cupy")
    is_in_order = is_known and array.__dlpack_device__()[0] == CUDA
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
    address, device, (code, bits, lanes), shape, strides, is_read_only = described
    if lanes != 1 or not ((code, bits) in TYPE_NAMES or code == COMPLEX):
        raise Refusal(f"an array of {getattr(array, 'dtype', code)}, which no buffer can hold")
    strides = strides or c_order(shape)
    return Layout(capsule, address, device, (code, bits), shape, strides, is_read_only)


def is_on_device(device: tuple[int, int]) -> bool:
    if device[0] in (CPU, CUDA_HOST):
        return False
    if device[0] not in (CUDA, CUDA_MANAGED):
        raise Refusal(f"an array on a device of DLPack's type {device[0]}, not CUDA or the host")
    if device[0] == CUDA and device[1] != streams.device:
        raise Refusal(f"an array on CUDA device {device[1]}, and the case runs on {streams.device}")
    return True


def from_array(array: Any) -> tuple[Owner, int, bool, str, Extents, Extents, bool]:
    """Its owner, address, place, type, shape and strides, and whether it is read-only. A refusal
    describes it."""
    layout = numpy_layout(array) if belongs_to(array, "numpy") else dlpack_layout(array)
    kind, shape, strides = layout.kind, layout.shape, layout.strides
    if 0 in shape:
        raise Refusal(f"an array of shape {shape}, and a buffer cannot be empty")
    if kind[0] == COMPLEX:
        kind, shape = (FLOAT, kind[1] // 2), (*shape, 2)
        strides = (*(2 * stride for stride in strides), 1)
    if kind not in TYPE_NAMES:
        raise Refusal(f"an array of {array.dtype}, which no buffer can hold")
    place = (layout.address, is_on_device(layout.device))
    owner = Owner(array, layout.memory)
    return owner, *place, TYPE_NAMES[kind], shape, strides, layout.is_read_only
