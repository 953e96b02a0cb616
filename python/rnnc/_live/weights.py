"""Writes live tensors as safetensors, in memory."""

import ctypes
import json

import torch

from rnnc._arrays import element_type


def is_storable(tensor: torch.Tensor) -> bool:
    is_dense = tensor.layout == torch.strided and not tensor.is_meta and not tensor.is_quantized
    has_type = tensor.is_complex() or element_type(tensor) is not None
    return is_dense and has_type and not torch.nn.parameter.is_lazy(tensor)


def serialise(tensors: dict[str, torch.Tensor]) -> bytes:
    table, pieces, offset = {}, [], 0
    for name, given in tensors.items():
        tensor = given.detach().cpu().resolve_conj().resolve_neg().contiguous()
        tensor = torch.view_as_real(tensor) if tensor.is_complex() else tensor
        table[name] = {
            "dtype": str(element_type(tensor)).upper(),
            "shape": list(tensor.shape),
            "data_offsets": [offset, offset + tensor.nbytes],
        }
        pieces.append(bytes((ctypes.c_char * tensor.nbytes).from_address(tensor.data_ptr())))
        offset += tensor.nbytes
    header = json.dumps(table).encode()
    header += b" " * (-len(header) % 8)
    return b"".join([len(header).to_bytes(8, "little"), header, *pieces])


def last_byte(tensor: torch.Tensor) -> int:
    steps = sum((size - 1) * stride for size, stride in zip(tensor.shape, tensor.stride()))
    return tensor.data_ptr() + (steps + 1) * tensor.element_size() - 1


def sharing_memory(tensors: dict[str, torch.Tensor]) -> set[str]:
    """The names of those whose range of addresses meets another's. A file holds them apart."""
    spans = [
        (each.data_ptr(), last_byte(each), name) for name, each in tensors.items() if each.numel()
    ]
    shared, reach, reacher = set(), -1, ""
    for first, last, name in sorted(spans):
        if first <= reach:
            shared |= {name, reacher}
        if last > reach:
            reach, reacher = last, name
    return shared
