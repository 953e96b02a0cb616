"""The CTC loss and decoders, which take batch-major logits."""

from typing import Any

import _prim
from torch import Tensor, _ctc, as_tensor
from torch._checks import as_int, require, require_option


def ctc_loss(
    target: Any, output: Any, target_length: Any, output_length: Any, mask_index: int = 0
) -> Tensor:
    op = "ctc_loss"
    log_probs = _ctc.real_scores(op, "output", as_tensor(output), 3).log_softmax(2).transpose(0, 1)
    return _ctc.ctc_loss(
        log_probs, as_tensor(target), output_length, target_length, mask_index, "none"
    )


def ctc_decode(
    inputs: Any,
    sequence_lengths: Any,
    strategy: str = "greedy",
    beam_width: int = 100,
    top_paths: int = 1,
    merge_repeated: bool = True,
    mask_index: int | None = 0,
) -> tuple[Tensor, ...]:
    op = "ctc_decode"
    require_option(op, "strategy", strategy, "greedy", "beam_search")
    scores = _ctc.real_scores(op, "inputs", as_tensor(inputs), 3)
    batch, _, classes = scores.shape
    frames = _ctc.lengths(op, "sequence_lengths", sequence_lengths, batch)
    blank = as_int(classes - 1 if mask_index is None else mask_index)
    # Greedy decoding only compares the blank with each label, so a negative one drops nothing.
    if not (strategy == "greedy" and _prim.proves(blank < 0)):
        _ctc.checked_blank(op, blank, classes)
    if strategy == "greedy":
        paths, totals = _ctc.greedy_decode(op, scores, frames, blank, merge_repeated)
        return paths.unsqueeze(0), -totals.unsqueeze(1)

    width, count = as_int(beam_width), as_int(top_paths)
    require(count >= 1, op + ": top_paths is {}, but must be at least 1", count)
    require(count <= width, op + ": top_paths is {}, but beam_width is only {}", count, width)
    return _ctc.beam_search(op, scores.log_softmax(2), frames, blank, merge_repeated, width, count)
