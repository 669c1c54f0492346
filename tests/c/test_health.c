/* Judging the channels of an array. tests/python/test_cli_channels.py has NumPy judge the levels.
 */
#include "support/guarded.h"

#include <math.h>
#include <stdlib.h>

enum {
    CHANNELS = 8
};

static void judge(sgm_device *device, exact *x, int64_t channels, int64_t samples,
                  const sgm_signal *signal, const sgm_channel_health *health)
{
    guarded input = guarded_make(device, SGM_F32, channels, samples, 1, random_placement());
    guarded_put(&input, x);
    assert_ok(sgm_judge_channels(device, &input.array, signal, NULL, health));
    guarded_free(&input);
    free(x);
}

/* Even noise from -1 to 1 has a MAD of a half. */
static void each_kind_of_channel_is_told(void **state)
{
    static const double gains[CHANNELS] = {1, 0.1, 1, 10, 0, 1, 1, 50};
    static const sgm_channel_state states[CHANNELS] = {
        SGM_CHANNEL_GOOD, SGM_CHANNEL_DEAD,       SGM_CHANNEL_GOOD, SGM_CHANNEL_NOISY,
        SGM_CHANNEL_DEAD, SGM_CHANNEL_NON_FINITE, SGM_CHANNEL_GOOD, SGM_CHANNEL_SKIPPED};
    const int64_t samples = 20003;
    exact *x = noise_values(CHANNELS * samples, 1);
    for (int64_t i = 0; i < CHANNELS * samples; i++)
        x[i] = 100 + x[i] * gains[i / samples];
    for (int64_t t = 0; t < samples; t += 100)
        x[2 * samples + t] = -1e4; /* spikes */
    x[6 * samples - 1] = INFINITY;
    sgm_signal *signal = NULL;
    assert_ok(sgm_signal_create(SGM_F32, CHANNELS, samples, 0, &signal));
    sgm_channel other = SGM_CHANNEL_DEFAULTS;
    other.kind = SGM_CHANNEL_AUXILIARY;
    assert_ok(sgm_signal_set_channel(signal, CHANNELS - 1, &other));
    const sgm_channel_health health = {sizeof health, (sgm_channel_state[CHANNELS]){0},
                                       (double[CHANNELS]){0}, (double[CHANNELS]){0}};
    judge(*state, x, CHANNELS, samples, signal, &health);
    for (int c = 0; c < CHANNELS; c++) {
        assert_int_equal(health.states[c], states[c]);
        check(fabs(health.levels[c] - gains[c] * 0.5 / 0.6745) <= 0.04 * gains[c],
              "channel %d has the level %g", c, health.levels[c]);
        check(c == CHANNELS - 1 ? isnan(health.ratios[c])
                                : fabs(health.ratios[c] - gains[c]) <= 0.05 * gains[c],
              "channel %d has the ratio %g", c, health.ratios[c]);
    }
    sgm_signal_free(signal);
}

static void two_channels_are_not_compared(void **state)
{
    exact *x = noise_values(200, 1);
    for (int t = 0; t < 100; t++)
        x[t] *= 100;
    /* As from a program whose headers knew of no more than the states. */
    const sgm_channel_health health = {
        offsetof(sgm_channel_health, levels),
        (sgm_channel_state[]){SGM_CHANNEL_NON_FINITE, SGM_CHANNEL_NON_FINITE}, (double[2]){0},
        NULL};
    judge(*state, x, 2, 100, NULL, &health);
    assert_true(health.states[0] == SGM_CHANNEL_GOOD && health.states[1] == SGM_CHANNEL_GOOD);
    assert_true(health.levels[0] == 0);
}

static void bad_requests_are_refused(void **state)
{
    float samples[32] = {0};
    const sgm_channel_health health = SGM_CHANNEL_HEALTH_DEFAULTS;
    sgm_array x = sgm_planar(samples, SGM_F32, 2, 0);
    assert_refused(sgm_judge_channels(*state, &x, NULL, NULL, &health), SGM_ERROR_ARGUMENT,
                   "0 samples");
    x = sgm_planar(samples, SGM_I16, 2, 16);
    assert_refused(sgm_judge_channels(*state, &x, NULL, NULL, &health), SGM_ERROR_ARGUMENT,
                   "int16");
    x.type = SGM_F32;
    const sgm_health_options options = {sizeof options, 0.5, 1};
    assert_refused(sgm_judge_channels(*state, &x, NULL, &options, &health), SGM_ERROR_ARGUMENT,
                   "noisy_above 1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_channel_is_told),
        cmocka_unit_test(two_channels_are_not_compared),
        cmocka_unit_test(bad_requests_are_refused),
    };
    return run_on_devices(tests, SGM_COUNT_OF(tests));
}
