"""Generators give what they give in Python, or an error where running ahead would show."""

import pytest

SOURCE = """
    def running(x):
        total = x[0] * 0
        for row in x:
            total = total + row
            yield total

    def logged(log):
        for k in range(3):
            log.append(k)
            yield len(log)

    def numbered(x):
        h = x[0]
        for t, y in enumerate((h * row for row in x), 1):
            h = (y + t).tanh()
        return h

    def mapped(x):
        state = {"h": x[0]}
        for y in map(lambda row: state["h"] + row, x):
            state["h"] = y.tanh()
        return state["h"]

    def zipped(x):
        h = x[0]
        for a, b in zip(running(x), (2 * row for row in x)):
            h = (h + a * b).tanh()
        return h + next(running(x))

    def left_early(x):
        h = x[0]
        for t, (a, b) in enumerate(zip(x, running(x[1:]))):
            if a.sum() > 1:
                break
            h = h + t * b
        return h

    def changes_an_argument(x):
        return x * next(logged([]))

    class Early(nn.Module):
        def __init__(self):
            super().__init__()
            self.log = []
            next(logged(self.log))
        def forward(self, x):
            return x * len(self.log)

    def reads_a_variable(x):
        h = x[0]
        for y, _ in zip((h * row for row in x), x):
            h = y + 1
        return h

    def reads_a_tensor(x):
        h = x[0].clone()
        for y, _ in zip(map(h.mul, x), x):
            h += y
        return h

    def reads_a_list(x):
        sizes = [1, 2]
        items = (size for size in sizes)
        sizes[1] += next(items)
        return x * next(items)

    def shares_an_iterator(x):
        sizes = iter([1, 2])
        return x * next(size for size in sizes) * next(sizes, 0)

    def reuses_an_item(x):
        def growing():
            sizes = []
            for size in (1, 2):
                sizes.append(size)
                yield sizes
        return x * len(next(growing()))

    def raises_later(x):
        try:
            return x * next(1 // n for n in (1, 0))
        except ZeroDivisionError:
            return -x
"""

REFUSED = {
    "changes_an_argument": "made outside",
    "Early()": "made outside",
    "reads_a_variable": "that it reads",
    "reads_a_tensor": "that it reads",
    "reads_a_list": "that it reads",
    "shares_an_iterator": "run to its end",
    "reuses_an_item": "after yielding",
    "raises_later": "cannot be caught",
}


@pytest.mark.parametrize("model", ["numbered", "mapped", "zipped", "left_early"])
def test_in_a_time_loop(harness, model):
    harness.check(model, "f32[T,3]", SOURCE, engines=["vm"])


@pytest.mark.parametrize("model", REFUSED)
def test_running_ahead_is_refused_where_it_would_show(harness, model):
    harness.check_error(model, "x=f32[T,3]", "generator", REFUSED[model], source=SOURCE)
