/* Problems that find peaks. Crossings launch the same kernels. */
#include "sigmill/peaks.h"
#include "catalogue/examples/arrays.h"

static sgm_status plan_peaks(sgm_device *device, const sgm_kernel_options *problem, int by_width,
                             sgm_example_call *call)
{
    sgm_peak_options options = SGM_PEAK_DEFAULTS;
    options.candidate = problem->candidate;
    options.tune = SGM_TUNE_OFF;
    options.height.least = 3;
    options.distance = problem->sizes[0];
    if (by_width)
        options.width.least = 1;
    const int64_t room = problem->channels * sgm_divide_up(problem->samples, 2);
    *call = sgm_example_one_to_one(problem, sgm_planar(NULL, SGM_F64, room, options.fields));
    return sgm_peak_plan(device, &call->arrays[0], &options, &call->plan);
}

/* At this distance no signal is too crowded for the kernels that decide on the device. */
static const sgm_kernel_options problems[] = {
    {.type = SGM_F32, .sizes = {2}}, {.type = SGM_F64, .sizes = {2}}, {0}};

static const sgm_kernel_options width_problems[] = {{.type = SGM_F32, .sizes = {2}}, {0}};

#define SIZES_ARE "the fewest samples between peaks"
#define TABLE_IS "what to mark in each channel, as the source's opening comment lists it"

const sgm_examples sgm_peaks_examples[] = {
    {"peaks", false, SIZES_ARE, TABLE_IS, SGM_EXAMPLE_RECORDING, .plan = plan_peaks,
     .problems = problems},
    {"peak-widths", true, SIZES_ARE, TABLE_IS, SGM_EXAMPLE_RECORDING, .plan = plan_peaks,
     .problems = width_problems},
    {0},
};
