/* A program: the constant tables that stand behind a descriptor, and the functions that fill it.
 *
 * This is private: each compiled library carries the runtime that it was built with. */
#ifndef RNNC_RUNTIME_PROGRAM_H
#define RNNC_RUNTIME_PROGRAM_H

#include "include/rnnc/runtime.h"
#include "runtime/call.h"
#include "runtime/size.h"

/* A size expression. Its operands come before it, and the tables below refer to it by index. */
typedef struct {
    RtSizeKind kind;
    int left, right;
    int64_t value; /* of a constant */
} RtSize;

/* Where the value of a symbol comes from. */
typedef struct {
    int input;
    int axis; /* -1 for the input's one element */
} RtSymbol;

typedef struct {
    int shape[MAX_RANK]; /* sizes; -1 where one depends on data */
    int heap;            /* the buffer that holds a data-dependent result, or -1 */
} RtPort;

enum { RT_MAX_MESSAGE_VALUES = 2 * MAX_RANK };

typedef struct {
    int condition;
    int site;
    int values[RT_MAX_MESSAGE_VALUES];
} RtRequirement;

/* How large a heap buffer is expected to become, so that it can be reserved. */
typedef struct {
    int heap;
    int bytes;
} RtBound;

/* The private side of an RnncMethod. Its first sizes are the symbols, in order. */
typedef struct {
    RtEntry entry;
    const void *code; /* for the entry, which finds it in its RtCall */
    int symbol_count, size_count, requirement_count, bound_count;
    int call_size_count; /* the sizes after these serve only the bounds */
    const RtSymbol *symbols;
    const RtSize *sizes;
    const RtRequirement *requirements;
    const RtBound *bounds;
    const RtPort *inputs, *outputs;
    int workspace;
    int64_t frame_bytes; /* for the entry's own use: see RtCall */
} RtMethod;

typedef struct {
    const char *path; /* NULL if the position is unknown */
    int line, column;
    const char *message; /* of a check; the op's name for a kernel; else NULL */
} RtSite;

/* The first value of a piece of state. */
typedef struct {
    int64_t offset; /* in the weights */
    int64_t shape[MAX_RANK];
} RtState;

typedef struct {
    RnncDescriptor descriptor;
    RnncInfo info;
    const RtMethod *methods;
    const RtState *states;
    const RtSite *sites;
    int site_count, heap_count;
    const char *weights; /* aligned to RT_ALIGNMENT */
    int cpu_level;       /* the x86-64 psABI level that the code needs; at most 1 elsewhere */
    bool stores_sites;   /* whether the code keeps RtCall.at up to date */
} RtProgram;

/* The descriptor's functions. `context` is the RtProgram. */
RnncStatus rt_create(const void *context, RnncInstance **instance, RnncError *error);
void rt_destroy(RnncInstance *instance);
void rt_reset(RnncInstance *instance);
RnncStatus rt_copy(RnncInstance *to, const RnncInstance *from, RnncError *error);
RnncStatus rt_set_threads(RnncInstance *instance, int threads, RnncError *error);
RnncStatus rt_state(const RnncInstance *instance, int index, RnncTensor *state, RnncError *error);
RnncStatus rt_result_shapes(RnncInstance *instance, int method, const RnncTensor *inputs,
                            RnncTensor *outputs, RnncError *error);
RnncStatus rt_reserve_call(RnncInstance *instance, int method, const RnncTensor *inputs,
                           RnncError *error);
RnncStatus rt_call(RnncInstance *instance, int method, const RnncTensor *inputs,
                   RnncTensor *outputs, RnncError *error);
RnncStatus rt_profile(RnncInstance *instance, int method, const RnncTensor *inputs,
                      RnncTensor *outputs, double seconds, RnncProfileReport *report, void *data,
                      RnncError *error);

/* The initialiser of the descriptor of the RtProgram at `program`. */
#define RT_DESCRIPTOR(program)                                                                     \
    {RNNC_ABI_VERSION, &(program)->info, (program),      rt_create, rt_destroy,                    \
     rt_reset,         rt_copy,          rt_set_threads, rt_state,  rt_result_shapes,              \
     rt_reserve_call,  rt_call,          rt_profile,     {0}}

#endif
