/* Each stated limit, just past it and far past it, under a cap on memory and time. The arrays have
 * no data, and the tables one value, so nothing may be read before the refusal. */
#include "base/sizes.h"
#include "support/unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#define SPARE_BYTES (400 * SGM_MIB)
#define FAR ((int64_t)1 << 30)

static const double one[] = {1};
static sgm_device *cpu;
static sgm_plan *plan;
static sgm_array input;

/* Defines a function that plans an operation, with `n` in some of its options. */
#define PLANNER(name, operation, options_name, defaults, ...)  \
    static sgm_status name(int64_t n)                          \
    {                                                          \
        sgm_##options_name##_options o = defaults;             \
        __VA_ARGS__;                                           \
        return sgm_##operation##_plan(cpu, &input, &o, &plan); \
    }

/* clang-format off */
PLANNER(fir_taps, fir, fir, SGM_FIR_DEFAULTS, o.taps = one; o.tap_count = n)
PLANNER(convolve_taps, convolve, convolve, SGM_CONVOLVE_DEFAULTS, o.taps = one; o.tap_count = n)
PLANNER(upfirdn_taps, upfirdn, upfirdn, SGM_UPFIRDN_DEFAULTS, o.taps = one; o.tap_count = n)
PLANNER(up, resample_poly, resample_poly, SGM_RESAMPLE_POLY_DEFAULTS, o.up = n; o.down = 3)
PLANNER(down, resample_poly, resample_poly, SGM_RESAMPLE_POLY_DEFAULTS, o.up = 3; o.down = n)
PLANNER(decimation, decimate, decimate, SGM_DECIMATE_DEFAULTS, o.factor = n)
PLANNER(sections, iir, iir, SGM_IIR_DEFAULTS, o.sections = one; o.section_count = (int)n)
PLANNER(median_width, median, median, SGM_MEDIAN_DEFAULTS, o.width = n | 1)
PLANNER(delay, delay, delay, SGM_DELAY_DEFAULTS, const double by = (double)n; o.delays = &by; o.delay_count = 1)
PLANNER(points, density, density, SGM_DENSITY_DEFAULTS, o.points = n)
PLANNER(shares, quantile, quantile, SGM_QUANTILE_DEFAULTS, o.shares = one; o.share_count = n)
PLANNER(bins, histogram, histogram, SGM_HISTOGRAM_DEFAULTS, o.bins = n; o.high = 1)
PLANNER(segment, welch, spectrum, SGM_SPECTRUM_DEFAULTS, o.segment = n)
PLANNER(fft_length, stft, spectrum, SGM_SPECTRUM_DEFAULTS, o.fft_length = n)
/* clang-format on */

static sgm_status transform(int64_t n)
{
    const sgm_array frames = sgm_planar(NULL, SGM_C64, 1, n);
    return sgm_fft_plan(cpu, &frames, &frames, NULL, &plan);
}

static sgm_status covariance(int64_t n)
{
    const sgm_array wide = sgm_planar(NULL, SGM_F32, n, SGM_MIB);
    return sgm_covariance_plan(cpu, &wide, NULL, &plan);
}

static sgm_status channels(int64_t n)
{
    sgm_signal *signal = NULL;
    return sgm_signal_create(SGM_F32, n, 1, 0, &signal);
}

/* Zeros do not count, so these must be read. */
static sgm_status weights(int64_t n)
{
    (void)n;
    sgm_channel_matrix_options options = SGM_CHANNEL_MATRIX_DEFAULTS;
    options.rows = SGM_MAX_WEIGHTS / input.size[0] + 1;
    const int64_t count = options.rows * input.size[0];
    double *values = malloc((size_t)count * sizeof *values);
    assert_non_null(values);
    for (int64_t i = 0; i < count; i++)
        values[i] = 1;
    options.weights = values;
    const sgm_status status = sgm_channel_matrix_plan(cpu, &input, &options, &plan);
    free(values);
    return status;
}

/* All the channels lie on a line, within each other's rings. */
static sgm_status ring_channels(int64_t n)
{
    const sgm_array wide = sgm_planar(NULL, SGM_F32, sgm_min(n, SGM_MAX_CHANNELS), SGM_MIB);
    double *positions = calloc((size_t)wide.size[0], 3 * sizeof *positions);
    assert_non_null(positions);
    for (int64_t i = 0; i < wide.size[0]; i++)
        positions[3 * i] = (double)i;
    sgm_reference_options options = SGM_REFERENCE_DEFAULTS;
    options.positions = positions;
    options.outer = 1e6;
    const sgm_status status = sgm_reference_plan(cpu, &wide, &options, &plan);
    free(positions);
    return status;
}

static const struct {
    sgm_status (*ask)(int64_t n);
    int64_t most;
} limits[] = {
    {fir_taps, SGM_MAX_TAPS},
    {convolve_taps, SGM_MAX_TAPS},
    {upfirdn_taps, SGM_MAX_TAPS},
    {up, SGM_MAX_FACTOR},
    {down, SGM_MAX_FACTOR},
    {decimation, SGM_MAX_FACTOR},
    {sections, SGM_MAX_SECTIONS},
    {median_width, SGM_MAX_MEDIAN_WIDTH},
    {delay, SGM_MAX_DELAY},
    {points, SGM_MAX_DENSITY_POINTS},
    {shares, SGM_MAX_QUANTILES},
    {bins, SGM_MAX_BINS},
    {segment, SGM_MAX_FFT_LENGTH},
    {fft_length, SGM_MAX_FFT_LENGTH},
    {weights, SGM_MAX_WEIGHTS},
    {transform, SGM_MAX_FFT_LENGTH},
    {covariance, SGM_MAX_COVARIANCE_CHANNELS},
    {channels, SGM_MAX_CHANNELS},
    {ring_channels, 4096},
};

/* A sanitizer has taken terabytes of addresses by now, so the cap starts from what is in use. */
static void cap(void)
{
    assert_int_equal(setrlimit(RLIMIT_CPU, &(struct rlimit){30, 30}), 0);
    char text[64] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file)
        return;
    assert_non_null(fgets(text, sizeof text, file));
    fclose(file);
    const rlim_t bytes = (rlim_t)(strtoll(text, NULL, 10) * sysconf(_SC_PAGESIZE) + SPARE_BYTES);
    assert_int_equal(setrlimit(RLIMIT_AS, &(struct rlimit){bytes, bytes}), 0);
}

static void each_limit_refuses_at_once(void **state)
{
    (void)state;
    sgm_device_options options = SGM_DEVICE_DEFAULTS;
    options.threads = 1;
    assert_ok(sgm_device_open_with("cpu", &options, &cpu));
    input = sgm_planar(NULL, SGM_F32, 512, 4 * FAR);
    cap();
    int wrong = 0;
    for (int i = 0; i < 2 * SGM_COUNT_OF(limits); i++) {
        const sgm_status status = limits[i / 2].ask(i % 2 ? FAR : limits[i / 2].most + 1);
        if (status != SGM_ERROR_LIMIT) {
            print_error("limit %d gave %d: %s\n", i / 2, (int)status, sgm_last_error());
            wrong++;
        }
    }
    sgm_device_close(cpu);
    assert_int_equal(wrong, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_limit_refuses_at_once)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
