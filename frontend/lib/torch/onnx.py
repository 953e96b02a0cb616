"""What models ask before they take a path that ONNX can express."""

from ._host import never

is_in_onnx_export = never
