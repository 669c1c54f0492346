#include "files/statistics.h"

#include "files/values.h"

/* Whatever the chunk: a larger block would only take more memory. */
enum {
    MOST_BLOCK_VALUES = 1 << 23
};

typedef struct summer {
    sgm_plan *plan;
    sgm_moments *rows;
    outcome result;
} summer;

static void add_block(void *user, const sgm_array *block)
{
    summer *own = user;
    if (own->result == DONE)
        own->result = check(sgm_moments_add(own->plan, NULL, block, own->rows));
}

outcome compute_statistics(input *source, sgm_moments **rows)
{
    const sgm_array none = sgm_planar(NULL, SGM_F64, value_rows(source->signal), 0);
    summer own = {.rows = *rows = allocate(none.size[0], sizeof **rows)};
    if (!own.rows)
        return FAILED;
    TRY(check(sgm_moments_plan(source->device, &none, NULL, &own.plan)));
    add_block(&own, &none); /* which gives an empty signal its NaNs */
    sgm_job_options job = source->job;
    if (job.chunk > MOST_BLOCK_VALUES / none.size[0])
        job.chunk = MOST_BLOCK_VALUES / none.size[0];
    const outcome read = visit_values(source->device, source->recording, &job, add_block, &own);
    sgm_plan_free(own.plan);
    erase_progress();
    return read == DONE ? own.result : read;
}
