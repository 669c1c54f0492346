/* Frequency responses. */
#include "base/error.h"
#include "design/cutoffs.h"
#include "design/sos.h"
#include "sigmill/fir.h"

#include <complex.h>
#include <math.h>

static sgm_status check_frequencies(double rate, const double *frequencies, int64_t count,
                                    const double *response)
{
    SGM_TRY(sgm_check_rate(rate));
    if (count < 0)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the count of frequencies is %" PRId64 "; it must be 0 or more", count);
    if (count == 0)
        return SGM_OK;
    SGM_REQUIRE(frequencies);
    SGM_REQUIRE(response);
    return SGM_OK;
}

static void store(double *response, int64_t index, double complex value)
{
    response[2 * index] = creal(value);
    response[2 * index + 1] = cimag(value);
}

sgm_status sgm_freqz(const double *taps, int64_t tap_count, double rate, const double *frequencies,
                     int64_t count, double *response)
{
    if (tap_count < 1 || tap_count > SGM_MAX_TAPS)
        return sgm_fail(tap_count < 1 ? SGM_ERROR_ARGUMENT : SGM_ERROR_LIMIT,
                        "%" PRId64 " taps; a filter has 1 to %d", tap_count, SGM_MAX_TAPS);
    SGM_REQUIRE(taps);
    SGM_TRY(check_frequencies(rate, frequencies, count, response));
    for (int64_t i = 0; i < count; i++) {
        const double complex delay = cexp(-2 * M_PI * (frequencies[i] / rate) * I);
        double complex sum = 0;
        for (int64_t k = tap_count - 1; k >= 0; k--)
            sum = sum * delay + taps[k];
        store(response, i, sum);
    }
    return SGM_OK;
}

/* c0 z + c1 + c2 / z on the unit circle, given the sine and cosine of half z's angle. It is taken
 * relative to the value at 1 or -1, because the terms cancel there when roots lie close by. */
static double complex quadratic_at(const double *c, double sine, double cosine)
{
    const double outer = 2 * (c[0] + c[2]);
    const double real = fabs(sine) < fabs(cosine) ? (c[1] + c[0] + c[2]) - outer * sine * sine
                                                  : (c[1] - c[0] - c[2]) + outer * cosine * cosine;
    return real + (c[0] - c[2]) * 2 * sine * cosine * I;
}

sgm_status sgm_sosfreqz(const double *sections, int section_count, double rate,
                        const double *frequencies, int64_t count, double *response)
{
    SGM_TRY(sgm_sos_check_numbers(sections, section_count));
    SGM_TRY(check_frequencies(rate, frequencies, count, response));
    for (int64_t i = 0; i < count; i++) {
        const double sine = sin(M_PI * (frequencies[i] / rate));
        const double cosine = cos(M_PI * (frequencies[i] / rate));
        double complex product = 1;
        for (int s = 0; s < section_count; s++) {
            const double *b = sections + s * SGM_SECTION_SIZE;
            product *= quadratic_at(b, sine, cosine) / quadratic_at(b + 3, sine, cosine);
        }
        store(response, i, product);
    }
    return SGM_OK;
}
