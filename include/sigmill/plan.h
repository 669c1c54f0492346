/* Plans: an operation made ready for one device, and how to run it. */
#ifndef SIGMILL_PLAN_H
#define SIGMILL_PLAN_H

#include "sigmill/device.h"

SGM_BEGIN_DECLS

/* A plan fixes the element types, the number of channels and the layout; the length that it was
 * made for is only a hint to the tuner. It never changes, so threads may share it. */
typedef struct sgm_plan sgm_plan;

/* How a plan picks among the operation's candidates, when none is named. */
typedef enum sgm_tune {
    SGM_TUNE_AUTO, /* a stored choice; else measure if the job repays it; else the rule of thumb */
    SGM_TUNE_OFF,  /* the rule of thumb. SIGMILL_TUNE=off turns SGM_TUNE_AUTO into this */
    SGM_TUNE_NOW,  /* measure, and store the choice */
} sgm_tune;

typedef struct sgm_call {
    size_t size;
    const sgm_array *inputs;
    const sgm_array *outputs;
    int input_count;
    int output_count;
    /* Where the first input sample and the first output lie in a longer recording. Each operation
     * says what it makes of them. */
    int64_t input_position;
    int64_t output_position;
    /* Receives what the operation counts; NULL if that is not wanted. Its header says how many
     * values that is, and no later version writes more. */
    int64_t *counts;
    sgm_queue *queue;      /* on the plan's device; NULL for one of the device's own */
    sgm_progress progress; /* may be NULL */
    void *user;
} sgm_call;

/* clang-format off */
#define SGM_CALL_DEFAULTS {sizeof(sgm_call), NULL, NULL, 1, 1, 0, 0, NULL, NULL, NULL, NULL}
/* clang-format on */

/* Runs a plan with one input and one output, and waits for the result. Each array may be on the
 * host or on the plan's device. */
SGM_API sgm_status sgm_run(const sgm_plan *plan, const sgm_array *input, const sgm_array *output);

/* The same, with the call's `counts`. */
SGM_API sgm_status sgm_run_counting(const sgm_plan *plan, const sgm_array *input,
                                    const sgm_array *output, int64_t *counts);

/* The general form. It returns before the work is done if the call names a queue, has all its
 * arrays on the device, and asks for neither counts nor progress; the plan and the buffers must
 * then live until the queue has been waited for. */
SGM_API sgm_status sgm_submit(const sgm_plan *plan, const sgm_call *call);

SGM_API void sgm_plan_free(sgm_plan *plan);

/* The device that the plan runs on, never "auto". It lives as long as the plan. */
SGM_API sgm_device *sgm_plan_device(const sgm_plan *plan);

typedef struct sgm_candidate_info {
    const char *name;
    const char *declined; /* why it cannot serve this plan, or NULL if it can */
    double seconds;       /* its time in the tuner's trial; 0 if it was not measured */
} sgm_candidate_info;

/* The name of the candidate that runs. */
SGM_API const char *sgm_plan_choice(const sgm_plan *plan);

/* The operation's candidates on this device, the simplest first; NULL past the last. */
SGM_API const sgm_candidate_info *sgm_plan_candidate(const sgm_plan *plan, int index);

/* Copies between arrays of one type and shape, whatever their strides: to, from or within a
 * device, or within the host. It returns early only with a queue and two device arrays. */
SGM_API sgm_status sgm_copy(sgm_device *device, sgm_queue *queue, const sgm_array *from,
                            const sgm_array *to);

SGM_END_DECLS

#endif
