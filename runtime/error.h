/* Reporting a failure through the public API. */
#ifndef RNNC_RUNTIME_ERROR_H
#define RNNC_RUNTIME_ERROR_H

#include "include/rnnc/runtime.h"

#include <stdarg.h>

/* Writes the message unless `error` is NULL, and returns `status`. */
RnncStatus rt_error(RnncError *error, RnncStatus status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Adds to the message, as far as it has room. */
void rt_error_append(RnncError *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void rt_error_append_list(RnncError *error, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

RnncStatus rt_out_of_memory(RnncError *error);
RnncStatus rt_null_argument(RnncError *error, const char *what);

#endif
