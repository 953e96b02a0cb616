"""Loops that would copy a whole buffer or list at each step, if they were compiled as written."""

import torch


def with_gradient(function):
    def both(x):
        x = x.clone().requires_grad_()
        y = function(x)
        return y, torch.autograd.grad(y.square().sum(), x)

    return both


def conditional_delay(x):
    ring, outputs = torch.zeros_like(x), []
    for t, frame in enumerate(x):
        old = ring[t // 2].clone()
        if frame.sum() > 0:
            ring[t // 2] = frame + old
        outputs.append(old * 2)
    return torch.stack(outputs)


def delay_by_rows(x):
    ring, outputs = torch.zeros_like(x), []
    for t in range(len(x)):
        old = ring[t // 2].clone()
        for row in range(x.size(1)):
            ring[t // 2, row] = x[t, row] + 1
        outputs.append(old * 2)
    return torch.stack(outputs)


def scattered_delay(x):
    ring, outputs = torch.zeros_like(x), []
    for t, frame in enumerate(x):
        old = ring[t // 2].clone()
        ring[frame.argmax(1) % len(x), torch.arange(len(frame))] = frame
        outputs.append(old * 2)
    return torch.stack(outputs)


def last_row(x):
    outputs = torch.zeros_like(x)
    for t in range(1, len(x)):
        outputs[t] = (outputs[t - 1].clone() + x[t]).tanh()
    return outputs


def last_item(x):
    states = [(x[0], x[0])]
    for frame in x:
        h, c = states[-1]
        states.append(((h + c).tanh(), c / 2 + frame))
    return torch.stack([h for h, _ in states])


def chunks(x):
    h, outputs = x[0], []
    for chunk in x.split(4):
        for frame in chunk:
            h = (h + frame).tanh()
            outputs.append(h)
    return torch.stack(outputs)


def both_ends(x):
    h, outputs = x[0], [x[0]]
    for frame in x:
        for _ in range(x.size(1) - 2):
            h = (h + frame).tanh()
            outputs.insert(0, h)
        outputs.append(frame)
    return torch.stack(outputs)


def cache(x):
    memory, h = x.new_zeros(x.size(1), len(x), x.size(2)), x[0]
    for t, frame in enumerate(x):
        slots = (frame.argmax(1)[:1] + t) % len(x)
        memory[:, slots] = h[:, None]
        memory.index_add_(1, slots // 2, frame[:, None])
        h = (memory[:, slots // 3] + memory.index_select(1, slots // 2)).tanh()[:, 0]
    return memory


def consumed(x):
    h, queue = x[0], list(x)
    while len(x) >= 3:
        h = (h + x[0] * x[2] + queue.pop(0)).tanh()
        x = x[2:]
    return h, x
