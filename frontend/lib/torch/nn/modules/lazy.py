"""Layers that learn their input's width from the weight file, or from a call in setup."""

from typing import Any

import _prim

from ..._tensor import Tensor


class LazyModuleMixin:
    """Stands before a layer whose first argument is the width, which is 0 until it is known."""

    cls_to_become: Any
    _width_name: str
    _input_axis = 1

    def __init__(self: Any, *args: Any, **options: Any) -> None:
        if not hasattr(type(self), "_saved_width"):
            raise NotImplementedError("lazy layers other than those of torch.nn are not supported")
        self.cls_to_become.__init__(self, 0, *args, **options)
        self._make = lambda width: self.cls_to_become(width, *args, **options)
        self.register_forward_pre_hook(LazyModuleMixin._size_from_input)

    def has_uninitialized_params(self: Any) -> bool:
        return getattr(self, self._width_name) == 0 and len(self.state_dict()) > 0

    def _size_from_input(self, args: tuple[Tensor, ...]) -> None:
        if not self.has_uninitialized_params():
            return
        if not _prim.in_setup():
            _prim.unsupported(
                f"{type(self).__name__} has no size yet; give --weights, or call it in __init__"
            )
        self._set_width(args[0].size(self._input_axis))

    def _set_width(self: Any, width: int) -> None:
        setattr(self, self._width_name, width)
        for name, value in self._make(width).state_dict(keep_vars=True).items():
            tensor = getattr(self, name)
            tensor.data = value.to(tensor.dtype)
