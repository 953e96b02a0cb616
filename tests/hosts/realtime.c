/* Calls a compiled model where any system call kills the process, and counts allocations and locks.
 * With an argument it skips reserving, to show that this is noticed. */
#include "libnet.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { FEATURES = 16, WIDTH = 32, LONGEST = 200, WIDEST = 3 };
enum { CLEAN, SETUP_FAILED, CALL_FAILED, ALLOCATED_OR_LOCKED };

static volatile int forbidden_calls;

void *__libc_malloc(size_t bytes);
void *__libc_calloc(size_t count, size_t bytes);
void *__libc_realloc(void *memory, size_t bytes);
void *__libc_memalign(size_t alignment, size_t bytes);

void *malloc(size_t bytes) {
    forbidden_calls++;
    return __libc_malloc(bytes);
}

void *calloc(size_t count, size_t bytes) {
    forbidden_calls++;
    return __libc_calloc(count, bytes);
}

void *realloc(void *memory, size_t bytes) {
    forbidden_calls++;
    return __libc_realloc(memory, bytes);
}

void *aligned_alloc(size_t alignment, size_t bytes) {
    forbidden_calls++;
    return __libc_memalign(alignment, bytes);
}

int posix_memalign(void **memory, size_t alignment, size_t bytes) {
    return (*memory = aligned_alloc(alignment, bytes)) == NULL;
}

int pthread_mutex_lock(pthread_mutex_t *mutex) {
    forbidden_calls++;
    return pthread_mutex_trylock(mutex);
}

static int allow_only_exit(void) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
    };
    struct sock_fprog filter = {sizeof(steps) / sizeof(steps[0]), steps};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

int main(int count, char **arguments) {
    static float input[LONGEST * WIDEST * FEATURES], output[LONGEST * WIDEST * WIDTH];
    static float state[4][WIDEST * WIDTH];
    (void)arguments;
    net_instance *net;
    if (net_create(&net, NULL) || (count == 1 && net_forward_reserve(net, LONGEST, WIDEST, NULL)) ||
        allow_only_exit())
        return SETUP_FAILED;

    forbidden_calls = 0;
    for (int steps = 1; steps <= LONGEST; steps++) {
        net_reset(net);
        if (net_forward(net, steps, 1 + steps % WIDEST, input, state[0], state[1], output, state[2],
                        state[3], NULL))
            _exit(CALL_FAILED);
    }
    _exit(forbidden_calls ? ALLOCATED_OR_LOCKED : CLEAN);
}
