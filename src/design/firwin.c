/* Windowed-sinc filters, as scipy.signal.firwin. */
#include "base/error.h"
#include "design/cutoffs.h"
#include "sigmill/design.h"
#include "sigmill/fir.h"

#include <float.h>
#include <math.h>

/* A pass band's edges, as fractions of half the rate. */
typedef struct band {
    double low, high;
} band;

static sgm_status check_cutoffs(const sgm_firwin_options *options)
{
    if (options->cutoff_count < 1)
        return sgm_fail(SGM_ERROR_ARGUMENT, "cutoff_count is %d; a filter needs 1 cut-off or more",
                        options->cutoff_count);
    SGM_REQUIRE(options->cutoffs);
    return sgm_check_cutoffs("cut-off", options->cutoffs, options->cutoff_count, options->rate);
}

static sgm_status check_tap_count(const sgm_firwin_options *options, int64_t count)
{
    if (count < 1 || count > SGM_MAX_TAPS)
        return sgm_fail(count < 1 ? SGM_ERROR_ARGUMENT : SGM_ERROR_LIMIT,
                        "%" PRId64 " taps; a filter has 1 to %d", count, SGM_MAX_TAPS);
    const bool last_band_passes = options->pass_zero == (options->cutoff_count % 2 == 0);
    if (last_band_passes && count % 2 == 0)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "%" PRId64 " taps cannot pass half the rate, as a high-pass or band-stop "
                        "must; use an odd number, such as %" PRId64,
                        count, count < SGM_MAX_TAPS ? count + 1 : count - 1);
    return SGM_OK;
}

/* The band below cut-off `index`; the index past the last gives the band above them all. */
static band band_below(const sgm_firwin_options *options, int64_t index)
{
    const double half_rate = options->rate / 2;
    return (band){index > 0 ? options->cutoffs[index - 1] / half_rate : 0,
                  index < options->cutoff_count ? options->cutoffs[index] / half_rate : 1};
}

static int first_pass_band(const sgm_firwin_options *options)
{
    return options->pass_zero ? 0 : 1;
}

static double ideal_lowpass(double cutoff, double time)
{
    return time == 0 ? cutoff : sin(M_PI * cutoff * time) / (M_PI * time);
}

static double ideal_response(const sgm_firwin_options *options, double time)
{
    double sum = 0;
    for (int64_t i = first_pass_band(options); i <= options->cutoff_count; i += 2) {
        const band pass = band_below(options, i);
        sum += ideal_lowpass(pass.high, time) - ideal_lowpass(pass.low, time);
    }
    return sum;
}

/* A tap's distance from the filter's centre. */
static double tap_time(int64_t tap, int64_t count)
{
    return fabs((double)tap - (double)(count - 1) / 2);
}

/* Makes the gain 1 at 0, at half the rate or in the middle of the first pass band. */
static sgm_status scale_taps(const sgm_firwin_options *options, int64_t count, double *taps)
{
    const band pass = band_below(options, first_pass_band(options));
    const double frequency = pass.low == 0 ? 0 : pass.high == 1 ? 1 : (pass.low + pass.high) / 2;
    double gain = 0;
    for (int64_t k = 0; k < count; k++)
        gain += taps[k] * cos(M_PI * frequency * tap_time(k, count));
    if (!(fabs(gain) >= DBL_MIN))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "%" PRId64 " taps with this window pass nothing; use more taps", count);
    for (int64_t k = 0; k < count; k++)
        taps[k] /= gain;
    return SGM_OK;
}

sgm_status sgm_firwin(const sgm_firwin_options *options, int64_t tap_count, double *taps)
{
    sgm_firwin_options chosen = SGM_FIRWIN_DEFAULTS;
    SGM_TRY(sgm_read_options(&chosen, sizeof chosen, options));
    SGM_TRY(check_cutoffs(&chosen));
    SGM_TRY(check_tap_count(&chosen, tap_count));
    SGM_REQUIRE(taps);
    SGM_TRY(sgm_window(chosen.window, chosen.window_parameter, false, tap_count, taps));
    for (int64_t k = 0; k < tap_count; k++)
        taps[k] *= ideal_response(&chosen, tap_time(k, tap_count));
    return chosen.scale ? scale_taps(&chosen, tap_count, taps) : SGM_OK;
}
