/* TorchScript archives: the zip, its pickles and its code. */
#include "tests/fuzz/fuzz.h"

#include <string.h>

/* Offsets in a zip's local and central headers. */
enum { LOCAL_CRC = 14, LOCAL_SIZE = 18, LOCAL_NAME = 26, LOCAL_EXTRA = 28, LOCAL_LENGTH = 30 };
enum { CENTRAL_CRC = 16, CENTRAL_OFFSET = 42, CENTRAL_LENGTH = 46 };

static size_t read_number(const unsigned char *bytes, int length) {
    return length ? bytes[0] | read_number(bytes + 1, length - 1) << 8 : 0;
}

static uint32_t checksum(const unsigned char *bytes, size_t length) {
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < length; i++) {
        crc ^= bytes[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0xEDB88320 : 0);
    }
    return ~crc;
}

/* Without this, nearly every change to a stored member would stop at its checksum. */
static void mend_checksums(unsigned char *zip, size_t length) {
    for (size_t central = 0; central + CENTRAL_LENGTH <= length; central++) {
        size_t local = read_number(zip + central + CENTRAL_OFFSET, 4);
        if (memcmp(zip + central, "PK\1\2", 4) != 0 || local + LOCAL_LENGTH > length)
            continue;
        size_t size = read_number(zip + local + LOCAL_SIZE, 4);
        size_t start = local + LOCAL_LENGTH + read_number(zip + local + LOCAL_NAME, 2) +
                       read_number(zip + local + LOCAL_EXTRA, 2);
        if (start + size > length)
            continue;
        uint32_t crc = checksum(zip + start, size);
        memcpy(zip + local + LOCAL_CRC, &crc, sizeof(crc));
        memcpy(zip + central + CENTRAL_CRC, &crc, sizeof(crc));
    }
}

static bool read_archive(Diag *diag, const FormatFile *file) {
    mend_checksums((unsigned char *)file->bytes, file->length);
    return fuzz_compile(diag, file, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    return fuzz_run(read_archive, bytes, length);
}
