"""Holds many expressions against PyTorch in one compiled function."""

import re

from harness import all_of


def expressions(text):
    """One expression per line, or several between semicolons."""
    return [part.strip() for part in re.split(r"[;\n]", text) if part.strip()]


def sweep(harness, inputs, text, source="", **options):
    """`inputs` names its arguments. The JIT is left out, as it runs the library's own code."""
    __tracebackhide__ = True
    parameters = ", ".join(re.findall(r"(\w+)=", inputs))
    function = all_of(parameters, expressions(text))
    return harness.check(function, inputs, source, **{"engines": ["so", "vm"], **options})
