/* Finding the steps in which a loop takes a gradient, as truncated backpropagation does in every
 * k-th. The answer is only a guess, which decides how the loop is nested and never what it does. */
#include "frontend/flow/loop.h"

enum { LONGEST_SEARCH = 4096 };

/* Whether the block takes a gradient in that step, as far as the index alone has a say. */
static bool takes_gradient(Eval *eval, const IrBlock *block, Size index, Size step) {
    for (const IrNode *node = block ? block->first : NULL; node; node = node->next) {
        if (node->op == OP_GRAD)
            return true;
        if (!node->blocks[0])
            continue;
        eval_spend(eval, 1);
        bool first = takes_gradient(eval, node->blocks[0], index, step);
        bool second = takes_gradient(eval, node->blocks[1], index, step);
        bool takes = first || second;
        if (first != second && node->op == OP_IF && size_uses(node->sizes.items[0], index))
            takes = size_is(size_substitute(node->sizes.items[0], index, step), first);
        if (takes)
            return true;
    }
    return false;
}

/* How many steps there are from `start` to one that takes a gradient, with both; or 0. */
static int stretch_from(Eval *eval, const IrNode *loop, int start) {
    for (int length = 1; length <= LONGEST_SEARCH; length++) {
        Size step = eval_size(eval, start + length - 1);
        if (takes_gradient(eval, loop->blocks[0], ir_loop_index(loop), step))
            return length;
    }
    return 0;
}

Period loop_find_period(Eval *eval, const IrNode *loop) {
    int first = stretch_from(eval, loop, 0);
    return (Period){first, first ? stretch_from(eval, loop, first) : 0};
}
