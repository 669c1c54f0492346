/* The plan of moments, and their merging on the host. */
#include "base/memory.h"
#include "ops/statistics/statistics.h"
#include "plan/plan.h"

#define OPERATIONS_A_VALUE 8

static const sgm_operation operation = {
    .name = "moments",
    .cpu_candidates = sgm_moments_cpu_candidates,
    .gpu_candidates = sgm_moments_gpu_candidates,
    .kernels = (const char *const[]){sgm_moments_parts_kernel, sgm_moments_merge_kernel, NULL},
    .folds = true,
    SGM_STATISTICS_CUTTING,
};

sgm_status sgm_moments_plan(sgm_device *device, const sgm_array *input,
                            const sgm_moments_options *options, sgm_plan **plan)
{
    SGM_REQUIRE(plan);
    *plan = NULL;
    sgm_moments_options chosen = SGM_MOMENTS_DEFAULTS;
    SGM_TRY(sgm_read_options(&chosen, sizeof chosen, options));
    SGM_TRY(sgm_statistics_check_input(input));
    sgm_problem problem = {.operation = &operation};
    sgm_statistics_describe(&problem, input, input->type, SGM_MOMENT_FIELDS, OPERATIONS_A_VALUE);
    return sgm_plan_create(device, &problem, chosen.candidate, chosen.tune, plan);
}

/* Chan's update. The larger set's mean moves, by no more than half the distance between the two,
 * which cannot overflow. */
void sgm_moments_join(sgm_moments *into, sgm_moments other)
{
    const bool is_larger = into->count >= other.count;
    const sgm_moments a = is_larger ? *into : other;
    const sgm_moments b = is_larger ? other : *into;
    *into = a;
    if (b.count == 0)
        return;
    into->count += b.count;
    const double weight = (double)b.count / (double)into->count;
    const double half_way = (b.mean / 2 - a.mean / 2) + (b.mean_rest - a.mean_rest) / 2;
    const double step = a.mean_rest + 2 * weight * half_way;
    into->mean += step;
    into->mean_rest = step - (into->mean - a.mean);
    into->variance +=
        weight * (b.variance - a.variance) + 4 * weight * (1 - weight) * half_way * half_way;
    into->min = b.min < a.min ? b.min : a.min;
    into->max = b.max > a.max ? b.max : a.max;
}

sgm_moments sgm_moments_finish(sgm_moments moments)
{
    if (moments.count == 0)
        return (sgm_moments){0, NAN, NAN, NAN, NAN, NAN, NAN};
    /* Only an overflow leaves a NaN. */
    if (isnan(moments.variance))
        moments.variance = INFINITY;
    moments.rms = hypot(moments.mean, sqrt(moments.variance));
    return moments;
}

sgm_moments sgm_moments_merge(sgm_moments a, sgm_moments b)
{
    sgm_moments_join(&a, b);
    return sgm_moments_finish(a);
}

sgm_moments sgm_moments_load(const void *fields, sgm_type type)
{
    double wide[SGM_MOMENT_FIELDS];
    for (int i = 0; i < SGM_MOMENT_FIELDS; i++)
        wide[i] = type == SGM_F32 ? ((const float *)fields)[i] : ((const double *)fields)[i];
    const double mean = wide[SGM_MOMENT_MEAN] + wide[SGM_MOMENT_MEAN_REST];
    return (sgm_moments){
        .count = (int64_t)wide[SGM_MOMENT_COUNT] + (int64_t)wide[SGM_MOMENT_COUNT_REST],
        .mean = mean,
        .variance = wide[SGM_MOMENT_VARIANCE],
        .rms = wide[SGM_MOMENT_RMS],
        .min = wide[SGM_MOMENT_MIN],
        .max = wide[SGM_MOMENT_MAX],
        .mean_rest = wide[SGM_MOMENT_MEAN_REST] - (mean - wide[SGM_MOMENT_MEAN]),
    };
}

void sgm_moments_store(sgm_moments moments, sgm_type type, void *fields)
{
    const double count = sgm_rounded((double)moments.count, type);
    const double mean = sgm_rounded(moments.mean, type);
    const double wide[SGM_MOMENT_FIELDS] = {
        [SGM_MOMENT_COUNT] = count,
        [SGM_MOMENT_MEAN] = mean,
        [SGM_MOMENT_VARIANCE] = moments.variance,
        [SGM_MOMENT_RMS] = moments.rms,
        [SGM_MOMENT_MIN] = moments.min,
        [SGM_MOMENT_MAX] = moments.max,
        [SGM_MOMENT_COUNT_REST] = (double)(moments.count - (int64_t)count),
        [SGM_MOMENT_MEAN_REST] = (moments.mean - mean) + moments.mean_rest,
    };
    for (int i = 0; i < SGM_MOMENT_FIELDS; i++) {
        if (type == SGM_F32)
            ((float *)fields)[i] = (float)wide[i];
        else
            ((double *)fields)[i] = wide[i];
    }
}

sgm_status sgm_moments_add(const sgm_plan *plan, sgm_queue *queue, const sgm_array *block,
                           sgm_moments *moments)
{
    SGM_REQUIRE(plan);
    SGM_REQUIRE(moments);
    if (plan->problem.operation != &operation)
        return sgm_fail(SGM_ERROR_ARGUMENT, "the plan is for %s; make one with sgm_moments_plan()",
                        plan->problem.operation->name);
    SGM_TRY(sgm_check_shape(block, "the block"));
    const sgm_view *planned = &plan->problem.shape.operands[1];
    const int64_t row_bytes = sgm_view_sample_bytes(planned);
    char *fields = sgm_allocate_samples(planned->rows, (size_t)row_bytes);
    if (!fields)
        return SGM_ERROR_MEMORY;

    /* A block with other channels than the plan's is refused before anything is written. */
    sgm_array shape = *block;
    shape.size[shape.axes - 1] = SGM_MOMENT_FIELDS;
    const sgm_array output = sgm_dense(fields, planned->type, shape.axes, shape.size);
    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = block;
    call.outputs = &output;
    call.queue = queue;
    const sgm_status status = sgm_submit(plan, &call);
    for (int64_t row = 0; status == SGM_OK && row < planned->rows; row++)
        moments[row] = sgm_moments_merge(moments[row],
                                         sgm_moments_load(fields + row * row_bytes, planned->type));
    free(fields);
    return status;
}
