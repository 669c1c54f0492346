#include "design/cutoffs.h"

#include "base/error.h"

#include <math.h>

sgm_status sgm_check_rate(double rate)
{
    if (!(rate > 0) || !isfinite(rate))
        return sgm_fail(SGM_ERROR_ARGUMENT, "the rate is %g; it must be finite and above 0", rate);
    return SGM_OK;
}

sgm_status sgm_check_cutoffs(const char *noun, const double *cutoffs, int count, double rate)
{
    SGM_TRY(sgm_check_rate(rate));
    for (int i = 0; i < count; i++) {
        const double cutoff = cutoffs[i];
        if (!(cutoff > 0))
            return sgm_fail(SGM_ERROR_ARGUMENT, "the %s is %.10g; it must be above 0", noun,
                            cutoff);
        if (cutoff >= rate / 2)
            return sgm_fail(SGM_ERROR_ARGUMENT,
                            "the %s %.10g is at or past half the rate; it must be below %.10g",
                            noun, cutoff, rate / 2);
        if (i > 0 && cutoff <= cutoffs[i - 1])
            return sgm_fail(SGM_ERROR_ARGUMENT, "the %s %.10g comes after %.10g; %ss must rise",
                            noun, cutoff, cutoffs[i - 1], noun);
    }
    return SGM_OK;
}
