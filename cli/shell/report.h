/* How the program says what happened: its exit status, and lines on the standard error. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include "sigmill/status.h"

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define FORMATS(text, first) __attribute__((format(printf, text, first)))

/* The exit status. Whoever returns one other than DONE has printed the reason. */
typedef enum outcome {
    DONE = 0,
    FAILED = 1,
    MISUSED = 2,
} outcome;

#define TRY(call)                     \
    do {                              \
        const outcome tried = (call); \
        if (tried != DONE)            \
            return tried;             \
    } while (0)

/* Prints the program's name, the label and the message as one line that is safe for a terminal. */
void report(const char *label, const char *format, ...) FORMATS(2, 3);

/* The message of this thread's last report. */
const char *last_report(void);

/* Macros, so that the compiler and the analyser see what they return. */
#define fail(...) (report("error: ", __VA_ARGS__), FAILED)
#define misuse(...) (report("error: ", __VA_ARGS__), MISUSED)
#define warning(...) report("warning: ", __VA_ARGS__)

/* The outcome of a library call. `subject`, unless NULL, names the file or option concerned. */
outcome check_about(const char *subject, sgm_status status);
outcome check(sgm_status status);

/* Zeroed memory; NULL, with the error printed, if there is none. */
void *allocate(int64_t count, size_t size);

#endif
