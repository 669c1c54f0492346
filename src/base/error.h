/* Reporting failures, and reading the options structs that callers pass. */
#ifndef SGM_BASE_ERROR_H
#define SGM_BASE_ERROR_H

#include "sigmill/status.h"

#include <inttypes.h>

#define SGM_PRINTF(format_index) __attribute__((format(printf, format_index, format_index + 1)))

/* Room for a message, which is cut beyond it. */
#define SGM_MESSAGE_SIZE 1024

/* Sets this thread's message. The arguments may include sgm_last_error(), to add context to it. */
void sgm_set_error(const char *format, ...) SGM_PRINTF(1);

/* The same, followed by ": " and the system's words for errno. */
void sgm_set_system_error(const char *format, ...) SGM_PRINTF(1);

/* `return sgm_fail(status, format, ...)`. Macros, so that analysers see what comes back. */
#define sgm_fail(status, ...) (sgm_set_error(__VA_ARGS__), (status))
#define sgm_fail_system(...) (sgm_set_system_error(__VA_ARGS__), SGM_ERROR_FILE)

/* Returns from the calling function if `call` fails. */
#define SGM_TRY(call)                    \
    do {                                 \
        const sgm_status tried = (call); \
        if (tried != SGM_OK)             \
            return tried;                \
    } while (0)

/* Returns an error from the calling function if a pointer argument is NULL. */
#define SGM_REQUIRE(pointer)                                                               \
    do {                                                                                   \
        if (!(pointer))                                                                    \
            return sgm_fail(SGM_ERROR_ARGUMENT, "`%s` is NULL; it is required", #pointer); \
    } while (0)

/* Copies a caller's options over `defaults`, a struct of `size` bytes. The caller's may be NULL, or
 * the shorter struct of an older header. A released struct's size includes its last padding, so the
 * first field that is added to it must be aligned to 8 bytes. */
sgm_status sgm_read_options(void *defaults, size_t size, const void *given);

#endif
