/* One row with its data in place: checking its result, and timing it. */
#ifndef CLI_TRIAL_H
#define CLI_TRIAL_H

#include "bench/streaming.h"

/* The places at which an output is checked. */
#define SPOTS 128

typedef struct trial {
    const row *entry;
    sgm_device *device;
    sgm_queue *queue;
    problem task;
    /* What the timed calls read and write, in ordinary host memory or in buffers of the device. */
    sgm_array inputs[2];
    sgm_array output;
    streaming stages;
    double plan_seconds; /* of the latest plan */
    /* What plain loops give at the first places, kept for the other candidates. */
    double wanted[SPOTS];
    int wanted_count;
} trial;

/* False for the CPU, whose memory is the host's. */
bool has_own_memory(const sgm_device *device);

int64_t array_bytes(const sgm_array *array);

/* Close the trial also after a failure. */
outcome open_trial(sgm_device *device, const row *entry, const workload *load, trial *test);
void close_trial(trial *test);

/* Plans the row with that candidate, or the usual one for NULL. A copy gets no plan. */
outcome plan_trial(trial *test, const char *candidate, sgm_plan **plan);

/* In these, a NULL plan means a copy. */

/* Makes `calls` calls one after the other, waits for them, and gives the time of one. */
outcome time_calls(const trial *test, const sgm_plan *plan, int calls, double *seconds);

/* Fails unless the output agrees with the row's plain loops, at places all over it. `budget` is
 * the seconds after which a few places are enough. */
outcome check_result(trial *test, const sgm_plan *plan, double budget);

/* The median time of a call, once warm, found in about `budget` seconds or less. */
outcome median_time(const trial *test, const sgm_plan *plan, double budget, double *seconds);

#endif
