"""What it takes for a result to be right.

The truth is PyTorch in float64, on the same weights and inputs. A result may be off by ten times
what PyTorch's own float32 is off, plus a small share of the result's scale.
"""

import torch

NOISE_FACTOR = 10
SCALE_SHARE = 2e-5
SCALE_SHARE_FLOAT64 = 1e-10
ROUNDING_AT_ZERO = 1e-7
# A case whose allowance passes this share of its scale would accept a wrong answer.
ILL_CONDITIONED_SHARE = 0.02


def flatten(value, name=""):
    """Nested arguments or results as one dict, named as data files name them."""
    if isinstance(value, dict):
        children = value.items()
    elif isinstance(value, (tuple, list)):
        children = enumerate(value)
    else:
        return {} if value is None else {name: value}
    flat = {}
    for key, child in children:
        flat |= flatten(child, f"{name}.{key}" if name else str(key))
    return flat


def largest(tensor):
    return tensor.abs().max().item() if tensor.numel() else 0.0


def allowance(ordinary, truth):
    """The largest error to accept, given PyTorch's result at the model's own precision."""
    noise, scale = largest(ordinary.double() - truth), largest(truth)
    if ordinary.dtype == torch.float64 and noise == 0:
        return SCALE_SHARE_FLOAT64 * max(scale, 1.0)
    limit = NOISE_FACTOR * noise + SCALE_SHARE * scale + ROUNDING_AT_ZERO
    unavoidable = NOISE_FACTOR * (torch.finfo(ordinary.dtype).eps * scale + ROUNDING_AT_ZERO)
    assert limit <= ILL_CONDITIONED_SHARE * scale + unavoidable, (
        f"the case is ill-conditioned: PyTorch itself is off by {noise:.2g} at scale {scale:.2g}"
    )
    return limit


def assert_same_values(actual, ordinary, truth):
    assert actual.shape == truth.shape, f"shape {list(actual.shape)}, not {list(truth.shape)}"
    if not truth.is_floating_point():
        assert torch.equal(actual.to(truth.dtype), truth), f"{actual}, not {truth}"
        return
    actual, truth = actual.double(), truth.double()
    # A truth past the range of the result's type rightly becomes infinite.
    rounded = truth.to(ordinary.dtype).double()
    finite = rounded.isfinite()
    torch.testing.assert_close(actual[~finite], rounded[~finite], rtol=0, atol=0, equal_nan=True)
    # Where only PyTorch's float32 overflows, it earns no allowance.
    ordinary = torch.where(ordinary.isfinite(), ordinary, rounded.to(ordinary.dtype))
    limit = allowance(ordinary[finite], truth[finite])
    wrong = finite & ~((actual - truth).abs() <= limit)
    if wrong.any():
        first = tuple(wrong.nonzero()[0].tolist())
        raise AssertionError(
            f"{int(wrong.sum())} of {wrong.numel()} elements are off by more than {limit:.2g}; "
            f"{list(first)} is {actual[first].item():.8g}, not {truth[first].item():.8g}"
        )


def assert_accurate(actual, ordinary, truth, context=""):
    """Holds flat results against PyTorch's at the model's own precision and in float64."""
    __tracebackhide__ = True
    assert actual.keys() == truth.keys(), f"{context}: got {sorted(actual)}, not {sorted(truth)}"
    faults = []
    for name, expected in truth.items():
        try:
            if isinstance(expected, torch.Tensor):
                dtype = ordinary[name].dtype
                assert actual[name].dtype == dtype, f"{actual[name].dtype}, not {dtype}"
            assert_same_values(
                actual[name],
                torch.as_tensor(ordinary[name]).detach(),
                torch.as_tensor(expected).detach(),
            )
        except AssertionError as fault:
            faults.append(f"  {name}: {fault}")
    if faults:
        raise AssertionError("\n".join([context, *faults]))
