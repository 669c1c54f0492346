#include "base/memory.h"
#include "pipeline/parts.h"
#include "pipeline/sink.h"

#include <math.h>

static sgm_range touched_columns(const sgm_envelope_options *options, sgm_range samples)
{
    if (options->bucket > 0)
        return (sgm_range){samples.begin / options->bucket,
                           sgm_divide_up(samples.end, options->bucket)};
    return sgm_columns_touching(sgm_even_columns(options->start, options->length, options->columns),
                                options->columns, samples);
}

static sgm_status make_room(sgm_reducer *own, int64_t columns)
{
    if (columns <= own->room)
        return SGM_OK;
    free(own->pairs);
    own->pairs =
        sgm_allocate_samples(own->channels * own->parts * columns, (size_t)own->pair_bytes);
    own->room = own->pairs ? columns : 0;
    return own->pairs ? SGM_OK : SGM_ERROR_MEMORY;
}

sgm_status sgm_reducer_run(sgm_reducer *reducer, sgm_queue *queue, const sgm_view *chunk,
                           int64_t position)
{
    const sgm_array input = sgm_view_parts(chunk);
    const sgm_type type = sgm_compute_type(input.type);
    if (!reducer->plan || reducer->layout != sgm_view_layout(chunk)) {
        sgm_plan_free(reducer->plan);
        reducer->layout = sgm_view_layout(chunk);
        SGM_TRY(sgm_envelope_plan(queue->device, &input, &reducer->options, &reducer->plan));
    }
    reducer->channels = chunk->rows;
    reducer->parts = sgm_part_count(chunk->type);
    reducer->pair_bytes = 2 * (int64_t)sgm_type_size(type);
    reducer->columns =
        touched_columns(&reducer->options, (sgm_range){position, position + chunk->samples});
    SGM_TRY(make_room(reducer, sgm_range_size(reducer->columns)));

    const int64_t size[] = {reducer->parts, chunk->rows, sgm_range_size(reducer->columns), 2};
    const sgm_array output = sgm_dense(reducer->pairs, type, 4, size);
    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = &input;
    call.outputs = &output;
    call.input_position = position;
    call.output_position = reducer->columns.begin;
    call.queue = queue;
    return sgm_submit(reducer->plan, &call);
}

void sgm_reducer_release(sgm_reducer *reducer)
{
    sgm_plan_free(reducer->plan);
    free(reducer->pairs);
}

/* NaN marks a column as empty, on either side. */
#define WIDEN(pair, by)                                                          \
    do {                                                                         \
        (pair)[0] = (pair)[0] < (by)[0] || isnan((by)[0]) ? (pair)[0] : (by)[0]; \
        (pair)[1] = (pair)[1] > (by)[1] || isnan((by)[1]) ? (pair)[1] : (by)[1]; \
    } while (0)

static void merge_row(void *result, const void *partial, int64_t columns, sgm_type type)
{
    for (int64_t i = 0; i < 2 * columns; i += 2) {
        if (type == SGM_F32)
            WIDEN((float *)result + i, (const float *)partial + i);
        else
            WIDEN((double *)result + i, (const double *)partial + i);
    }
}

static sgm_status fold(sgm_sink *sink, sgm_queue *queue, const sgm_view *chunk, int64_t position)
{
    sgm_envelope_sink *own = (sgm_envelope_sink *)sink;
    SGM_TRY(sgm_reducer_run(&own->reducer, queue, chunk, position));
    const sgm_range columns = own->reducer.columns;
    for (int64_t row = 0; row < own->result.rows; row++) {
        const int64_t in_chunk = own->rows ? own->rows[row] - own->first_row : row;
        merge_row(sgm_view_at(&own->result, row, columns.begin),
                  sgm_reducer_pair(&own->reducer, in_chunk, columns.begin), sgm_range_size(columns),
                  own->result.type);
    }
    return SGM_OK;
}

sgm_status sgm_envelope_view(const sgm_array *output, sgm_type type, int64_t channels,
                             sgm_view *view)
{
    const int64_t rows = channels * sgm_part_count(type);
    type = sgm_real_type(type);
    SGM_TRY(sgm_check_shape(output, "the output"));
    if (output->axes != 3 || output->size[0] != rows || output->size[1] < 1 ||
        output->size[1] > INT32_MAX || output->size[2] != 2 || output->stride[1] != 2 ||
        output->stride[2] != 1 || output->type != type || output->buffer || !output->data)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the output must be a row-major host array of [%" PRId64
                        ", columns, 2] in %s, with 1 to 2^31 - 1 columns",
                        rows, sgm_type_name(type));
    sgm_array pairs = *output;
    pairs.axes = 2;
    SGM_TRY(sgm_block_view(&pairs, "the output", type, rows, view));
    view->width = 2;
    return SGM_OK;
}

void sgm_envelope_sink_init(sgm_envelope_sink *sink, sgm_range range, const sgm_view *result)
{
    *sink = (sgm_envelope_sink){
        .sink = {fold}, .reducer = {.options = SGM_ENVELOPE_DEFAULTS}, .result = *result};
    sgm_envelope_options *options = &sink->reducer.options;
    options->start = range.begin;
    options->length = sgm_range_size(range);
    options->columns = result->samples;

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
    sgm_reducer_release(&sink->reducer);
}
