/* The inside of a pyramid. */
#ifndef SGM_VIEW_PYRAMID_H
#define SGM_VIEW_PYRAMID_H

#include "base/clock.h"
#include "base/fork.h"
#include "base/progress.h"
#include "pipeline/pipeline.h"
#include "sigmill/pyramid.h"
#include "view/store.h"

/* With no stages it keeps the stored values, and otherwise the pipeline's output. */
struct sgm_pyramid {
    const sgm_pipeline *pipeline;
    sgm_source source;      /* which threads may read at once */
    bool reads_in_parallel; /* and they gain by that */
    sgm_source given;       /* a caller's, behind the lock */
    sgm_lock lock;
    sgm_pace pace;
    bool has_chunk; /* one was asked for */
    sgm_store store;
};

/* How long a build or a query may go on, and who is told. */
typedef struct sgm_errand {
    double deadline;
    bool has_gained; /* it has done something that lasts, so that a repeat would get further */
    sgm_progress progress;
    void *user;
    double fraction;
} sgm_errand;

static inline bool sgm_errand_is_over(const sgm_errand *errand)
{
    return errand->has_gained && sgm_now() >= errand->deadline;
}

static inline sgm_status sgm_errand_report(const sgm_errand *errand)
{
    return sgm_report(errand->progress, errand->user, errand->fraction);
}

/* Builds the missing ones among these pages of the finest level, until the errand is over. */
sgm_status sgm_pyramid_fill(sgm_pyramid *pyramid, sgm_range pages, sgm_errand *errand);

#endif
