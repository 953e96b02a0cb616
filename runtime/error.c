#include "runtime/error.h"

#include <stdio.h>
#include <string.h>

/* Fills the end of a full message with dots, from the start of a character on. */
static void mark_cut(RnncError *error) {
    char *end = error->message + sizeof(error->message) - 1, *cut = end - strlen("...");
    while (cut > error->message && (*cut & 0xC0) == 0x80)
        cut--;
    memset(cut, '.', (size_t)(end - cut));
    *end = '\0';
}

void rt_error_append_list(RnncError *error, const char *format, va_list arguments) {
    if (!error)
        return;
    size_t length = strlen(error->message);
    size_t room = sizeof(error->message) - length;
    if ((size_t)vsnprintf(error->message + length, room, format, arguments) >= room)
        mark_cut(error);
}

void rt_error_append(RnncError *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    rt_error_append_list(error, format, arguments);
    va_end(arguments);
}

RnncStatus rt_error(RnncError *error, RnncStatus status, const char *format, ...) {
    if (error)
        error->message[0] = '\0';
    va_list arguments;
    va_start(arguments, format);
    rt_error_append_list(error, format, arguments);
    va_end(arguments);
    return status;
}

RnncStatus rt_out_of_memory(RnncError *error) {
    return rt_error(error, RNNC_ERROR_MEMORY, "out of memory");
}

RnncStatus rt_null_argument(RnncError *error, const char *what) {
    return rt_error(error, RNNC_ERROR_ARGUMENT, "the %s is NULL", what);
}
