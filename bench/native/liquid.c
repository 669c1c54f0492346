/* liquid-dsp's causal FIRs, on planar float32 rows. Each returns 0 on success. */
#include <liquid/liquid.h>
#include <stdint.h>

int fir_direct(float *x, float *y, int64_t rows, int64_t length, float *taps, int64_t count)
{
    firfilt_rrrf filter = firfilt_rrrf_create(taps, (unsigned)count);
    if (!filter)
        return 1;
    for (int64_t row = 0; row < rows; row++) {
        firfilt_rrrf_reset(filter);
        firfilt_rrrf_execute_block(filter, x + row * length, (unsigned)length, y + row * length);
    }
    return firfilt_rrrf_destroy(filter);
}

/* `block` divides the length. */
int fir_fft(float *x, float *y, int64_t rows, int64_t length, float *taps, int64_t count,
            int64_t block)
{
    fftfilt_rrrf filter = fftfilt_rrrf_create(taps, (unsigned)count, (unsigned)block);
    if (!filter)
        return 1;
    for (int64_t row = 0; row < rows; row++) {
        fftfilt_rrrf_reset(filter);
        for (int64_t at = row * length; at < (row + 1) * length; at += block)
            fftfilt_rrrf_execute(filter, x + at, y + at);
    }
    return fftfilt_rrrf_destroy(filter);
}
