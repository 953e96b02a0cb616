"""One recurrence, with its time loop written in every usual way."""

import itertools

import torch
from torch import nn


class Recurrence(nn.Module):
    def __init__(self):
        super().__init__()
        self.mix = nn.Linear(3, 3)

    def step(self, frame, h):
        return torch.tanh(frame + self.mix(h))

    def by_range(self, x):
        h, seen = torch.zeros_like(x[0]), []
        for t in range(x.size(0)):
            h = self.step(x[t], h)
            seen.append(h)
        return torch.stack(seen)

    def by_iterating(self, x):
        h, seen = torch.zeros_like(x[0]), []
        for frame in x:
            h = self.step(frame, h)
            seen += [h]
        return torch.stack(seen)

    def by_unbind(self, x):
        h, seen = torch.zeros_like(x[0]), ()
        frames = x.unbind(0)
        for t in range(len(frames)):
            h = self.step(frames[t], h)
            seen = (*seen, h)
        return torch.stack(seen)

    def by_split(self, x):
        h, seen = torch.zeros_like(x[0]), []
        for frame in x.split(1):
            h = self.step(frame.squeeze(0), h)
            seen.append(h[None])
        return torch.cat(seen)

    def by_chunk(self, x):
        h, seen = torch.zeros_like(x[0]), []
        for frame in x.chunk(len(x)):
            h = self.step(frame[0], h)
            seen.extend([h])
        return torch.stack(seen)

    def by_enumerate(self, x):
        h, seen = torch.zeros_like(x[0]), torch.empty_like(x)
        for t, frame in enumerate(x):
            seen[t] = h = self.step(frame, h)
        return seen

    def by_zip(self, x):
        h, seen = torch.zeros_like(x[0]), torch.zeros_like(x)
        for t, frame in zip(range(len(x)), x, strict=True):
            h = self.step(frame, h)
            seen[t].copy_(h)
        return seen

    def by_count(self, x):
        h, seen = torch.zeros_like(x[0]), torch.zeros_like(x)
        for t, frame in zip(itertools.count(), x):
            seen[t : t + 1] = h = self.step(frame, h)
        return seen

    def by_reversed(self, x):
        h, seen = torch.zeros_like(x[0]), []
        for t in reversed(range(len(x))):
            h = self.step(x[t], h)
            seen.insert(0, h)
        return torch.stack(seen)

    def by_negative_step(self, x):
        h, seen = torch.zeros_like(x[0]), []
        for t in range(len(x) - 1, -1, -1):
            h = self.step(x[t], h)
            seen.append(h)
        return torch.stack(seen[::-1])

    def by_negative_index(self, x):
        h, seen = torch.zeros_like(x[0]), []
        for t in range(1, len(x) + 1):
            h = self.step(x[-t], h)
            seen.append(h)
        seen.reverse()
        return torch.stack(seen)

    def by_while(self, x):
        h, seen, t = torch.zeros_like(x[0]), [], 0
        while t < len(x):
            h = self.step(x[t], h)
            seen.append(h)
            t += 1
        return torch.stack(seen)

    def by_counting_down(self, x):
        h, seen, t = torch.zeros_like(x[0]), [], len(x)
        while t > 0:
            t -= 1
            h = self.step(x[t], h)
            seen = [h, *seen]
        return torch.stack(seen)

    def by_last_item(self, x):
        seen = [torch.zeros_like(x[0])]
        for frame in x:
            seen.append(self.step(frame, seen[-1]))
        return torch.stack(seen[1:])

    def by_growing_tensor(self, x):
        h, seen = torch.zeros_like(x[0]), x[:0]
        for frame in x:
            h = self.step(frame, h)
            seen = torch.cat([seen, h[None]])
        return seen

    def by_preallocated_list(self, x):
        h, seen = torch.zeros_like(x[0]), [None] * len(x)
        for t in range(len(x)):
            seen[t] = h = self.step(x[t], h)
        return torch.stack(seen)

    def by_comprehension(self, x):
        h = torch.zeros_like(x[0])
        return torch.stack([h := self.step(frame, h) for frame in x])

    def by_generator(self, x):
        def states(h):
            for frame in x:
                h = self.step(frame, h)
                yield h

        return torch.stack(list(states(torch.zeros_like(x[0]))))

    def by_pairs(self, x):
        h, seen = torch.zeros_like(x[0]), []
        for frame in x:
            h = self.step(frame, h)
            seen.append((h, frame))
        states, frames = zip(*seen, strict=True)
        return torch.stack(states) + torch.stack(frames)

    def by_dict(self, x):
        state = {"h": torch.zeros_like(x[0]), "seen": []}
        for frame in x:
            state["h"] = self.step(frame, state["h"])
            state["seen"].append(state["h"])
        return torch.stack(state["seen"])
