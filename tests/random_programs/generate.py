"""Writes random recurrent programs, each a module with forward(x, words, lengths).

x is [T, B, FEATURES], words [T, B] and lengths [B]. A program depends on its seed alone. Values
stay of order 1 and branch only on the inputs, so that rounding cannot change a result by much.
"""

from .sequences import ENDINGS, layer, transformed
from .writer import FEATURES, Value, Writer


def differentiate(w):
    """Returns gradients, or applies them to the weights, where the next call shows them."""
    w.write("loss = x.mean() + sum(y.sin().sum() / max(y.numel(), 1) for y in results)")
    w.write("leaves = [x, *self.parameters()]")
    w.write("gradients = torch.autograd.grad(loss, leaves, materialize_grads=True)")
    if w.chance(0.7):
        return "torch.cat([g.flatten() for g in gradients])"
    with w.block("with torch.no_grad():"), w.block("for p, g in zip(leaves[1:], gradients[1:]):"):
        w.write("p -= 0.3 * g")
    return "gradients[0]"


def forward(w):
    if w.wants_gradients:
        w.write("x = x.detach().requires_grad_()")
    sequence, results = Value("x", FEATURES), []
    if w.chance(0.1):
        sequence = transformed(w, sequence)
    for _ in range(1 + w.chance(0.05)):
        sequence, carried = layer(w, sequence)
        results += [name for name in carried if w.chance(0.6)]
        if w.chance(0.2):
            sequence = transformed(w, sequence)
    results.append(w.pick(ENDINGS).format(sequence.name))
    w.write(f"results = [{', '.join(results)}]")
    if w.wants_gradients:
        w.write(f"results.append({differentiate(w)})")
    w.write("return results")


def generate(seed):
    """The source of `class Program<seed>`."""
    w = Writer(seed)
    forward(w)
    lines = [f"class Program{seed}(nn.Module):", "    def __init__(self):"]
    lines += [f"        {line}" for line in ["super().__init__()", *w.members]]
    lines += ["", "    def forward(self, x, words, lengths):"]
    lines += [f"        {line}" for line in w.lines if line.strip()]
    return "\n".join(lines) + "\n"
