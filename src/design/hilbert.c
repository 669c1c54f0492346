/* A Hilbert transformer: the ideal taps under a Kaiser window. */
#include "base/error.h"
#include "design/cutoffs.h"
#include "sigmill/design.h"
#include "sigmill/fir.h"

#include <math.h>

/* For a gain within 1e-4 of 1: the window's beta, and how many periods of the band's lowest
 * frequency the taps reach to each side. */
#define BETA 9.0
#define PERIODS 1.5

static sgm_status count_taps(double low, double rate, int64_t *count)
{
    SGM_TRY(sgm_check_rate(rate));
    if (!(low > 0 && low < rate / 4))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "low is %.10g; it must be above 0 and below a quarter of the rate, %.10g",
                        low, rate / 4);
    /* The reach is odd, since every second tap is 0. */
    const double needed = 4 * ceil(PERIODS * (rate / low) / 2) + 3;
    if (needed > SGM_MAX_TAPS)
        return sgm_fail(SGM_ERROR_LIMIT,
                        "a band from %g at a rate of %g needs %.10g taps; a filter has at most %d",
                        low, rate, needed, SGM_MAX_TAPS);
    *count = (int64_t)needed;
    return SGM_OK;
}

sgm_status sgm_hilbert_taps(double low, double rate, int64_t *tap_count, double *taps)
{
    SGM_REQUIRE(tap_count);
    SGM_TRY(count_taps(low, rate, tap_count));
    if (!taps)
        return SGM_OK;
    SGM_TRY(sgm_window(SGM_WINDOW_KAISER, BETA, false, *tap_count, taps));
    for (int64_t k = 0; k < *tap_count; k++) {
        const int64_t time = k - *tap_count / 2;
        taps[k] *= time % 2 ? 2 / (M_PI * (double)time) : 0;
    }
    return SGM_OK;
}
