#include "runtime/error.h"

#include <stdio.h>
#include <string.h>

void rt_error_append_list(RnncError *error, const char *format, va_list arguments) {
    if (!error)
        return;
    size_t length = strlen(error->message);
    vsnprintf(error->message + length, sizeof(error->message) - length, format, arguments);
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
