/* Fractional delays, as a FIR in which each channel has taps of its own. */
#include "ops/fir/delay.h"

#include "base/memory.h"

#include <math.h>

/* The window is exp(BETA (sqrt(1 - u^2) - 1)), which is nearly Kaiser's and needs no Bessel
 * function. This much of it gives the least error up to 0.4 of the rate. */
#define BETA 9.8

/* The samples that an output is made of, counted from its own place. */
static sgm_range samples_for(double delay)
{
    const int64_t whole = (int64_t)floor(delay);
    if ((double)whole == delay)
        return (sgm_range){-whole, 1 - whole};
    return (sgm_range){-whole - SGM_DELAY_TAPS / 2, SGM_DELAY_TAPS / 2 - whole};
}

static double windowed_sinc(double time)
{
    const double u = 2 * time / SGM_DELAY_TAPS;
    return time == 0 ? 1 : sin(M_PI * time) / (M_PI * time) * exp(BETA * (sqrt(1 - u * u) - 1));
}

/* Its taps add up to 1, so that an offset passes unchanged. */
static void write_record(const sgm_reach *reach, double delay, double *record)
{
    const sgm_range samples = samples_for(delay);
    const int64_t count = sgm_range_size(samples);
    double *weights = record + SGM_RECORD_WEIGHTS;
    record[SGM_RECORD_SKIP] = (double)(reach->before + samples.begin);
    record[SGM_RECORD_COUNT] = (double)count;
    double sum = 0;
    for (int64_t k = 0; k < count; k++) {
        weights[k] = windowed_sinc((double)(samples.begin + k) + delay);
        sum += weights[k];
    }
    for (int64_t k = 0; k < count; k++)
        weights[k] /= sum;
}

sgm_status sgm_delay_reach(const sgm_delay_options *options, sgm_reach *reach)
{
    SGM_REQUIRE(options->delays);
    *reach = SGM_NO_REACH;
    reach->edge = options->edge;
    for (int64_t i = 0; i < options->delay_count; i++) {
        const double delay = options->delays[i];
        if (!(fabs(delay) <= SGM_MAX_DELAY))
            return sgm_fail(isfinite(delay) ? SGM_ERROR_LIMIT : SGM_ERROR_ARGUMENT,
                            "a delay is %.10g samples; -%d to %d are allowed", delay, SGM_MAX_DELAY,
                            SGM_MAX_DELAY);
        const sgm_range samples = samples_for(delay);
        reach->before = sgm_max(reach->before, -samples.begin);
        reach->after = sgm_max(reach->after, samples.end - 1);
    }
    return sgm_check_edge(options->edge);
}

static const sgm_operation operation = {
    .name = "delay",
    .cpu_candidates = sgm_delay_cpu_candidates,
    .gpu_candidates = sgm_delay_gpu_candidates,
    .kernels = (const char *const[]){sgm_fir_tiled_kernel, NULL},
    .check = sgm_check_outputs_within,
    .needs = sgm_fir_needs,
};

sgm_status sgm_delay_problem(const sgm_array *input, const sgm_delay_options *options,
                             sgm_problem *problem)
{
    SGM_TRY(sgm_check_filter_input(input, "a delay"));
    const int64_t count = options->delay_count;
    const int64_t channels = sgm_array_count(input, input->axes - 1);
    if (count != 1 && count != channels)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "delay_count is %" PRId64 "; it must be 1, or %" PRId64
                        " for a delay of each channel",
                        count, channels);
    sgm_reach reach;
    SGM_TRY(sgm_delay_reach(options, &reach));
    const int64_t record = SGM_RECORD_WEIGHTS + SGM_DELAY_TAPS;
    sgm_fir *fir = sgm_allocate(1, sizeof *fir + (size_t)(count * record) * sizeof(double));
    if (!fir)
        return SGM_ERROR_MEMORY;
    *fir = (sgm_fir){.reach = reach, .tap_count = SGM_DELAY_TAPS, .records = count};
    for (int64_t i = 0; i < count; i++)
        write_record(&reach, options->delays[i], fir->weights + i * record);

    *problem = (sgm_problem){.operation = &operation, .parameters = fir};
    sgm_problem_add(problem, input, false);
    sgm_problem_add(problem, input, true);
    sgm_problem_set_cost(problem, 2 * SGM_DELAY_TAPS, input->type);
    return SGM_OK;
}

sgm_status sgm_delay_plan(sgm_device *device, const sgm_array *input,
                          const sgm_delay_options *options, sgm_plan **plan)
{
    SGM_REQUIRE(plan);
    *plan = NULL;
    sgm_delay_options chosen = SGM_DELAY_DEFAULTS;
    SGM_TRY(sgm_read_options(&chosen, sizeof chosen, options));
    sgm_problem problem;
    SGM_TRY(sgm_delay_problem(input, &chosen, &problem));
    return sgm_plan_create(device, &problem, chosen.candidate, chosen.tune, plan);
}
