/* Judging channels by their levels in the sample that stages are fitted on. */
#ifndef SGM_PIPELINE_HEALTH_H
#define SGM_PIPELINE_HEALTH_H

#include "pipeline/signal.h"
#include "plan/operation.h"
#include "sigmill/spatial.h"

/* Gathers each stretch on the device, so that the levels do not depend on the chunks. It starts
 * zeroed. */
typedef struct sgm_inspector {
    sgm_buffer *buffer;
    sgm_view stretch; /* with very many channels it has room for only the start of one */
    int64_t filled, seen;
    sgm_plan *deviations, *moments;
    void *results;
    double *levels; /* [channels, stretches] */
    int stretches;
    bool *has_gaps;
} sgm_inspector;

/* Takes the next chunk of the sample, which is real. */
sgm_status sgm_inspector_add(sgm_inspector *inspector, sgm_queue *queue, const sgm_view *chunk);

/* Completes and checks a caller's options, which may be NULL. */
sgm_status sgm_read_health_options(const sgm_health_options *given, sgm_health_options *options);

/* Comes once, after all of the sample. */
sgm_status sgm_inspector_judge(sgm_inspector *inspector, const sgm_signal *signal,
                               const sgm_health_options *options, const sgm_channel_health *health);

/* Leaves it zeroed. */
void sgm_inspector_release(sgm_inspector *inspector);

#endif
