/* Problems for the spectra of a signal's segments. */
#include "sigmill/spectrum.h"
#include "base/error.h"
#include "catalogue/examples/arrays.h"

enum {
    WELCH,
    WELCH_MEDIAN,
    COHERENCE,
    INVERSE_STFT,
};

static sgm_status plan_spectrum(sgm_device *device, const sgm_kernel_options *problem, int variant,
                                sgm_example_call *call)
{
    sgm_spectrum_options options = SGM_SPECTRUM_DEFAULTS;
    options.candidate = problem->candidate;
    options.tune = SGM_TUNE_OFF;
    options.segment = problem->sizes[0];
    options.average = variant == WELCH_MEDIAN ? SGM_AVERAGE_MEDIAN : SGM_AVERAGE_MEAN;
    options.detrend = variant == WELCH ? SGM_DETREND_LINEAR : SGM_DETREND_NONE;
    options.centred = variant == INVERSE_STFT;
    const sgm_array signal = sgm_example_samples(problem, problem->type, problem->layout);
    int64_t shape[] = {problem->channels, 0, 0};
    SGM_TRY(sgm_spectrum_shape(&signal, &options, &shape[1], &shape[2]));
    if (variant == INVERSE_STFT) {
        const sgm_array spectra = sgm_dense(NULL, sgm_complex_type(problem->type), 3, shape);
        *call = (sgm_example_call){.arrays = {spectra, signal}, .inputs = 1, .outputs = 1};
        return sgm_istft_plan(device, &signal, &options, &call->plan);
    }
    const int inputs = variant == COHERENCE ? 2 : 1;
    *call = (sgm_example_call){.arrays = {signal, signal}, .inputs = inputs, .outputs = 1};
    call->arrays[inputs] = sgm_planar(NULL, sgm_real_type(problem->type), shape[0], shape[2]);
    return (inputs == 2 ? sgm_coherence_plan : sgm_welch_plan)(device, &signal, &options,
                                                               &call->plan);
}

/* The shortest segment that can take two trips, and so needs its trend from a kernel of its own. */
static const sgm_kernel_options welch_problems[] = {{.type = SGM_F32, .sizes = {2048}}, {0}};
static const sgm_kernel_options median_problems[] = {{.type = SGM_F64, .sizes = {16}}, {0}};
static const sgm_kernel_options short_problems[] = {{.type = SGM_F32, .sizes = {16}}, {0}};

#define SEGMENTS SGM_EXAMPLE_RECORDING, .sizes_are = "samples a segment", .plan = plan_spectrum

const sgm_examples sgm_spectrum_examples[] = {
    {"welch-detrended", WELCH, SEGMENTS, .problems = welch_problems},
    {"welch-median", WELCH_MEDIAN, SEGMENTS, .problems = median_problems},
    {"coherence", COHERENCE, SEGMENTS, .problems = short_problems},
    {"istft", INVERSE_STFT, SEGMENTS, .problems = short_problems},
    {0},
};
