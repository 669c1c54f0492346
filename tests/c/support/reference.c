#include "support/reference.h"

#include <stdlib.h>

/* Folds one reflection at a time, as the edge modes are defined. */
double extended(const exact *x, int64_t samples, sgm_edge edge, int64_t t)
{
    const int64_t last = samples - 1;
    double sign = 1;
    double shift = 0;
    while (t < 0 || t > last) {
        const int64_t end = t < 0 ? 0 : last;
        if (edge == SGM_EDGE_ZEROS)
            return 0;
        if (edge == SGM_EDGE_NEAREST || samples == 1)
            return (double)x[end];
        if (edge == SGM_EDGE_ODD) {
            shift += sign * 2 * (double)x[end];
            sign = -sign;
        }
        t = 2 * end - t + (edge != SGM_EDGE_REFLECT ? 0 : t < 0 ? -1 : 1);
    }
    return shift + sign * (double)x[t];
}

exact *reference_fir_every(int64_t step, const exact *x, int64_t channels, int64_t samples,
                           const sgm_fir_options *options)
{
    const int64_t taps = options->tap_count;
    const int64_t lead = options->phase == SGM_CENTRED ? (taps - 1) / 2 : 0;
    exact *y = calloc((size_t)(channels * samples + 1), sizeof *y);
    double *padded = calloc((size_t)(samples + taps), sizeof *padded);
    assert_true(y && padded);
    for (int64_t c = 0; c < channels && samples > 0; c++) {
        for (int64_t i = 0; i < samples + taps - 1; i++)
            padded[i] = extended(x + c * samples, samples, options->edge, i + lead - (taps - 1));
        for (int64_t t = 0; t < samples; t += step) {
            double sum = 0;
            for (int64_t k = 0; k < taps; k++)
                sum +=
                    options->taps[options->reverse ? taps - 1 - k : k] * padded[t + taps - 1 - k];
            y[c * samples + t] = sum;
        }
    }
    free(padded);
    return y;
}

exact *reference_fir(const exact *x, int64_t channels, int64_t samples,
                     const sgm_fir_options *options)
{
    return reference_fir_every(1, x, channels, samples, options);
}
