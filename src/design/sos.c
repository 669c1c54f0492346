#include "design/sos.h"

#include "base/error.h"

#include <math.h>

sgm_status sgm_sos_check_numbers(const double *sections, int count)
{
    static const char *const names[SGM_SECTION_SIZE] = {"b0", "b1", "b2", "a0", "a1", "a2"};
    if (count < 1 || count > SGM_MAX_SECTIONS)
        return sgm_fail(count < 1 ? SGM_ERROR_ARGUMENT : SGM_ERROR_LIMIT,
                        "%d sections; a filter has 1 to %d", count, SGM_MAX_SECTIONS);
    SGM_REQUIRE(sections);
    for (int s = 0; s < count; s++) {
        const double *section = sections + s * SGM_SECTION_SIZE;
        for (int k = 0; k < SGM_SECTION_SIZE; k++)
            if (!isfinite(section[k]))
                return sgm_fail(SGM_ERROR_ARGUMENT, "%s of section %d is %g; it must be finite",
                                names[k], s, section[k]);
        if (section[3] == 0)
            return sgm_fail(SGM_ERROR_ARGUMENT,
                            "a0 of section %d is 0, which it must not be; a section is "
                            "b0 b1 b2 a0 a1 a2",
                            s);
    }
    return SGM_OK;
}

static double largest_pole(double a1, double a2)
{
    const double discriminant = a1 * a1 / 4 - a2;
    return discriminant < 0 ? sqrt(a2) : fabs(a1) / 2 + sqrt(discriminant);
}

bool sgm_section_is_stable(const double *section)
{
    const double a1 = section[4] / section[3];
    const double a2 = section[5] / section[3];
    /* In this order the sum is exact for poles near 1 or -1, where their radius is not. */
    return a2 < 1 && (1 - fabs(a1)) + a2 > 0;
}

sgm_status sgm_sos_check(const double *sections, int count)
{
    SGM_TRY(sgm_sos_check_numbers(sections, count));
    for (int s = 0; s < count; s++) {
        const double *a = sections + s * SGM_SECTION_SIZE + 3;
        if (!sgm_section_is_stable(sections + s * SGM_SECTION_SIZE))
            return sgm_fail(SGM_ERROR_ARGUMENT,
                            "section %d is unstable, with a pole at radius %.7g; poles must lie "
                            "inside the unit circle",
                            s, largest_pole(a[1] / a[0], a[2] / a[0]));
    }
    return SGM_OK;
}

sgm_status sgm_sosfilt_zi(const double *sections, int section_count, double *state)
{
    SGM_TRY(sgm_sos_check_numbers(sections, section_count));
    SGM_REQUIRE(state);
    double input = 1;
    for (int s = 0; s < section_count; s++) {
        const double *b = sections + s * SGM_SECTION_SIZE;
        const double *a = b + 3;
        if (a[0] + a[1] + a[2] == 0)
            return sgm_fail(SGM_ERROR_ARGUMENT,
                            "section %d has a pole at 1, so the filter has no steady state", s);
        const double output = input * ((b[0] + b[1] + b[2]) / (a[0] + a[1] + a[2]));
        state[2 * s] = output - b[0] / a[0] * input;
        state[2 * s + 1] = (b[2] * input - a[2] * output) / a[0];
        input = output;
    }
    return SGM_OK;
}
