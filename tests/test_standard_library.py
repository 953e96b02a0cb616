"""The standard library around tensors, and in loops whose length is known only at run time."""

import pytest

SOURCE = """
    import collections, copy, dataclasses, functools, itertools, operator, sys, typing
    import numpy as np

    class State(typing.NamedTuple):
        h: Tensor
        c: Tensor

    def named_state(x):
        state = State(x[0], c=torch.zeros_like(x[0]))
        for row in x:
            state = state._replace(h=(state.h + row).tanh(), c=state.c + state.h)
        return state

    @dataclasses.dataclass
    class Totals:
        sum: Tensor
        steps: int = 0

    def mutable_record(x):
        totals = Totals(x[0] * 0)
        for row in x:
            totals.sum = totals.sum + row
            totals.steps += 1
        return dataclasses.asdict(totals)

    def window(x):
        recent, outputs = collections.deque([x[0]] * 3, maxlen=3), []
        for row in x:
            recent.append(row)
            outputs.append(sum(recent) / len(recent))
        return torch.stack(outputs)

    def gathered(x):
        parts = collections.defaultdict(list)
        for row in x:
            parts["low"].append(row.amin(-1))
            parts["high"].append(row.amax(-1))
        return {name: torch.stack(rows) for name, rows in parts.items()}

    def counted(x):
        h = x[0]
        for t in itertools.count(1):
            if t >= len(x):
                break
            h = h * 0.5 + x[t]
        return h

    def folds(x):
        step = lambda h, row: (h + row).tanh()
        running = torch.stack(list(itertools.accumulate(x, step)))
        return functools.reduce(step, x), running, sum(x), sum(map(torch.sin, x.unbind()))

    def neighbours(x):
        steps = [b - a for a, b in itertools.pairwise(x)]
        return torch.stack(steps), torch.stack(list(itertools.chain(x, itertools.islice(x, 2))))

    def sizes(x):
        padded = F.pad(x, (0, 0, 0, 0, 0, int(np.ceil(len(x) / 4)) * 4 - len(x)))
        return padded.view(math.ceil(len(x) / 4), 4, int(np.prod(x.shape[1:]))) / np.sqrt(len(x))

    def by_name(x):
        return getattr(sys.modules[__name__], "count" + "ed")(x) + eval("torch.tanh")(x[0])

    class Clones(nn.Module):
        def __init__(self):
            super().__init__()
            layer = nn.Sequential(collections.OrderedDict(cell=nn.Linear(4, 4), act=nn.Tanh()))
            self.layers = nn.ModuleList(copy.deepcopy(layer) for _ in range(3))
            self.register_buffer("ramp", torch.from_numpy(np.linspace(0, 1, 4)).float(), False)

        def forward(self, x):
            return functools.reduce(lambda y, layer: layer(y), self.layers, x + self.ramp)
"""


@pytest.mark.parametrize(
    "model",
    "named_state mutable_record window gathered counted folds neighbours sizes "
    "by_name Clones()".split(),
)
def test_an_idiom(harness, model):
    harness.check(model, "x=f32[T,B,4]", SOURCE, engines=["vm"])
