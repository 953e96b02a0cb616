"""Functions of x = f32[T,B,3] that lean on what shares memory, and on lists that the data fill."""

import torch


def step(h, frame):
    return (h.flip(-1) * 0.7 + frame).tanh()


# Aliases.


def listed_number_is_written(x):
    sums = [frame.sum() for frame in x]
    kept = sums[:] if x.sum() > 0 else sums[1:]
    sums[1].add_(5)
    return torch.stack(kept)


def joined_tensor_changes_its_view(x):
    a = x[0] * 1
    b = a * 2 if x.sum() > 0 else a
    b.unsqueeze_(0)
    return a.dim()


def step_shares_memory_at_a_batch_of_one(x):
    seen = []
    for frame in x:
        gates = torch.cat([frame, frame], 1)
        gates[:, :3].contiguous().tanh_()
        seen.append(gates + 1)
    return torch.stack(seen)


def resized_tensor_keeps_its_memory(x):
    y = x * 1
    row = y[0]
    y.resize_(y.numel() // 3, 3).add_(1)
    return row


def state_is_a_row_of_the_buffer(x):
    buffer = x * 1
    h = buffer[0]
    for t in range(1, len(x)):
        buffer[t - 1] *= 2
        buffer[t] += h
        h = buffer[t]
    h += 1
    return buffer


# Sizes that depend on the data.


def loop_runs_to_a_length(x):
    h = None
    for t in range(min(len(x), int(x[0, 0].argmax()) + 1)):
        h = x[t] if h is None else step(h, x[t])
    return h


def episodes_end_once_or_often(x):
    ends = (x[1:, :, 0] > 1).any(-1).nonzero().squeeze()
    cuts = [ends.item() + 1] if ends.dim() == 0 else (ends + 1).tolist()
    cuts = [0, *cuts, len(x)]
    h, seen = x[0], []
    for k in range(len(cuts) - 1):
        h = h * 0.5
        for frame in x[cuts[k] : cuts[k + 1]]:
            h = step(h, frame)
            seen.append(h)
    return torch.stack(seen)


def one_hit_is_an_index(x):
    y = x[:, 0].clone()
    y[(y[:, 0] >= y[:, 0].max()).nonzero().squeeze()] = 0
    return y


def many_hits_are_returned(x):
    return (x.flatten() > -9).nonzero().squeeze()


# Decoding.


def beams_are_sorted(x):
    beams = [([0], 0.0, x[0, 0])]
    for frame in x[:, 0]:
        grown = []
        for tokens, score, h in beams:
            h = step(h, frame)
            best, words = h.log_softmax(-1).topk(2)
            for k in range(2):
                grown.append(([*tokens, words[k].item()], score + best[k].item(), h))
        beams = sorted(grown, key=lambda beam: beam[1], reverse=True)[:2]
    return beams[0][:2]


def rows_are_sorted_and_put_back(x):
    lengths = [int(frame.argmax()) for frame in x]
    order = sorted(range(len(x)), key=lambda k: lengths[k], reverse=True)
    return x[order], sorted(lengths), [order.index(k) for k in range(len(order))]


def tuples_are_sorted(x):
    pairs = [(int(frame.argmax()), [int(frame.argmin()), t]) for t, frame in enumerate(x)]
    pairs.sort()
    return [tokens[-1] for _, tokens in pairs]


def few_numbers_are_sorted(x):
    return sorted([*x[0, 0].tolist(), *x[1, 0].tolist(), *(-x[0, 0]).tolist()])


def tokens_are_searched(x):
    tokens, positions = x[:, 0].argmax(-1).tolist(), list(range(len(x) + 3))
    positions.remove(tokens[0])
    if 2 in tokens:
        tokens = tokens[: tokens.index(2)]
    return torch.tensor(tokens, dtype=torch.long), tokens.count(1), positions


def tokens_are_compared(x):
    first, last = x[:, 0].argmax(-1).tolist(), x[:, -1].argmax(-1).tolist()
    return first == last, first < last, first >= last[:2], first == list(first)


def ponders_until_it_halts(x):
    h, seen = x[0, 0] * 0, []
    for frame in x[:, 0]:
        states, shares = [], []
        for _ in range(20):
            h = step(h, frame)
            states.append(h)
            shares.append(h[0].sigmoid())
            if sum(shares) >= 0.99:
                break
        shares[-1] = 1 - sum(shares[:-1])
        h = sum(share * state for share, state in zip(shares, states))
        seen.append(h)
    return torch.stack(seen)


def records_hold_lists_that_grow(x):
    beams, ended = [{"score": 0.0, "tokens": [0], "h": x[0, 0]}], []
    for t in range(len(x)):
        kept = []
        for beam in beams:
            h = step(beam["h"], x[t, 0])
            best, words = h.log_softmax(-1).topk(2)
            for k in range(2):
                score, tokens = beam["score"] + float(best[k]), beam["tokens"] + [int(words[k])]
                kept.append({"score": score, "tokens": tokens, "h": h})
        beams = []
        for beam in sorted(kept, key=lambda beam: -beam["score"])[:3]:
            is_last = beam["tokens"][-1] == 2 or t == len(x) - 1
            (ended if is_last else beams).append(beam)
        if not beams:
            break
    return max(ended, key=lambda beam: beam["score"])["tokens"]


# Values that change their type at any step.


def total_starts_as_an_int(x):
    total = 0
    for frame in x:
        if frame.sum() > 0:
            total += frame.max().item()
    return x[0] * total


class Cache:
    h = None


def attribute_is_reset_to_none(x):
    cache, total = Cache(), x[0]
    for frame in x:
        cache.h = frame if cache.h is None else step(cache.h, frame)
        total = total + cache.h
        if frame.sum() > 0:
            cache.h = None
    return total, cache.h is None


# Dicts.


def dict_is_keyed_by_time(x):
    states, sums = {-1: x[0] * 0}, {}
    for t in range(len(x)):
        states[t] = step(states[t - 1], x[t])
    for t in reversed(range(len(x))):
        sums[t] = states[t] + sums.get(t + 1, x[0])
    return torch.stack(list(sums.values())), list(sums), states[len(x) - 1], 3 in states
