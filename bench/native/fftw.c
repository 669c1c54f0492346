/* FFTW's forward transform of complex64 rows, out of place. It holds one plan at a time. Each
 * function returns 0 on success. */
#include <fftw3.h>
#include <stdint.h>

static fftwf_plan current;

/* Plans `rows` rows at once, and overwrites both arrays as it measures. */
int plan(fftwf_complex *x, fftwf_complex *y, int64_t rows, int64_t length)
{
    const int n = (int)length;
    if (current)
        fftwf_destroy_plan(current);
    current = fftwf_plan_many_dft(1, &n, (int)rows, x, NULL, 1, n, y, NULL, 1, n, FFTW_FORWARD,
                                  FFTW_MEASURE | FFTW_PRESERVE_INPUT);
    return !current;
}

/* Runs the plan so many times, each `step` values past the last. */
int run(fftwf_complex *x, fftwf_complex *y, int64_t times, int64_t step)
{
    for (int64_t i = 0; i < times; i++)
        fftwf_execute_dft(current, x + i * step, y + i * step);
    return 0;
}
