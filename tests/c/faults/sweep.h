/* Fails the allocations, thread creations and driver calls of some work, each in turn.
 *
 * A fault either passes, and then the call that failed is made again on the same objects; or it
 * lasts, and the work is given up and done anew afterwards. Either way the error must name its
 * cause, the results must be those of a run without faults, and no more may be live than before.
 * The usual run takes a seeded sample of the faults, and a full run each of them in both ways. */
#ifndef TESTS_FAULTS_SWEEP_H
#define TESTS_FAULTS_SWEEP_H

#include "faults/props.h"
#include "support/harness.h"

/* Makes its calls with STEP() or LAST_CHANCE(), shows its results to witness(), and frees all. */
typedef void (*work)(sgm_device *device, const void *subject);

/* Prints what goes wrong, under the name that the format gives. */
void sweep(sgm_device *device, work run, const void *subject, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* Fails the test if any of its sweeps found something wrong. */
void finish_sweeps(void);

/* Whether to sweep a case that needs kernels of its own. A software driver is slow to compile them,
 * so in the usual run it takes only the cases that are `basic`. */
bool is_affordable(const sgm_device *device, bool basic);

/* A call that may be repeated after it fails, and one that may not. Neither is made once the work
 * has failed for good. */
#define STEP(call)         \
    do {                   \
        LAST_CHANCE(call); \
    } while (repeats_call())
#define LAST_CHANCE(call) (begin_call(#call) ? end_call(call) : (void)0)

bool begin_call(const char *text);
void end_call(sgm_status status);
bool repeats_call(void);

/* Whether no call has failed for good. */
bool is_going(void);

/* These do nothing unless the work is going. */
void witness(const void *bytes, size_t size);
void witness_text(const char *text); /* may be NULL */

void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
