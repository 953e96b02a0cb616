"""The text of one random program, and the choices that every part of the generator makes."""

import random
from contextlib import contextmanager
from typing import NamedTuple

FEATURES = 6
VOCABULARY = 4
WIDTHS = (1, 2, 3, 4, 5, 7, 8, 9, 12, 16, 17, 31, 33)
# These reach the code for several register tiles, and for sharing a product by columns.
LARGE_WIDTHS = (48, 64, 100, 193, 260)
CONDITIONS = (
    "t % 2 == 0", "t == 0", "t > 1", "x[0, 0, 0] > 0", "words[0, 0] != t", "len(x) > 3",
    "t == len(x) - 1", "(lengths > t).all()", "0 < t < 3 or x.size(1) == 2",
)  # fmt: skip


class Value(NamedTuple):
    """A tensor of shape [B, width], or a sequence of them."""

    name: str
    width: int


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.members, self.lines, self.layers = [], [], {}
        self.depth = self.count = 0
        self.wants_gradients = self.chance(0.12)
        # State makes the compiler go over a whole group again, so it is kept to runs of seeds.
        self.has_state = seed % 200 >= 190
        self.widths = WIDTHS + LARGE_WIDTHS * 2 * self.chance(0.04)

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, choices):
        return self.random.choice(choices)

    def form(self, smooth, kinked):
        """At a kink, rounding may change a gradient by any amount."""
        return self.pick(smooth if self.wants_gradients else smooth + kinked)

    def width(self, least=1):
        return self.pick([width for width in self.widths if width >= least])

    def recent(self, values):
        return self.pick(values[-2:] if self.chance(0.7) else values)

    def fresh(self, prefix):
        self.count += 1
        return f"{prefix}{self.count}"

    def write(self, text):
        self.lines += ["    " * self.depth + line for line in text.split("\n")]

    @contextmanager
    def block(self, header):
        self.write(header)
        self.depth += 1
        yield
        self.depth -= 1

    def define(self, expression, width):
        value = Value(self.fresh("v"), width)
        self.write(f"{value.name} = {expression}")
        return value

    def member(self, expression):
        name = f"self.{self.fresh('m')}"
        self.members.append(f"{name} = {expression}")
        return name

    def parameter(self, *shape):
        return self.member(f"nn.Parameter(torch.zeros{shape})")

    def zeros(self, width):
        return f"x.new_zeros(x.size(1), {width})"

    def product(self, value, width):
        form = self.random.randrange(8)
        if form == 0:
            return f"({value.name} @ {self.parameter(width, value.width)}.t())"
        if form == 1:
            return f"({self.parameter(width, value.width)} @ {value.name}.t()).t()"
        if form == 2:
            weight = f"{self.parameter(width + 1, value.width + 2)}[1:, 1:-1]"
            return f"torch.addmm({self.parameter(width)}, {value.name}, {weight}.T, alpha=0.5)"
        shape = (value.width, width)
        if shape not in self.layers or self.chance(0.6):
            self.layers[shape] = self.member(f"nn.Linear(*{shape}, bias={self.chance(0.7)})")
        return f"{self.layers[shape]}({value.name})"

    def of_width(self, values, width):
        fitting = [value for value in values if value.width == width]
        if fitting and self.chance(0.8):
            return self.recent(fitting).name
        return self.product(self.recent(values), width)
