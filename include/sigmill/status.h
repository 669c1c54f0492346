/* What every other header builds on: the version, errors and progress reports.
 *
 * Rules that hold for the whole interface:
 * - A function that can fail returns a status and leaves a message for sgm_last_error().
 * - An options struct begins with its size and grows only at its end. Start from its
 *   SGM_..._DEFAULTS initialiser; NULL in place of the struct means the defaults.
 * - In a copy of such a struct that the library gave, set `size` to its sizeof.
 * - Pointers that are passed in are borrowed for the length of the call, unless stated.
 * - Functions that free or close something accept NULL. */
#ifndef SIGMILL_STATUS_H
#define SIGMILL_STATUS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SGM_VERSION "0.1.0"

#define SGM_API __attribute__((visibility("default")))

#ifdef __cplusplus
#define SGM_BEGIN_DECLS extern "C" {
#define SGM_END_DECLS }
#else
#define SGM_BEGIN_DECLS
#define SGM_END_DECLS
#endif

SGM_BEGIN_DECLS

typedef enum sgm_status {
    SGM_OK = 0,
    SGM_ERROR_ARGUMENT,    /* a value that is not allowed */
    SGM_ERROR_SYNTAX,      /* text that names no stage, option, type or device */
    SGM_ERROR_LIMIT,       /* past one of the stated limits */
    SGM_ERROR_UNSUPPORTED, /* valid, but not on this device, or not in this format */
    SGM_ERROR_MEMORY,      /* host or device memory ran out */
    SGM_ERROR_DEVICE,      /* a driver is missing or failed */
    SGM_ERROR_FILE,        /* the system could not open, read or write a file */
    SGM_ERROR_FORMAT,      /* a file is not what it should be */
    SGM_ERROR_EXISTS,      /* the output is there already */
    SGM_ERROR_TOO_SMALL,   /* the output has too little room; the count needed is returned */
    SGM_ERROR_CANCELLED,   /* a progress callback asked to stop */
} sgm_status;

/* The version of the library that is running, which may be newer than SGM_VERSION. */
SGM_API const char *sgm_version(void);

/* One line on the last call that failed in this thread. Valid until the thread's next call. */
SGM_API const char *sgm_last_error(void);

/* Told how much of a call is done, from 0 to 1, on the calling thread. False cancels the call. */
typedef bool (*sgm_progress)(void *user, double fraction);

/* Reads a finite number as stages write it ("0.5", "1e-3", "48k", "2.4M"), in any locale. */
SGM_API sgm_status sgm_parse_number(const char *text, double *value);

SGM_END_DECLS

#endif
