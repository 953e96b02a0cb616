"""What the native module needs to know of NumPy and PyTorch."""

import sys
from typing import Any

import numpy

from rnnc import _native

# rnnc's element types, in the order of RnncType, with their names in NumPy and PyTorch.
TYPE_NAMES = {
    "f32": "float32",
    "f64": "float64",
    "f16": "float16",
    "bf16": "bfloat16",
    "i64": "int64",
    "i32": "int32",
    "i16": "int16",
    "i8": "int8",
    "u8": "uint8",
    "bool": "bool",
}


def is_tensor(value: object) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def element_type(array: Any) -> str | None:
    """rnnc's name for the dtype of a tensor or an array."""
    name = str(array.dtype).removeprefix("torch.")
    return next((ours for ours, theirs in TYPE_NAMES.items() if theirs == name), None)


def is_same(a: Any, b: Any) -> bool:
    """Whether two pieces of state have equal shapes and bits, so that NaN equals itself."""
    a, b = (numpy.asarray(each.float() if is_tensor(each) else each) for each in (a, b))
    return bool(a.shape == b.shape and a.tobytes() == b.tobytes())


def make_dense(value: Any) -> Any:
    """The slow path of an input: its elements, row-major and in the host's byte order."""
    if is_tensor(value):
        torch = sys.modules["torch"]
        dlpack = torch.utils.dlpack
        # The public function is a wrapper that costs as much again.
        from_capsule = getattr(torch._C, "_from_dlpack", dlpack.from_dlpack)
        _native.use_torch(torch.Tensor, dlpack.to_dlpack, from_capsule)
        return value.detach().resolve_neg().contiguous()
    if not isinstance(value, numpy.ndarray) and hasattr(value, "__dlpack__"):
        value = numpy.from_dlpack(value)
    if isinstance(value, (numpy.ndarray, memoryview)):
        array = numpy.asarray(value)
        return array.astype(array.dtype.newbyteorder("="), order="C", copy=False)
    return value


def introduce_numpy() -> None:
    dtypes = tuple(
        None if ours == "bf16" else numpy.dtype(name) for ours, name in TYPE_NAMES.items()
    )
    _native.use_numpy(make_dense, numpy.empty, dtypes)
