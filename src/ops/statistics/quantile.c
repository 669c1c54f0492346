/* Checking and describing a problem of quantiles. */
#include "base/memory.h"
#include "ops/statistics/statistics.h"

#include <stdio.h>

/* What each quantile costs, as arithmetic at the device's best rate. */
#define OPERATIONS_A_VALUE 24

static const sgm_operation operation = {
    .name = "quantile",
    .cpu_candidates = sgm_quantile_cpu_candidates,
    .gpu_candidates = sgm_quantile_gpu_candidates,
    .kernels = (const char *const[]){sgm_counts_widen_kernel, sgm_quantile_digits_kernel,
                                     sgm_quantile_narrow_kernel, sgm_quantile_finish_kernel, NULL},
    .whole_rows = true,
    SGM_STATISTICS_CUTTING,
};

sgm_status sgm_check_shares(const double *shares, int64_t count)
{
    if (count < 0 || count > SGM_MAX_QUANTILES)
        return sgm_fail(count < 0 ? SGM_ERROR_ARGUMENT : SGM_ERROR_LIMIT,
                        "share_count is %" PRId64 "; it must be 0 to %d", count, SGM_MAX_QUANTILES);
    if (count > 0)
        SGM_REQUIRE(shares);
    for (int64_t i = 0; i < count; i++)
        if (!(shares[i] >= 0 && shares[i] <= 1))
            return sgm_fail(SGM_ERROR_ARGUMENT, "share %" PRId64 " is %g; it must be 0 to 1", i,
                            shares[i]);
    return SGM_OK;
}

static sgm_status check_options(const sgm_quantile_options *options)
{
    if ((unsigned)options->kind > SGM_NOISE)
        return sgm_fail(SGM_ERROR_ARGUMENT, "kind is %d, which is not an sgm_quantile_kind",
                        (int)options->kind);
    if (options->kind != SGM_QUANTILES && options->share_count != 0)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the MAD and the noise level take no shares; leave share_count at 0");
    return sgm_check_shares(options->shares, options->share_count);
}

sgm_status sgm_quantile_plan(sgm_device *device, const sgm_array *input,
                             const sgm_quantile_options *options, sgm_plan **plan)
{
    SGM_REQUIRE(plan);
    *plan = NULL;
    sgm_quantile_options chosen = SGM_QUANTILE_DEFAULTS;
    SGM_TRY(sgm_read_options(&chosen, sizeof chosen, options));
    SGM_TRY(check_options(&chosen));
    SGM_TRY(sgm_statistics_check_input(input));

    const int64_t count = sgm_max(chosen.share_count, 1);
    sgm_quantiles *own = sgm_allocate(1, sizeof *own + (size_t)count * sizeof(double));
    if (!own)
        return SGM_ERROR_MEMORY;
    own->kind = chosen.kind;
    own->count = count;
    for (int64_t i = 0; i < count; i++)
        own->shares[i] = chosen.share_count > 0 ? chosen.shares[i] : 0.5;

    const int searches = (int)count + (own->kind == SGM_MAD);
    sgm_problem problem = {.operation = &operation, .parameters = own};
    sgm_statistics_describe(&problem, input, input->type, count, OPERATIONS_A_VALUE * searches);
    snprintf(problem.key, sizeof problem.key, "2^%d searches", sgm_log2_up(searches));
    return sgm_plan_create(device, &problem, chosen.candidate, chosen.tune, plan);
}
