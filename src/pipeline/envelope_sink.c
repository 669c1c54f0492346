#include "base/memory.h"
#include "pipeline/parts.h"
#include "pipeline/sink.h"

#include <math.h>

/* fmin and fmax skip the NaN that marks a column as empty. */
static void merge_row(void *result, const void *partial, int64_t columns, sgm_type type)
{
    for (int64_t i = 0; i < 2 * columns; i += 2) {
        if (type == SGM_F32) {
            float *pair = (float *)result + i;
            pair[0] = fminf(pair[0], ((const float *)partial)[i]);
            pair[1] = fmaxf(pair[1], ((const float *)partial)[i + 1]);
        } else {
            double *pair = (double *)result + i;
            pair[0] = fmin(pair[0], ((const double *)partial)[i]);
            pair[1] = fmax(pair[1], ((const double *)partial)[i + 1]);
        }
    }
}

static sgm_status make_room(sgm_envelope_sink *own, int64_t columns)
{
    if (columns <= own->partial_columns)
        return SGM_OK;
    free(own->partial);
    own->partial = sgm_allocate_samples(own->result.rows * columns,
                                        (size_t)sgm_view_sample_bytes(&own->result));
    own->partial_columns = own->partial ? columns : 0;
    return own->partial ? SGM_OK : SGM_ERROR_MEMORY;
}

static sgm_status fold(sgm_sink *sink, sgm_queue *queue, const sgm_view *chunk, int64_t position)
{
    sgm_envelope_sink *own = (sgm_envelope_sink *)sink;
    const sgm_envelope_options *options = &own->options;
    const sgm_array input = sgm_view_parts(chunk);
    if (!own->plan)
        SGM_TRY(sgm_envelope_plan(queue->device, &input, options, &own->plan));
    const sgm_range touched =
        sgm_columns_touching(sgm_even_columns(options->start, options->length, options->columns),
                             options->columns, (sgm_range){position, position + chunk->samples});
    const int64_t columns = sgm_range_size(touched);
    SGM_TRY(make_room(own, columns));

    const int64_t parts = sgm_part_count(chunk->type);
    const int64_t size[] = {parts, chunk->rows, columns, 2};
    const sgm_array output = sgm_dense(own->partial, input.type, 4, size);
    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = &input;
    call.outputs = &output;
    call.input_position = position;
    call.output_position = touched.begin;
    call.queue = queue;
    SGM_TRY(sgm_submit(own->plan, &call));

    const int64_t row_bytes = columns * sgm_view_sample_bytes(&own->result);
    for (int64_t row = 0; row < own->result.rows; row++)
        merge_row(
            sgm_view_at(&own->result, row % chunk->rows * parts + row / chunk->rows, touched.begin),
            (const char *)own->partial + row * row_bytes, columns, input.type);
    return SGM_OK;
}

void sgm_envelope_sink_init(sgm_envelope_sink *sink, sgm_range range, const sgm_view *result)
{
    *sink =
        (sgm_envelope_sink){.sink = {fold}, .options = SGM_ENVELOPE_DEFAULTS, .result = *result};
    sink->options.start = range.begin;
    sink->options.length = sgm_range_size(range);
    sink->options.columns = result->samples;

    float narrow[2] = {NAN, NAN};
    double wide[2] = {NAN, NAN};
    const sgm_view empty = {
        .type = result->type,
        .width = 2,
        .rows = result->rows,
        .samples = result->samples,
        .data = result->type == SGM_F32 ? (void *)narrow : (void *)wide,
    };
    sgm_view_copy(&empty, result);
}

void sgm_envelope_sink_release(sgm_envelope_sink *sink)
{
    sgm_plan_free(sink->plan);
    free(sink->partial);
}
