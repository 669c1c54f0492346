/* Electrodes that have failed. */
#ifndef CLI_FAULTS_H
#define CLI_FAULTS_H

#include "shell/report.h"

typedef enum fault {
    SOUND,
    DEAD,  /* it has only a little noise of its own */
    NOISY, /* it has much more than the others */
} fault;

/* Marks the channels in the list of an option such as --dead 3,10-12, which may be NULL. */
outcome read_faults(const char *option, const char *list, fault kind, int64_t channels,
                    fault *faults);

/* Changes the interleaved samples from `first` on. */
void add_faults(const fault *faults, uint64_t seed, float *samples, int64_t channels, int64_t first,
                int64_t count);

#endif
