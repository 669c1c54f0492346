/* Random access: feeding a flow from a source, and fitting stages on a sample of one. */
#include "base/memory.h"
#include "pipeline/flow.h"

/* The sample that stages are fitted on, as sigmill/pipeline.h states it. */
#define FIT_STRETCHES 20
#define FIT_SAMPLES 10000

sgm_status sgm_flow_check_source(const sgm_pipeline *pipeline, const sgm_source *given,
                                 sgm_source *source)
{
    *source = (sgm_source)SGM_SOURCE_DEFAULTS;
    SGM_TRY(sgm_read_options(source, sizeof *source, given));
    SGM_REQUIRE(source->read);
    if ((unsigned)source->layout > SGM_INTERLEAVED)
        return sgm_fail(SGM_ERROR_ARGUMENT, "the source's layout is %d, which is not an sgm_layout",
                        (int)source->layout);
    if (pipeline->input->length == SGM_UNKNOWN_LENGTH)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "reading a source needs the signal's length, which is unknown; describe "
                        "it, or push blocks instead");
    return SGM_OK;
}

static sgm_status read_block(sgm_flow *flow, const sgm_source *source, sgm_range inputs,
                             sgm_view *block)
{
    const sgm_signal *signal = flow->pipeline->input;
    const sgm_view shape = {
        .type = signal->type,
        .width = 1,
        .rows = signal->channel_count,
        .samples = sgm_range_size(inputs),
    };
    if (!flow->block)
        flow->block = sgm_allocate_samples(shape.rows * flow->chunk, sgm_type_size(shape.type));
    if (!flow->block)
        return SGM_ERROR_MEMORY;
    *block = sgm_view_packed(&shape, source->layout, flow->block);
    const sgm_array array = sgm_view_array(block);
    const sgm_status status = source->read(source->user, inputs.begin, &array);
    if (status != SGM_OK && !sgm_last_error()[0])
        sgm_set_error("the source failed to read from sample %" PRId64, inputs.begin);
    return status;
}

sgm_status sgm_flow_read(sgm_flow *flow, const sgm_source *source, sgm_range outputs,
                         sgm_sink *sink)
{
    const sgm_range inputs = sgm_flow_aim(flow, outputs);
    SGM_TRY(sgm_flow_feed(flow, NULL, sink));
    /* A source may leave a message through the library's functions, or none at all. */
    sgm_set_error("%s", "");
    for (int64_t first = inputs.begin; first < inputs.end; first += flow->chunk) {
        sgm_view block;
        SGM_TRY(read_block(flow, source,
                           (sgm_range){first, sgm_min(first + flow->chunk, inputs.end)}, &block));
        SGM_TRY(sgm_flow_feed(flow, &block, sink));
    }
    return SGM_OK;
}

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
    if (length <= (int64_t)FIT_STRETCHES * FIT_SAMPLES)
        return sgm_flow_read(flow, source, (sgm_range){0, length}, &own.sink);
    for (int i = 0; i < FIT_STRETCHES; i++) {
        const int64_t first = sgm_scale_down(length - FIT_SAMPLES, i, FIT_STRETCHES - 1);
        SGM_TRY(sgm_flow_read(flow, source, (sgm_range){first, first + FIT_SAMPLES}, &own.sink));
    }
    return SGM_OK;
}

sgm_status sgm_pipeline_fit(sgm_pipeline *pipeline, const sgm_source *source)
{
    SGM_REQUIRE(pipeline);
    if (pipeline->half_fitted)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "an earlier fit failed halfway; create the pipeline again");
    while (pipeline->prepared < pipeline->stage_count) {
        sgm_source whole;
        SGM_TRY(sgm_flow_check_source(pipeline, source, &whole));
        pipeline->half_fitted = true;
        sgm_flow flow;
        sgm_status status = sgm_flow_init(&flow, pipeline, pipeline->prepared, 0);
        if (status == SGM_OK)
            status = show_sample(&flow, &whole, &pipeline->stages[pipeline->prepared]);
        sgm_flow_release(&flow);
        SGM_TRY(status);
        SGM_TRY(sgm_pipeline_prepare_fitted(pipeline));
        pipeline->half_fitted = false;
    }
    return SGM_OK;
}
