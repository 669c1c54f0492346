/* The taps of scipy.ndimage.gaussian_filter1d. */
#include "base/error.h"
#include "sigmill/design.h"
#include "sigmill/fir.h"

#include <math.h>

static sgm_status count_taps(double sigma, double truncate, int64_t *count)
{
    if (!(sigma > 0) || !isfinite(sigma))
        return sgm_fail(SGM_ERROR_ARGUMENT, "sigma is %g; it must be finite and above 0", sigma);
    if (!(truncate >= 0) || !isfinite(truncate))
        return sgm_fail(SGM_ERROR_ARGUMENT, "truncate is %g; it must be finite and 0 or more",
                        truncate);
    const double needed = 2 * floor(truncate * sigma + 0.5) + 1;
    if (needed > SGM_MAX_TAPS)
        return sgm_fail(SGM_ERROR_LIMIT,
                        "sigma %g with truncate %g needs %.10g taps; a filter has at most %d",
                        sigma, truncate, needed, SGM_MAX_TAPS);
    *count = (int64_t)needed;
    return SGM_OK;
}

sgm_status sgm_gaussian_taps(double sigma, double truncate, int64_t *tap_count, double *taps)
{
    SGM_REQUIRE(tap_count);
    SGM_TRY(count_taps(sigma, truncate, tap_count));
    if (!taps)
        return SGM_OK;
    const int64_t count = *tap_count;
    SGM_TRY(sgm_window(SGM_WINDOW_GAUSSIAN, sigma, false, count, taps));
    double sum = 0;
    for (int64_t k = 0; k < count; k++)
        sum += taps[k];
    for (int64_t k = 0; k < count; k++)
        taps[k] /= sum;
    return SGM_OK;
}
