#include "shell/report.h"

#include "shell/progress.h"
#include "shell/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* Room for two of the longest paths, and words around them. */
enum {
    MESSAGE_SIZE = 9000
};

static _Thread_local char message[MESSAGE_SIZE];

const char *last_report(void)
{
    return message;
}

void report(const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    make_printable(message);
    erase_progress();
    fprintf(stderr, "sigmill: %s%s\n", label, message);
}

outcome check_about(const char *subject, sgm_status status)
{
    if (status == SGM_OK)
        return DONE;
    if (status == SGM_ERROR_CANCELLED)
        return fail("interrupted; nothing was written");
    report("error: ", "%s%s%s", subject ? subject : "", subject ? ": " : "", sgm_last_error());
    return status == SGM_ERROR_SYNTAX ? MISUSED : FAILED;
}

outcome check(sgm_status status)
{
    return check_about(NULL, status);
}

void *allocate(int64_t count, size_t size)
{
    void *memory = calloc(count > 0 ? (size_t)count : 1, size);
    if (!memory)
        report("error: ", "out of memory for %" PRId64 " items of %zu bytes; ask for less at once",
               count, size);
    return memory;
}
