/* Recursive filters; a row's size is its sections. */
#include "bench/iir.h"

#include "sigmill/iir.h"

#include <math.h>
#include <stdlib.h>

/* The reference starts this many samples away for each section, from where nothing is left. */
#define FORGOTTEN 1000

#define SECTION_SIZE 6

/* The band of spikes in a recording at 30 kHz. */
static outcome design(const problem *task, double *sections, int *count)
{
    sgm_iirfilter_options options = SGM_IIRFILTER_DEFAULTS;
    options.band = SGM_BANDPASS;
    options.order = (int)task->size;
    options.cutoffs[0] = 300;
    options.cutoffs[1] = 6000;
    options.rate = 30000;
    return check(sgm_iirfilter(&options, count, sections));
}

static void shape(const workload *load, problem *task)
{
    task->input = task->output = workload_array(load, sgm_compute_type(load->type));
}

static outcome plan(sgm_device *device, const problem *task, bool zero_phase, sgm_plan **made)
{
    double sections[SECTION_SIZE * SGM_MAX_SECTIONS];
    sgm_iir_options options = SGM_IIR_DEFAULTS;
    TRY(design(task, sections, &options.section_count));
    options.candidate = task->candidate;
    options.tune = task->tune;
    options.sections = sections;
    options.zero_phase = zero_phase;
    return check(sgm_iir_plan(device, &task->input, &options, made));
}

static outcome plan_causal(sgm_device *device, const problem *task, sgm_plan **made)
{
    return plan(device, task, false, made);
}

static outcome plan_zero_phase(sgm_device *device, const problem *task, sgm_plan **made)
{
    return plan(device, task, true, made);
}

/* Filters `count` values in place, `step` apart. A band-pass gives 0 for a constant, so a steady
 * start is a start from zeros with the first value taken off. */
static void filter(const problem *task, double *values, int64_t count, int step, bool is_steady)
{
    double sections[SECTION_SIZE * SGM_MAX_SECTIONS];
    int section_count = 0;
    (void)design(task, sections, &section_count);
    double level = is_steady ? values[0] : 0;
    for (int64_t i = 0; i < section_count; i++, level = 0) {
        const double *s = sections + SECTION_SIZE * i;
        double z[2] = {0, 0};
        for (int64_t t = 0; t < count; t++) {
            const double x = values[t * step] - level;
            const double y = values[t * step] = s[0] * x + z[0];
            z[0] = s[1] * x - s[4] * y + z[1];
            z[1] = s[2] * x - s[5] * y;
        }
    }
}

static double padded_element(const problem *task, int64_t channel, int64_t t)
{
    const int64_t last = task->input.size[1] - 1;
    const int64_t end = t < 0 ? 0 : t > last ? last : t;
    return 2 * element(&task->input, channel, end) - element(&task->input, channel, 2 * end - t);
}

void filter_plainly(const problem *task, bool zero_phase, int64_t channel, int64_t first,
                    int64_t count, double *outputs)
{
    const int64_t last = task->input.size[1] - 1;
    const int64_t padding =
        zero_phase ? (int64_t)fmin(3 * (2.0 * (double)task->size + 1), (double)last) : 0;
    const int64_t reach = FORGOTTEN * task->size;
    const int64_t index = first + count - 1;
    const int64_t begin = first - reach > -padding ? first - reach : -padding;
    const int64_t end = !zero_phase                      ? index
                        : index + reach < last + padding ? index + reach
                                                         : last + padding;
    double *values = allocate(end + 1 - begin, sizeof *values);
    for (int64_t t = begin; values && t <= end; t++)
        values[t - begin] = padded_element(task, channel, t);
    if (values)
        filter(task, values, end + 1 - begin, 1, zero_phase);
    if (values && zero_phase)
        filter(task, values + (end - begin), end + 1 - begin, -1, true);
    for (int64_t i = 0; i < count; i++)
        outputs[i] = values ? values[first + i - begin] : NAN;
    free(values);
}

static double expected(const problem *task, int64_t channel, int64_t index, bool zero_phase)
{
    double value = 0;
    filter_plainly(task, zero_phase, channel, index, 1, &value);
    return value;
}

static double expected_causal(const problem *task, int64_t channel, int64_t index)
{
    return expected(task, channel, index, false);
}

static double expected_zero_phase(const problem *task, int64_t channel, int64_t index)
{
    return expected(task, channel, index, true);
}

static const operation causal = {shape, plan_causal, expected_causal, false};
static const operation zero_phase = {shape, plan_zero_phase, expected_zero_phase, false};

const row iir_rows[] = {
    {"sosfilt", &causal, 3, 0},
    {"sosfiltfilt", &zero_phase, 3, 0},
    {0},
};
