"""Hints to torch.compile, which do nothing."""

from ._host import compile, never

disable = allow_in_graph = compile
is_compiling = is_dynamo_compiling = is_exporting = never
