/* How the loader, the JIT and the VM each make a model. */
#ifndef RNNC_RUNTIME_MODEL_H
#define RNNC_RUNTIME_MODEL_H

#include "include/rnnc/runtime.h"

/* The model takes over `owner`, which keeps the descriptor alive: release(owner) is called when
 * the model is destroyed, or at once if this fails. `release` may be NULL. */
RnncStatus rt_model_create(const RnncDescriptor *descriptor, void (*release)(void *owner),
                           void *owner, RnncModel **model, RnncError *error);

#endif
