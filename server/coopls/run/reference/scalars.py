"""Scalar types as NumPy sees them, and conversion between them as a GPU does it."""

from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from coopc.ir.types import BFLOAT16, BOOL, FLOAT_E4M3, FLOAT_E5M2, HANDLE, SCALARS, STORAGE_ONLY_FLOATS, Scalar

Tensor = NDArray[Any]
Mask = NDArray[np.bool_]
DType = np.dtype[Any]

_SPECIAL: dict[Scalar, Any] = {
    BOOL: np.bool_,
    HANDLE: np.uint32,
    BFLOAT16: ml_dtypes.bfloat16,
    FLOAT_E4M3: ml_dtypes.float8_e4m3fn,
    FLOAT_E5M2: ml_dtypes.float8_e5m2,
}
DTYPES: dict[Scalar, DType] = {
    scalar: np.dtype(_SPECIAL.get(scalar, f"{scalar.kind}{scalar.bits}")) for scalar in (*SCALARS.values(), HANDLE)
}
ADDRESS: DType = np.dtype(np.uint64)

_STORAGE_ONLY = {DTYPES[scalar] for scalar in STORAGE_ONLY_FLOATS}
_LARGEST = {DTYPES[FLOAT_E4M3]: 448, DTYPES[FLOAT_E5M2]: 57344}


def is_integer(x: Tensor) -> bool:
    return x.dtype.kind in "iu"


def bits_of(x: Tensor) -> Tensor:
    return x.view(f"u{x.itemsize}")


def convert(x: Tensor, dtype: DType) -> Tensor:
    """Integers wrap. Floats round to the nearest float; to an integer they truncate and saturate, and NaN gives 0."""
    if x.dtype == dtype:
        return x
    if x.dtype in _STORAGE_ONLY:
        x = x.astype(np.float32)
    if x.dtype.kind != "f" or dtype.kind not in "iu":
        return x.astype(dtype)
    limits = np.iinfo(dtype)
    wide = np.nan_to_num(x.astype(np.float64))
    # The largest 64-bit integers round up as doubles, so clipping alone would overflow.
    return np.where(wide >= limits.max, dtype.type(limits.max), np.maximum(wide, limits.min).astype(dtype))


def saturate(x: Tensor, dtype: DType) -> Tensor:
    """The nearest value that an integer or FP8 type holds. Wider floats overflow to infinity as usual."""
    if dtype.kind in "iu" and is_integer(x):
        source, target = np.iinfo(x.dtype), np.iinfo(dtype)
        x = np.clip(x, max(source.min, target.min), min(source.max, target.max))
    elif dtype.kind in "iu":
        x = np.rint(x)
    elif dtype in _LARGEST:
        largest = _LARGEST[dtype]
        x = np.clip(x.astype(np.float32), -largest, largest)
    return convert(x, dtype)


def product(a: Tensor, b: Tensor) -> Tensor:
    """`a @ b` in a type wide enough to accumulate in: at least 32 bits for floats, and 64 for integers."""
    if not (is_integer(a) and is_integer(b)):
        wide = np.float64 if 8 in (a.itemsize, b.itemsize) else np.float32
        return np.asarray(a.astype(wide) @ b.astype(wide))
    if max(a.itemsize, b.itemsize) <= 2:  # exact in doubles, which have a fast routine
        return (a.astype(np.float64) @ b.astype(np.float64)).astype(np.int64)
    return a.astype(np.int64) @ b.astype(np.int64)
