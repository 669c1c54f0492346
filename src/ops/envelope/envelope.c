#include "ops/envelope/envelope.h"

#include "base/memory.h"

#include <stdio.h>

sgm_column_grid sgm_envelope_columns(const sgm_problem *problem, const sgm_piece *piece)
{
    const sgm_envelope_options *options = problem->parameters;
    const int64_t start = options->start - piece->input_position;
    const int64_t length =
        options->length >= 0 ? options->length : sgm_max(piece->input_end - options->start, 0);
    return sgm_columns_from(options->bucket > 0 ? sgm_buckets(start, options->bucket)
                                                : sgm_even_columns(start, length, options->columns),
                            piece->output_position);
}

/* How many of the first `count` columns begin at or before `position`. */
static int64_t begun_by(sgm_column_grid columns, int64_t count, int64_t position)
{
    int64_t low = 0;
    while (low < count) {
        const int64_t middle = low + (count - low) / 2;
        if (sgm_column_begin(columns, middle) <= position)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

sgm_range sgm_columns_touching(sgm_column_grid columns, int64_t count, sgm_range samples)
{
    if (samples.end <= samples.begin)
        return (sgm_range){0, 0};
    const int64_t ended = begun_by(sgm_columns_from(columns, 1), count, samples.begin);
    return (sgm_range){ended, sgm_max(begun_by(columns, count, samples.end - 1), ended)};
}

static sgm_status check_call(const sgm_problem *problem, const sgm_piece *call)
{
    const sgm_envelope_options *options = problem->parameters;
    const int64_t end = call->output_position + call->operands[1].samples;
    const int64_t most =
        options->bucket > 0 ? SGM_MAX_POSITION / options->bucket : options->columns;
    if (end > most)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the output reaches to column %" PRId64 ", and there are only %" PRId64,
                        end, most);
    return SGM_OK;
}

static sgm_range needs(const sgm_problem *problem, const sgm_piece *call, sgm_range outputs)
{
    const sgm_column_grid columns = sgm_envelope_columns(problem, call);
    const int64_t samples = call->operands[0].samples;
    return (sgm_range){sgm_clamp(sgm_column_begin(columns, outputs.begin), 0, samples),
                       sgm_clamp(sgm_column_begin(columns, outputs.end), 0, samples)};
}

static const sgm_operation operation = {
    .name = "envelope",
    .cpu_candidates = sgm_envelope_cpu_candidates,
    .gpu_candidates = sgm_envelope_gpu_candidates,
    .kernels = (const char *const[]){sgm_envelope_kernel, NULL},
    .folds = true,
    .check = check_call,
    .needs = needs,
};

static sgm_status check_options(const sgm_envelope_options *options)
{
    if (options->columns < 0 || options->bucket < 0 ||
        (options->columns > 0) == (options->bucket > 0))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "columns is %" PRId64 " and bucket is %" PRId64
                        "; one must be positive and the other 0",
                        options->columns, options->bucket);
    if (options->columns > INT32_MAX)
        return sgm_fail(SGM_ERROR_LIMIT, "columns is %" PRId64 "; fewer than 2^31 are allowed",
                        options->columns);
    if (options->bucket > 0 && options->length != -1)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "length is %" PRId64 "; buckets run to the input's end, so leave it at -1",
                        options->length);
    if (options->start <= -SGM_MAX_POSITION || options->start >= SGM_MAX_POSITION ||
        options->length < -1 || options->length >= SGM_MAX_POSITION ||
        options->bucket >= SGM_MAX_POSITION)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "start is %" PRId64 ", length %" PRId64 " and bucket %" PRId64
                        "; all must be within 2^60 of 0, and the length -1 or more",
                        options->start, options->length, options->bucket);
    return SGM_OK;
}

/* The call to tune for: the input at the start of the columns, and the columns that it touches. */
static void describe_call(const sgm_envelope_options *options, sgm_problem *problem)
{
    sgm_piece *shape = &problem->shape;
    const sgm_view *x = &shape->operands[0];
    if (options->length >= 0 || options->bucket > 0) {
        shape->input_position = sgm_max(options->start, 0);
        shape->input_end += shape->input_position;
    }
    const sgm_column_grid columns = sgm_envelope_columns(problem, shape);
    const int64_t most =
        options->bucket > 0 ? SGM_MAX_POSITION / options->bucket : options->columns;
    const sgm_range touched = sgm_columns_touching(columns, most, (sgm_range){0, x->samples});
    shape->output_position = touched.begin;
    sgm_problem_add_output(problem, sgm_compute_type(x->type), 2, sgm_range_size(touched),
                           SGM_PLANAR);
    sgm_problem_set_cost(problem, 0, sgm_compute_type(x->type));
    snprintf(problem->key, sizeof problem->key, "2^%d a column", sgm_log2_up(columns.whole));
}

sgm_status sgm_envelope_plan(sgm_device *device, const sgm_array *input,
                             const sgm_envelope_options *options, sgm_plan **plan)
{
    SGM_REQUIRE(plan);
    *plan = NULL;
    sgm_envelope_options chosen = SGM_ENVELOPE_DEFAULTS;
    SGM_TRY(sgm_read_options(&chosen, sizeof chosen, options));
    SGM_TRY(check_options(&chosen));
    SGM_TRY(sgm_check_shape(input, "the input"));
    if (input->type != SGM_I16 && input->type != SGM_F32 && input->type != SGM_F64)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the input is %s; an envelope takes int16, float32 or float64, so convert "
                        "it first",
                        sgm_type_name(input->type));

    sgm_envelope_options *kept = sgm_allocate(1, sizeof *kept);
    if (!kept)
        return SGM_ERROR_MEMORY;
    *kept = chosen;
    kept->candidate = NULL;
    sgm_problem problem = {.operation = &operation, .parameters = kept};
    sgm_problem_add(&problem, input, false);
    describe_call(kept, &problem);
    return sgm_plan_create(device, &problem, chosen.candidate, chosen.tune, plan);
}
