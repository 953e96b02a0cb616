/* Prints where there is speech in a WAV file, with Silero VAD. docs/silero-vad.md walks through it.
 *
 *     rnnc compile silero_vad.jit --inputs 'x=f32[1, N], sr=int' -o libvad.so
 *     cc -I. examples/vad/host.c ./libvad.so -o vad
 *     ./vad recording.wav
 */
#include "libvad.h"

#include <stdio.h>
#include <string.h>

enum { CHUNK_MILLISECONDS = 32, LONGEST_CHUNK = 512 };

/* Speech starts above one probability and ends after a pause below a lower one. */
#define STARTS_ABOVE 0.5F
#define ENDS_BELOW 0.35F
enum { SHORTEST_PAUSE = 4, SHORTEST_SPEECH = 8 }; /* in chunks */

typedef struct {
    FILE *file;
    long rate;
    unsigned long bytes_left;
} Recording;

typedef struct {
    long start, pause; /* the chunks at which each began, or -1 */
} Segment;

static unsigned long little_endian(const unsigned char *bytes, int count) {
    return count ? bytes[0] | little_endian(bytes + 1, count - 1) << 8 : 0;
}

/* Reads up to the samples, which must be 16-bit mono at one of the model's two rates. */
static bool read_header(Recording *recording) {
    unsigned char header[16];
    if (fread(header, 12, 1, recording->file) != 1 || memcmp(header, "RIFF", 4) != 0 ||
        memcmp(header + 8, "WAVE", 4) != 0)
        return false;
    while (fread(header, 8, 1, recording->file) == 1) {
        unsigned long length = little_endian(header + 4, 4);
        if (memcmp(header, "data", 4) == 0) {
            recording->bytes_left = length;
            return recording->rate == 8000 || recording->rate == 16000;
        }
        if (memcmp(header, "fmt ", 4) == 0) {
            if (length < 16 || fread(header, 16, 1, recording->file) != 1 ||
                little_endian(header + 2, 2) != 1 || little_endian(header + 14, 2) != 16)
                return false;
            recording->rate = (long)little_endian(header + 4, 4);
            length -= 16;
        }
        if (fseek(recording->file, (long)(length + length % 2), SEEK_CUR) != 0)
            return false;
    }
    return false;
}

/* False at the end of the recording. The last chunk is filled up with silence. */
static bool read_chunk(Recording *recording, float *samples, size_t count) {
    unsigned char bytes[2 * LONGEST_CHUNK] = {0};
    size_t wanted = recording->bytes_left < 2 * count ? recording->bytes_left : 2 * count;
    size_t got = fread(bytes, 1, wanted, recording->file);
    recording->bytes_left -= got;
    for (size_t i = 0; i < count; i++)
        samples[i] = (float)(int16_t)little_endian(bytes + 2 * i, 2) / 32768;
    return got > 0;
}

static void end_segment(Segment *segment, long end) {
    if (segment->start >= 0 && end - segment->start >= SHORTEST_SPEECH)
        printf("speech from %.3f s to %.3f s\n", (double)segment->start * CHUNK_MILLISECONDS / 1000,
               (double)end * CHUNK_MILLISECONDS / 1000);
    *segment = (Segment){-1, -1};
}

static void follow(Segment *segment, long chunk, float probability) {
    if (probability > STARTS_ABOVE) {
        segment->start = segment->start < 0 ? chunk : segment->start;
        segment->pause = -1;
    } else if (probability < ENDS_BELOW && segment->start >= 0) {
        segment->pause = segment->pause < 0 ? chunk : segment->pause;
        if (chunk - segment->pause >= SHORTEST_PAUSE)
            end_segment(segment, segment->pause);
    }
}

/* The instance remembers the end of the last chunk, and the LSTM's state. */
static int listen(vad_instance *vad, Recording *recording, vad_error *error) {
    long count = recording->rate * CHUNK_MILLISECONDS / 1000;
    float samples[LONGEST_CHUNK];
    Segment segment = {-1, -1};
    long chunk = 0;
    for (; read_chunk(recording, samples, (size_t)count); chunk++) {
        float probability = 0;
        if (vad_forward(vad, count, samples, recording->rate, &probability, error) != 0)
            return 1;
        follow(&segment, chunk, probability);
    }
    end_segment(&segment, chunk);
    return 0;
}

int main(int count, char **arguments) {
    if (count != 2) {
        fprintf(stderr, "usage: %s RECORDING.wav\n", arguments[0]);
        return 2;
    }
    Recording recording = {.file = fopen(arguments[1], "rb")};
    if (!recording.file) {
        perror(arguments[1]);
        return 1;
    }
    vad_instance *vad = NULL;
    vad_error error = {"the recording must be a WAV file of 16-bit mono at 8 or 16 kHz"};
    int failed = !read_header(&recording) || vad_create(&vad, &error) != 0 ||
                 listen(vad, &recording, &error) != 0;
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    vad_destroy(vad);
    fclose(recording.file);
    return failed;
}
