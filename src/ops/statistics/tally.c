/* The plans that count: histograms, and the passes of a search. */
#include "base/memory.h"
#include "ops/statistics/statistics.h"

#include <float.h>
#include <string.h>

/* What counting a value costs, as arithmetic at the device's best rate. */
#define OPERATIONS_A_VALUE 60

static const sgm_operation operation = {
    .name = "histogram",
    .cpu_candidates = sgm_tally_cpu_candidates,
    .gpu_candidates = sgm_tally_gpu_candidates,
    .kernels = (const char *const[]){sgm_histogram_bins_kernel, sgm_quantile_digits_kernel,
                                     sgm_counts_widen_kernel, NULL},
    .folds = true,
    SGM_STATISTICS_CUTTING,
};

sgm_status sgm_check_bins(int64_t bins)
{
    if (bins < 1 || bins > SGM_MAX_BINS)
        return sgm_fail(bins < 1 ? SGM_ERROR_ARGUMENT : SGM_ERROR_LIMIT,
                        "bins is %" PRId64 "; it must be 1 to %d", bins, SGM_MAX_BINS);
    return SGM_OK;
}

sgm_status sgm_check_bin_range(double low, double high)
{
    if (!isfinite(low) || !isfinite(high) || low > high)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the bins range from %g to %g; give two finite numbers, the lower first",
                        low, high);
    return SGM_OK;
}

void sgm_bin_edges(double low, double high, int64_t bins, double *edges)
{
    if (low == high) {
        low -= 0.5;
        high += 0.5;
    }
    /* A span that overflows is laid out at half its size. */
    const double scale = isfinite(high - low) ? 1 : 2;
    const double step = (high / scale - low / scale) / (double)bins;
    /* Two loops, so that no compiler fuses what NumPy rounds twice. */
    for (int64_t i = 0; i < bins; i++)
        edges[i] = (double)i * step;
    for (int64_t i = 0; i < bins; i++)
        edges[i] = fmin((edges[i] + low / scale) * scale, high);
    edges[bins] = high;
}

/* The least finite value of the type that is `edge` or more; infinity if there is none. */
static double least_from(double edge, sgm_type type)
{
    if (type == SGM_F64)
        return edge;
    const float near = (float)fmin(fmax(edge, -FLT_MAX), FLT_MAX);
    return near < edge ? nextafterf(near, INFINITY) : near;
}

sgm_status sgm_prepare_thresholds(sgm_solver *solver)
{
    const sgm_tally *tally = solver->problem->parameters;
    const sgm_view *x = &solver->problem->shape.operands[0];
    const int64_t ranges = tally->has_ranges ? x->rows : 1;
    const int64_t width = tally->bins + 1;
    double *thresholds = sgm_allocate(ranges, (size_t)width * sizeof *thresholds);
    if (!thresholds)
        return SGM_ERROR_MEMORY;
    for (int64_t i = 0; i < ranges; i++) {
        double *row = thresholds + i * width;
        sgm_bin_edges(tally->ranges[2 * i], tally->ranges[2 * i + 1], tally->bins, row);
        row[tally->bins] = nextafter(row[tally->bins], INFINITY);
        for (int64_t j = 0; j < width; j++)
            row[j] = least_from(row[j], x->type);
    }
    const sgm_status status =
        sgm_solver_set_table(solver, 0, x->type, thresholds, ranges * width, 0);
    free(thresholds);
    return status;
}

static sgm_status plan_histogram(sgm_device *device, const sgm_array *input,
                                 const sgm_histogram_options *options, bool streams,
                                 sgm_plan **plan)
{
    SGM_TRY(sgm_check_bins(options->bins));
    SGM_TRY(sgm_statistics_check_input(input));
    const double common[] = {options->low, options->high};
    const double *ranges = options->ranges ? options->ranges : common;
    const int64_t count = options->ranges ? sgm_array_count(input, input->axes - 1) : 1;
    for (int64_t i = 0; i < count; i++)
        SGM_TRY(sgm_check_bin_range(ranges[2 * i], ranges[2 * i + 1]));

    sgm_tally *tally = sgm_allocate(1, sizeof *tally + (size_t)count * sizeof common);
    if (!tally)
        return SGM_ERROR_MEMORY;
    *tally = (sgm_tally){streams, options->bins, .has_ranges = options->ranges != NULL};
    memcpy(tally->ranges, ranges, (size_t)count * sizeof common);
    sgm_problem problem = {.operation = &operation, .parameters = tally};
    sgm_statistics_describe(&problem, input, SGM_I64, options->bins, OPERATIONS_A_VALUE);
    return sgm_plan_create(device, &problem, options->candidate, options->tune, plan);
}

sgm_status sgm_histogram_plan(sgm_device *device, const sgm_array *input,
                              const sgm_histogram_options *options, sgm_plan **plan)
{
    SGM_REQUIRE(plan);
    *plan = NULL;
    sgm_histogram_options chosen = SGM_HISTOGRAM_DEFAULTS;
    SGM_TRY(sgm_read_options(&chosen, sizeof chosen, options));
    return plan_histogram(device, input, &chosen, false, plan);
}

sgm_status sgm_histogram_stream_plan(sgm_device *device, const sgm_array *input,
                                     const sgm_histogram_options *options, sgm_plan **plan)
{
    return plan_histogram(device, input, options, true, plan);
}

sgm_status sgm_digit_plan(sgm_device *device, const sgm_array *input, const sgm_digit_pass *pass,
                          sgm_plan **plan)
{
    sgm_tally *tally = sgm_allocate(1, sizeof *tally);
    if (!tally)
        return SGM_ERROR_MEMORY;
    *tally = (sgm_tally){.streams = true, .pass = *pass};
    sgm_problem problem = {.operation = &operation, .parameters = tally};
    sgm_statistics_describe(&problem, input, SGM_I64, sgm_pass_width(pass), OPERATIONS_A_VALUE);
    /* Only a planar row has a GPU's shared memory to itself. */
    problem.layouts[0] = SGM_PLANAR;
    return sgm_plan_create(device, &problem, NULL, SGM_TUNE_OFF, plan);
}
