"""Functions of x = f32[T,B,3] whose way through depends on its sizes or on its values."""

import contextlib
import math
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import torch

# Loops.


def state_starts_as_none(x):
    h = None
    for frame in x:
        h = frame if h is None else (h + frame).tanh()
    return h


def state_changes_type_twice(x):
    older = old = None
    for frame in x:
        older, old = old, frame if older is None else frame + older
    return old


def state_broadcasts(x):
    h = torch.ones(1, 1)
    for frame in x:
        h = h * 0.5 + frame
    return h


def sum_starts_as_int(x):
    return sum(frame.square() for frame in x), sum([float(frame.sum()) for frame in x])


def loop_may_not_run(x):
    total = 0
    for t in range(len(x) - 6):
        total = total + x[t]
    return x[0] + total


def previous_step_is_unbound_at_first(x):
    total = x[0] * 0
    for t in range(len(x)):
        if t > 0:
            total = total + previous * x[t]  # noqa: F821
        previous = x[t].tanh()  # noqa: F841
    return total


def variables_outlive_the_loop(x):
    for t in range(len(x)):
        y = x[t] * t
    return y, t


def flag_for_the_first_step(x):
    first, h = True, x[0]
    for frame in x:
        h = h * 2 if first else h + frame
        first = False
    return h, first


def counters(x):
    offset, square, scale = 2, 0, 1.0
    for t in range(len(x)):
        offset += 3
        square += t
        scale *= 0.9
    return offset, square, scale, x[0] * scale


def triangular_loops(x):
    rows = []
    for t in range(len(x)):
        total = torch.zeros_like(x[0])
        for s in range(t):
            total += x[s] * (t - s)
        rows.append(total)
    return torch.stack(rows)


def inner_loop_appends(x):
    items = []
    for frame in x:
        for row in frame:
            items.append(row.sum())
    return torch.stack(items)


def attention_to_all_earlier_steps(x):
    memory = [x[0]]
    for frame in x[1:]:
        past = torch.stack(memory)
        memory.append(((past * frame).sum(-1, keepdim=True).softmax(0) * past).sum(0) + frame)
    return torch.stack(memory, 1)


def reads_an_earlier_item(x):
    seen = []
    for t in range(len(x)):
        seen.append(x[t] + seen[t - 2] if t >= 2 else x[t])
    return torch.stack(seen)


def last_piece_is_short(x):
    h, pieces = x[0], []
    for piece in x.split(4):
        h = h + piece.mean(0)
        pieces.append(piece * h)
    return torch.cat(pieces), torch.cat(pieces[::-1]), pieces[-1], [piece.sum() for piece in pieces]


def windows_by_stride(x):
    return torch.cat([x[start : start + 5].cumsum(0) for start in range(0, len(x), 5)])


def size_halves(x):
    while len(x) > 1:
        x = x[: len(x) // 2] + x[-(len(x) // 2) :]
    return x


def sliding_window_in_a_list(x):
    window, seen = [x[0]] * 3, []
    for frame in x:
        window.pop(0)
        window.append(frame)
        seen.append(window[0] - window[1] + window[2])
    return torch.stack(seen)


def layers_step_together(x):
    h = [torch.zeros_like(x[0]) for _ in range(6)]
    for frame in x:
        for k in range(6):
            frame = h[k] = (h[k] * 0.1 * k + frame).tanh()
    return h


def index_names_an_attribute(x):
    scales = {f"scale{k}": k + 0.5 for k in range(7)}
    for k in range(7):
        x = x.tanh() * scales[f"scale{k}"]
    return x


def list_of_lists_by_layer(x):
    frames = list(x)
    for _ in range(2):
        h, above = frames[0], []
        for frame in frames:
            h = (h + frame).tanh()
            above.append(h)
        frames = above
    return frames


def items_are_replaced(x):
    frames = list(x.unbind())
    for t in range(1, len(frames)):
        frames[t] = frames[t] + frames[t - 1] * 0.5
    return torch.stack(frames)


def items_are_replaced_by_wider_ones(x):
    frames = [frame * 2 for frame in x]
    for t in range(len(x)):
        frames[t] = torch.cat([frames[t], frames[t].tanh()], 1)
    return torch.stack(frames)


def lists_within_a_list(x):
    grid = [[row * 2 for row in frame] for frame in x]
    picks = [[int(k) for k in frame.argmax(-1) if k != 0] for frame in x]
    del grid[0]
    totals = [sum(pick) + 10 * len(pick) for pick in picks]
    return torch.stack([torch.stack(rows) for rows in grid]), totals


def window_in_a_deque(x):
    window, means = deque(maxlen=3), []
    for frame in x:
        window.append(frame)
        means.append(sum(window) / len(window))
    return torch.stack(means)


@dataclass
class Memory:
    h: torch.Tensor
    steps: int = 0


class Pair(NamedTuple):
    h: torch.Tensor
    c: torch.Tensor


def records_are_carried(x):
    memory, pair = Memory(x[0]), Pair(x[0], x[0])
    for frame in x:
        memory = Memory(memory.h + frame, memory.steps + 1)
        pair = Pair(pair.c, pair.h * frame)
    return memory.h, memory.steps, pair


def closure_changes_a_variable(x):
    total = x[0] * 0

    def add(frame):
        nonlocal total
        total = total * 0.5 + frame

    for frame in x:
        add(frame)
    return total


# Leaving a loop.


def breaks(x):
    h = x[0] * 0
    for frame in x:
        if frame[0, 0] > 0.8:
            break
        h = h + frame
    return h


def breaks_while_a_variable_is_wide(x):
    y, total = x[0], x[0] * 0
    for frame in x:
        y = torch.cat([y, frame], 1)
        total = total + y[:, 1:4]
        if frame[0, 0] > 0.8:
            break
        y = y[:, 2:5].tanh()
    return total


def uses_the_wide_variable_afterwards(x):
    y = x[0]
    for frame in x:
        y = torch.cat([y, frame], 1)
        if frame[0, 0] > 0.8:
            break
        y = y[:, 2:5].tanh()
    return y


def continues(x):
    kept = [x[0]]
    for frame in x:
        if frame.sum() < 0:
            continue
        kept.append(frame * 2)
    return torch.stack(kept), len(kept)


def returns_from_two_loops(x):
    for t, frame in enumerate(x):
        for b, row in enumerate(frame):
            if row.max() > 1.7:
                return row, t, b
    return x[0, 0], -1, -1


def loop_with_else(x):
    for frame in x:
        if frame.max() > 2.2:
            y = frame
            break
    else:
        y = -x[0]
    return y


def breaks_out_of_an_unrolled_loop(x):
    for scale in (0.5, 2.0, -3.0, 7.0):
        x = x * scale
        if x.abs().max() > 2:
            break
    return x


def runs_until_it_converges(x):
    y, steps = x.abs() + 1, 0
    while True:
        y = y.sqrt()
        steps += 1
        if y.max() < 1.01:
            break
    return y, steps


def test_has_two_parts(x):
    t, h = 0, x[0]
    while t < len(x) and h.abs().max() < 4:
        h, t = h + x[t], t + 1
    return h, t


def best_so_far_starts_as_none(x):
    best, top = None, -100.0
    for frame in x:
        if frame.sum() > top:
            best, top = frame, frame.sum().item()
    return best * 2, top


def best_so_far_starts_as_a_float(x):
    best, at = -math.inf, -1
    for t, frame in enumerate(x):
        if frame.max() > best:
            best, at = frame.max(), t
    return x * best, at


def tokens_depend_on_data(x):
    tokens = []
    for frame in x:
        token = int(frame[0].argmax())
        if token != 0 and (not tokens or token != tokens[-1]):
            tokens.append(token)
    return torch.tensor(tokens, dtype=torch.long), 2 in tokens


def any_stops_early(x):
    return any(frame.max() > 2 for frame in x), all(frame.max() > 0 for frame in x)


# Conditions.


def branches_join(x):
    if x.sum() > 0:
        y, k = x.tanh(), 1
    elif x[0].sum() > 0:
        y, k = x.exp(), 2
    else:
        y, k = -x, 3
    return y * k


def branches_differ_in_size(x):
    y = x[:2] if x.mean() > 0 else x[1:]
    return y, y.sum(0)


def branch_leaves_an_axis_that_broadcasts(x):
    y = x[0, :1] if x.sum() > 0 else x[0]
    z = y.tanh() if x[0].sum() > 0 else x[1]
    w = x[0, 0, :1] if x[1].sum() > 0 else x[0, 0]
    v = x[0, 0, :1] if x[1].max() > 1 else x[0, 0]
    return x + z, w.squeeze(0).dim(), v.expand(2, 3)


def step_leaves_an_axis_that_broadcasts(x):
    h, total = x[0], x[0] * 0
    for t, frame in enumerate(x):
        total = total + h
        h = frame[:1] if t == 0 else frame
    return total


def branches_differ_in_rank(x):
    y = x[0] if len(x) > 8 else x
    return y.reshape(-1, 3).sum(0)


def maybe_halved(x):
    if x.sum() > 0:
        return None
    return x / 2


def callee_gives_none_or_a_tensor(x):
    y = maybe_halved(x.tanh())
    return x if y is None else y


def bound_in_one_branch(x):
    long = len(x) > 8
    if long:
        extra = x[8]
    x = x * 2
    return x[0] + extra if long else x[0]


def branch_chooses_a_function(x):
    activation = torch.tanh if x[0, 0, 0] > 0 else torch.sigmoid
    dim = 0 if len(x) % 2 else 2
    return activation(x).sum(dim).sum()


def data_chooses_from_a_list(x):
    return [torch.tanh, torch.sin, torch.exp][x[0, 0].argmax()](x)


def early_returns(x):
    if len(x) < 3:
        return x
    if x.max() > 2.5:
        x = x / 2
        if x.min() < -1:
            return -x
    return x + 1


def operators_short_circuit(x):
    t = len(x)
    safe = t > 10 and x[10].sum() > 0
    return bool(safe), t > 10 or t == 6, 3 < t <= 9, (t - 6) or 17, not t % 2, t in (5, 6)


def exception_is_caught(x):
    try:
        if x.sum() > 0:
            raise ValueError("positive")
        y = x.unbind()[7]
    except ValueError:
        y = x[0] * 2
    except IndexError:
        y = x[1] * 3
    return y


@contextlib.contextmanager
def doubled(log):
    log.append(2)
    try:
        yield log[-1]
    finally:
        log.append(3)


def returns_through_a_context(x):
    log = []
    with doubled(log) as factor:
        if x.sum() > 0:
            return x * factor
    return x * log[-1]


def matches_a_size(x):
    match x.shape:
        case (6, _, width):
            return width
        case (steps, *_) if steps > 10:
            return steps
    return -1


def arithmetic_on_sizes(x):
    t = len(x)
    whole = int(t / 4), math.ceil(t / 4), math.floor(-t / 3), round(t / 4), -t // 4, -t % 5, t**2
    return whole, t / 3, 2 ** (t % 5), t & 3, t ^ 5, abs(9 - t), max(t, 8), x[: int(t * 0.5)]


def arithmetic_on_items(x):
    a = x[0, 0, 0].item()
    return a * 2 - 1, a // 0.3, a % -0.7, int(a * 5), math.sqrt(abs(a)), max(a, 0.1), a > 0


# Views and writes in place.


def write_through_views(x):
    y = x.clone()
    row, flat = y[1], y.view(-1)
    row[:, 1:].mul_(2)
    flat[:4] = 7
    y.transpose(0, 2)[0] += 1
    return y, row, flat


def copies_do_not_alias(x):
    y = x.clone()
    copies = y.transpose(0, 2).reshape(-1), y[[0, 1]], y + 0, y.contiguous()
    y.zero_()
    return copies


def input_is_written(x):
    before = x[0]
    x += 1
    return before


def accumulates_in_place(x):
    total = torch.zeros_like(x[0])
    view = total[:, 0]
    for frame in x:
        total += frame
    return view


def carried_tensor_is_written(x):
    h = torch.zeros_like(x[0])
    for frame in x:
        h += frame
        h = h.tanh()
    h *= 2
    return h


def written_then_kept_then_rebound(x):
    level, seen = torch.zeros_like(x[0]), []
    for frame in x:
        level += frame
        seen.append(level)
        level = torch.where(level > 1, level - 1, level)
    return torch.stack(seen)


def states_start_as_one_tensor(x):
    h = c = torch.zeros_like(x[0])
    for frame in x:
        c += frame
        h = (h + c).tanh()
    return h, c


def writes_in_a_branch(x):
    y = x.clone()
    if x.sum() > 0:
        y[0] = 5
    else:
        y[1:].neg_()
    return y


def joined_alias_is_written(x):
    a, b = x.clone(), x * 2
    chosen = a if x.sum() > 0 else b
    chosen += 1
    return a, b, chosen


def items_are_written(x):
    items = [frame * 2 for frame in x]
    for t in range(len(x)):
        items[t] += t
    return torch.stack(items)


def records_are_listed(x):
    memories = [Memory(frame * 2, t) for t, frame in enumerate(x)]
    return torch.stack([memory.h * memory.steps for memory in memories])


def last_segment_is_extended(x):
    segments = []
    for t, frame in enumerate(x):
        if frame.sum() < 0:
            continue
        if segments and segments[-1]["end"] == t - 1:
            segments[-1]["end"] = t
        else:
            segments.append({"start": t, "end": t})
    return [segment["end"] * 100 + segment["start"] for segment in segments]


def each_row_has_a_list(x):
    hypotheses = [[] for _ in range(x.size(1))]
    for frame in x:
        for b, token in enumerate(frame.argmax(-1).tolist()):
            if token != 0:
                hypotheses[b].append(token)
    return torch.cat([torch.tensor([*tokens, -1]) for tokens in hypotheses])


def records_are_changed(x):
    memories = [Memory(frame * 2) for frame in x]
    for t, memory in enumerate(memories):
        memory.h = memory.h + t
    return torch.stack([memory.h for memory in memories])


def mode_is_a_string(x):
    mode, total = "idle", x[0]
    for frame in x:
        if mode == "idle" and frame.sum() > 0:
            mode = "rising"
        elif mode == "rising" and frame.sum() < 0:
            mode = "falling"
        elif mode == "falling":
            mode = "idle"
        total = total * 0.5 + frame * len(mode)
    return total, mode == "idle"


def lists_alias(x):
    a = []
    b = a
    for frame in x:
        a.append(frame)
    b += [x[0]]
    c = a if len(x) > 8 else list(a)
    c.append(x[1])
    return torch.stack(a), len(b), len(c)
