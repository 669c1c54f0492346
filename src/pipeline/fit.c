/* Fitting stages: on a sample of the signal, or by what others have learnt. */
#include "base/memory.h"
#include "pipeline/flow.h"

#include <math.h>
#include <string.h>

typedef struct lesson {
    sgm_sink sink;
    sgm_stage *stage;
} lesson;

static sgm_status teach(sgm_sink *sink, sgm_queue *queue, const sgm_view *chunk, int64_t position)
{
    (void)position;
    sgm_stage *stage = ((lesson *)sink)->stage;
    return stage->methods->learn(stage, queue, chunk);
}

static sgm_status show_sample(sgm_flow *flow, const sgm_source *source, sgm_stage *stage)
{
    lesson own = {{teach}, stage};
    const int64_t length = sgm_pipeline_signal(flow->pipeline, flow->stage_count)->length;
    return sgm_flow_read_sample(flow, source, (sgm_range){0, length}, &own.sink);
}

static sgm_status check_sound(const sgm_pipeline *pipeline)
{
    SGM_REQUIRE(pipeline);
    if (pipeline->half_fitted)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "an earlier fit failed halfway; create the pipeline again");
    return SGM_OK;
}

static sgm_status begin_fit(sgm_pipeline *pipeline, sgm_stage *stage)
{
    stage->fit = sgm_allocate(stage->fit_rows * stage->fit_columns, sizeof *stage->fit);
    if (!stage->fit)
        return SGM_ERROR_MEMORY;
    pipeline->half_fitted = true;
    return SGM_OK;
}

static sgm_status end_fit(sgm_pipeline *pipeline)
{
    SGM_TRY(sgm_pipeline_prepare_fitted(pipeline));
    pipeline->half_fitted = false;
    return SGM_OK;
}

static sgm_status fit_all(sgm_pipeline *pipeline, const sgm_source *source)
{
    while (pipeline->prepared < pipeline->stage_count) {
        sgm_stage *stage = &pipeline->stages[pipeline->prepared];
        SGM_TRY(begin_fit(pipeline, stage));
        sgm_flow flow;
        sgm_status status = sgm_flow_init(&flow, pipeline, pipeline->prepared, &pipeline->read);
        if (status == SGM_OK)
            status = show_sample(&flow, source, stage);
        sgm_flow_release(&flow);
        SGM_TRY(status);
        SGM_TRY(stage->methods->conclude(stage));
        SGM_TRY(end_fit(pipeline));
    }
    return SGM_OK;
}

sgm_status sgm_pipeline_fit(sgm_pipeline *pipeline, const sgm_source *source)
{
    SGM_TRY(check_sound(pipeline));
    if (pipeline->prepared == pipeline->stage_count)
        return SGM_OK;
    sgm_source whole;
    SGM_TRY(sgm_flow_check_source(pipeline, source, &whole));
    return fit_all(pipeline, &whole);
}

sgm_status sgm_pipeline_fit_array(sgm_pipeline *pipeline, const sgm_array *input)
{
    SGM_TRY(check_sound(pipeline));
    sgm_excerpt excerpt = {0};
    sgm_source source;
    SGM_TRY(sgm_excerpt_source(pipeline, input, (sgm_range){0, pipeline->input->length}, &excerpt,
                               &source));
    pipeline->has_given_fit = true;
    return fit_all(pipeline, &source);
}

int sgm_pipeline_next_to_fit(const sgm_pipeline *pipeline)
{
    return pipeline->prepared < pipeline->stage_count ? pipeline->prepared : -1;
}

const double *sgm_pipeline_get_fit(const sgm_pipeline *pipeline, int stage, int64_t *rows,
                                   int64_t *columns)
{
    const sgm_stage *own = stage >= 0 && stage < pipeline->prepared && pipeline->stages[stage].fit
                               ? &pipeline->stages[stage]
                               : NULL;
    if (rows)
        *rows = own ? own->fit_rows : 0;
    if (columns)
        *columns = own ? own->fit_columns : 0;
    return own ? own->fit : NULL;
}

static sgm_status check_fit(const sgm_stage *stage, int place, const double *values, int64_t rows,
                            int64_t columns)
{
    if (rows != stage->fit_rows || columns != stage->fit_columns)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the fit of stage %d is [%" PRId64 ", %" PRId64
                        "], and this signal needs [%" PRId64 ", %" PRId64
                        "]; fit the pipeline on a signal with the same channels",
                        place, rows, columns, stage->fit_rows, stage->fit_columns);
    for (int64_t i = 0; i < rows * columns; i++)
        if (!isfinite(values[i]))
            return sgm_fail(SGM_ERROR_ARGUMENT,
                            "value %" PRId64 " of the fit of stage %d is %g; it must be finite", i,
                            place, values[i]);
    return SGM_OK;
}

sgm_status sgm_pipeline_set_fit(sgm_pipeline *pipeline, int stage, const double *values,
                                int64_t rows, int64_t columns)
{
    SGM_TRY(check_sound(pipeline));
    SGM_REQUIRE(values);
    if (stage < 0 || stage != sgm_pipeline_next_to_fit(pipeline))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "stage %d is not the next to be fitted; give each stage that learns its "
                        "fit once, in order",
                        stage);
    sgm_stage *own = &pipeline->stages[stage];
    SGM_TRY(check_fit(own, stage, values, rows, columns));
    SGM_TRY(begin_fit(pipeline, own));
    pipeline->has_given_fit = true;
    memcpy(own->fit, values, (size_t)(rows * columns) * sizeof *values);
    return end_fit(pipeline);
}
