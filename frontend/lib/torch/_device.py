"""Devices and memory layouts. Whatever a model asks for, it runs on the CPU, on dense tensors."""

from typing import Any


class device:
    def __init__(self, type: Any = "cpu", index: int | None = None) -> None:
        # Models ask for this one to tell whether their weights exist yet.
        self.type = "meta" if str(type) == "meta" else "cpu"
        self.index = None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, device) and other.type == self.type

    def __hash__(self) -> int:
        return 0

    def __str__(self) -> str:
        return self.type

    def __repr__(self) -> str:
        return f"device(type={self.type!r})"

    def __enter__(self) -> "device":
        return self

    def __exit__(self, *exception: object) -> None:
        pass


CPU = device()
strided = "torch.strided"
contiguous_format = "torch.contiguous_format"
preserve_format = "torch.preserve_format"
channels_last = "torch.channels_last"
channels_last_3d = "torch.channels_last_3d"


def get_default_device() -> device:
    return CPU
