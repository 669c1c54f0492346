#include "ops/iir/delta.h"

#include "ops/iir/gains.h"

#include <math.h>
#include <string.h>

/* Half a unit in float32's last place. */
#define ROUNDING 0x1p-24

static double sign_of(const sgm_biquad *s)
{
    return s->a1 > 0 ? -1 : 1;
}

static sgm_delta_section section_of(const sgm_biquad *s, double sign, int exponent)
{
    return (sgm_delta_section){
        .b0 = ldexp(s->b0, exponent),
        .p1 = ldexp(2 * sign * s->b0 + s->b1, exponent),
        .p2 = ldexp(sign * sign * s->b0 + sign * s->b1 + s->b2, exponent),
        .q1 = -(2 * sign + s->a1),
        .q2 = -(sign * sign + sign * s->a1 + s->a2),
        .sign = sign,
    };
}

/* A section rounds values as large as 2^level. Each error goes round its poles, and then through
 * the later sections; the frequency at which that comes out largest counts. Without compensation
 * the states' rounding adds to that of the coefficients and the increments. */
static void add_errors(sgm_delta *delta, const sgm_biquad *s, const sgm_gains *all, double level)
{
    const sgm_delta_section own = section_of(s, sign_of(s), 0);
    const double peak = sgm_gains_peak(all, all->whole);
    double plain = 0;
    double compensated = 0;
    for (int k = 0; k < all->count; k++) {
        const double w = all->frequencies[k];
        const double step = 2 * (own.sign > 0 ? w : 1) / hypot(1, w); /* |z - sign| */
        const double later = exp2(level + all->whole[k] - all->before[k] - peak);
        const double gain = ROUNDING * later / sgm_quadratic_magnitude(1, s->a1, s->a2, w);
        const double of_increments = (fabs(own.q1) + step) * step + fabs(own.q2);
        compensated = fmax(compensated, gain * of_increments);
        plain = fmax(plain, gain * (of_increments + step + fabs(own.q1)));
    }
    delta->plain_error = hypot(delta->plain_error, plain);
    delta->compensated_error = hypot(delta->compensated_error, compensated);
}

static void set_steady(sgm_delta *delta, const sgm_iir *iir)
{
    memcpy(delta->steady, iir->steady, sizeof delta->steady);
    sgm_delta_from_scipy(delta, delta->steady);
}

sgm_delta sgm_delta_of(const sgm_iir *iir)
{
    if (iir->is_unstable) {
        sgm_delta unscaled = sgm_delta_unscaled(iir, true);
        unscaled.peak_gain = unscaled.plain_error = unscaled.compensated_error = INFINITY;
        return unscaled;
    }
    sgm_delta delta = {.count = iir->count, .states = 2 * iir->count};
    sgm_gains all = sgm_gains_of(iir);
    const double peak = sgm_gains_peak(&all, all.whole);
    const bool is_silent = peak < SGM_SILENT / 2;
    delta.peak_gain = exp2(peak);
    double level = 0;
    for (int i = 0; i < iir->count; i++) {
        const sgm_biquad *s = &iir->sections[i];
        const double direct = level + log2(fabs(s->b0));
        sgm_gains_pass(&all, s);
        level = sgm_gains_peak(&all, all.before);
        delta.exponents[i] = i == iir->count - 1 || is_silent ? 0 : (int)-round(level);
        delta.sections[i] =
            section_of(s, sign_of(s), delta.exponents[i] - (i ? delta.exponents[i - 1] : 0));
        if (!is_silent)
            add_errors(&delta, s, &all, fmax(level, direct));
    }
    set_steady(&delta, iir);
    return delta;
}

sgm_delta sgm_delta_unscaled(const sgm_iir *iir, bool has_signs)
{
    sgm_delta delta = {.count = iir->count, .states = 2 * iir->count};
    for (int i = 0; i < iir->count; i++) {
        const sgm_biquad *s = &iir->sections[i];
        delta.sections[i] = section_of(s, has_signs ? sign_of(s) : 0, 0);
    }
    set_steady(&delta, iir);
    return delta;
}

void sgm_delta_from_scipy(const sgm_delta *delta, double *state)
{
    for (int i = 0; i < delta->count; i++, state += 2) {
        state[1] = ldexp(state[1] + delta->sections[i].sign * state[0], delta->exponents[i]);
        state[0] = ldexp(state[0], delta->exponents[i]);
    }
}

void sgm_delta_to_scipy(const sgm_delta *delta, double *state)
{
    for (int i = 0; i < delta->count; i++, state += 2) {
        state[1] = ldexp(state[1] - delta->sections[i].sign * state[0], -delta->exponents[i]);
        state[0] = ldexp(state[0], -delta->exponents[i]);
    }
}

double sgm_delta_step(const sgm_delta *delta, double *state, double x)
{
    for (int i = 0; i < delta->count; i++, state += 2) {
        const sgm_delta_section *s = &delta->sections[i];
        const double y = s->b0 * x + state[0];
        state[0] = s->sign * state[0] + (s->p1 * x + s->q1 * y + state[1]);
        state[1] = s->sign * state[1] + (s->p2 * x + s->q2 * y);
        x = y;
    }
    return x;
}

void sgm_delta_matrix(const sgm_delta *delta, double *matrix)
{
    for (int column = 0; column < delta->states; column++) {
        double state[2 * SGM_MAX_SECTIONS] = {0};
        state[column] = 1;
        (void)sgm_delta_step(delta, state, 0);
        for (int row = 0; row < delta->states; row++)
            matrix[row * delta->states + column] = state[row];
    }
}

void sgm_delta_multiply(const sgm_delta *delta, const double *a, const double *b, double *product)
{
    const int64_t n = delta->states;
    memset(product, 0, (size_t)(n * n) * sizeof *product);
    for (int64_t i = 0; i < n; i++)
        for (int64_t k = 0; k < n; k++)
            for (int64_t j = 0; a[i * n + k] != 0 && j < n; j++)
                product[i * n + j] += a[i * n + k] * b[k * n + j];
}
