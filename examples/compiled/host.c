/* Streams a signal through a compiled LSTM, a chunk at a time, carrying the state along.
 *
 *     rnnc compile models/layer_norm_lstm.py --model 'lstm(16, 32)' --random-weights 0 \
 *         --inputs 'f32[T, B, 16], (f32[B, 32], f32[B, 32])' -o libnet.so
 *     cc -I. examples/compiled/host.c ./libnet.so -o host
 */
#include "libnet.h"

#include <stdio.h>

enum { FEATURES = 16, WIDTH = 32, STEPS = 10, CHUNKS = 4 };

typedef struct {
    float hidden[WIDTH], memory[WIDTH];
} State;

static int stream(net_instance *net, net_error *error) {
    /* From here on, a call makes no allocation, lock or system call. */
    int status = net_forward_reserve(net, STEPS, 1, error);

    State state = {{0}, {0}};
    for (int chunk = 0; chunk < CHUNKS && status == 0; chunk++) {
        float input[STEPS * FEATURES], output[STEPS * WIDTH];
        for (int i = 0; i < STEPS * FEATURES; i++)
            input[i] = (float)((chunk * STEPS * FEATURES + i) % 7) / 7;

        State next;
        status = net_forward(net, STEPS, 1, input, state.hidden, state.memory, output, next.hidden,
                             next.memory, error);
        if (status == 0) {
            state = next;
            printf("chunk %d: hidden[0] = %.6f\n", chunk, state.hidden[0]);
        }
    }
    return status;
}

int main(void) {
    net_instance *net = NULL;
    net_error error;
    int failed = net_create(&net, &error) != 0 || stream(net, &error) != 0;
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    net_destroy(net);
    return failed;
}
