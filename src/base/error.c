#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char message[SGM_MESSAGE_SIZE];

const char *sgm_version(void)
{
    return SGM_VERSION;
}

const char *sgm_last_error(void)
{
    return message;
}

static void set_message(const char *format, va_list arguments)
{
    char text[SGM_MESSAGE_SIZE];
    vsnprintf(text, sizeof text, format, arguments);
    /* File names and compiler logs may hold line breaks and escapes; a message is one line. */
    for (char *c = text; *c; c++)
        if ((unsigned char)*c < ' ' || *c == '\x7f')
            *c = ' ';
    memcpy(message, text, strlen(text) + 1);
}

void sgm_set_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_message(format, arguments);
    va_end(arguments);
}

void sgm_set_system_error(const char *format, ...)
{
    const int code = errno;
    va_list arguments;
    va_start(arguments, format);
    set_message(format, arguments);
    va_end(arguments);
    sgm_set_error("%s: %s", message, strerror(code));
}

sgm_status sgm_read_options(void *defaults, size_t size, const void *given)
{
    if (!given)
        return SGM_OK;
    const size_t given_size = *(const size_t *)given;
    if (given_size <= sizeof(size_t) || given_size > size)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "an options struct gives its size as %zu, and this library's has %zu "
                        "bytes; start from its SGM_..._DEFAULTS, and use a library as new as the "
                        "headers",
                        given_size, size);
    memcpy((char *)defaults + sizeof(size_t), (const char *)given + sizeof(size_t),
           given_size - sizeof(size_t));
    return SGM_OK;
}
