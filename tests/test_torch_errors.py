"""Misuse of torch gives an error that names the operation and both sides."""

import pytest
import torch

AT_COMPILE_TIME = [
    ("x + w", "[4, 5]", "[T, 3]"),
    ("x @ w", "matmul", "[T, 3]", "[4, 5]"),
    ("x.mm(w.double().T[:3])", "mm", "float32", "float64"),
    ("F.linear(x, w)", "linear", "[T, 3]", "[4, 5]"),
    ("x.sum(2)", "sum", "dim 2", "[-2, 1]"),
    ("x.permute(1, 1)", "permute", "twice"),
    ("w.view(3, -1)", "view", "[3, -1]", "[4, 5]"),
    ("w.expand(2, 5)", "expand", "[4, 5]", "[2, 5]"),
    ("torch.cat([x, w])", "cat", "3", "5"),
    ("w.split([2, 2], 1)", "split", "[2, 2]", "5"),
    ("w[4]", "index 4", "size 4"),
    ("w[0, 0, 0]", "3 indices", "[4, 5]"),
    ("w[::-1]", "positive step"),
    ("w.long().mul_(0.5)", "mul_", "float32", "int64"),
    ("w.long().mean()", "mean", "int64"),
    ("F.layer_norm(x, [4])", "layer_norm", "[T, 3]", "[4]"),
    ("F.gelu(x, approximate='fast')", "gelu", "'fast'", "'tanh'"),
    ("F.pad(w, (5, 0), 'reflect')", "pad", "reflect", "size 5"),
    ("torch.einsum('ij,jk', x, w)", "einsum", "j", "3", "4"),
    ("torch.fft.rfft(x).tanh()", "tanh", "complex", "not supported"),
    ("x.sofmax(0)", "sofmax", "softmax"),
    ("x.softmax(0, fast=True)", "softmax", "fast"),
]

AT_RUN_TIME = [
    ("x[n]", "index", "9", "6"),
    ("x[n, n]", "index", "9", "6"),
    ("x[7]", "index 7", "size 6"),
    ("F.embedding(n, x)", "embedding", "9", "6"),
    ("x.gather(1, n[None])", "gather", "9", "3"),
    ("F.one_hot(n, 4)", "one_hot", "9", "4"),
    ("x.view(4, -1)", "view", "[4, -1]", "[6, 3]"),
    ("x.topk(7, 0)", "topk", "7", "6"),
    ("x[5:].squeeze(0)", "squeeze", "size 1"),
    ("x[6:].max()", "max", "empty"),
    ("n // (n - 9)", "division by zero"),
]


@pytest.mark.parametrize("case", AT_COMPILE_TIME, ids=lambda case: case[0])
def test_at_compile_time(harness, case):
    harness.check_error(f"lambda x, w: {case[0]}", "x=f32[T,3], w=f32[4,5]", *case[1:])


@pytest.mark.parametrize("case", AT_RUN_TIME, ids=lambda case: case[0])
def test_at_run_time(harness, case):
    inputs, data = "x=f32[T,3], n=i64[2]", {"n": torch.tensor([1, 9])}
    harness.check_error(f"lambda x, n: {case[0]}", inputs, *case[1:], data=data, engines=["vm"])


@pytest.mark.parametrize(
    ("inputs", "fragments"),
    [
        ("f32[T,B,4]", ["the input", "[T, B, 4]", "[T, B, 5]"]),
        ("f32[T,B,5], (f32[2,B,7],) * 2", ["hidden state", "[2, B, 7]", "[1, B, 7]"]),
        ("f64[T,B,5]", ["float64", "float32"]),
    ],
)
def test_recurrent_layers(harness, inputs, fragments):
    harness.check_error("nn.LSTM(5, 7)", inputs, "LSTM", *fragments)
