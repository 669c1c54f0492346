/* What only filtering by FFT can get wrong: the seams between blocks, and values that a transform
 * would spread. A GPU compiles kernels for each block size, so few numbers of taps are used. */
#include "support/reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define USUAL_TAPS 129
#define USUAL_SAMPLES 9001

/* Bounds the products that the reference sums for a channel. It skips outputs past this. */
#define MOST_PRODUCTS 20000000

typedef struct filtering {
    sgm_device *device;
    sgm_type type;
    int64_t channels, samples;
    int64_t planned; /* the length that the plan expects */
    placement where;
    sgm_fir_options options;
    double *taps;
    exact *x, *wanted;
    int64_t step; /* between the outputs that are compared */
    guarded input;
    int tried;
} filtering;

/* Noise through noise, which a test may change before it calls run(). */
static filtering noise_case(sgm_device *device, int64_t channels, int64_t samples, int64_t taps)
{
    filtering own = {device, SGM_F32, channels, samples, samples, .options = SGM_FIR_DEFAULTS};
    own.taps = malloc((size_t)taps * sizeof *own.taps);
    assert_non_null(own.taps);
    for (int64_t k = 0; k < taps; k++)
        own.taps[k] = random_noise();
    own.options.taps = own.taps;
    own.options.tap_count = taps;
    own.options.phase = SGM_CENTRED;
    own.x = noise_values(channels * samples, 1);
    return own;
}

static sgm_status make_plan(void *data, const char *candidate, sgm_plan **plan)
{
    filtering *own = data;
    sgm_array hint = own->input.array;
    hint.size[1] = own->planned;
    own->options.candidate = candidate;
    return sgm_fir_plan(own->device, &hint, &own->options, plan);
}

/* Each channel is held to its own size, so that nothing may leak in from a louder one. */
static void check_channel(const filtering *own, exact *got, const exact *wanted)
{
    for (int64_t t = 0; t < own->samples; t++) {
        if (t % own->step)
            got[t] = 0;
        check(!isinf(wanted[t]) || got[t] == wanted[t], "value %ld is %Lg; it should be %Lg",
              (long)t, got[t], wanted[t]);
    }
    const double floor = own->samples < 100 ? sqrt((double)own->options.tap_count) : 0;
    check_close(got, wanted, own->samples, accuracy_of(own->type), floor);
}

static void try_plan(void *data, const sgm_plan *plan)
{
    filtering *own = data;
    if (strncmp(sgm_plan_choice(plan), "fft", 3) != 0)
        return;
    guarded output =
        guarded_make(own->device, own->type, own->channels, own->samples, 1, own->where);
    assert_ok(sgm_run(plan, &own->input.array, &output.array));
    exact *got = guarded_take(&output);
    for (int64_t c = 0; c < own->channels; c++)
        check_channel(own, got + c * own->samples, own->wanted + c * own->samples);
    free(got);
    own->tried++;
}

/* Frees the case. */
static void run(filtering own)
{
    describe_case("%s %ld x %ld planned as %ld, %ld taps, phase %d, edge %d, arrangement %d",
                  sgm_type_name(own.type), (long)own.channels, (long)own.samples, (long)own.planned,
                  (long)own.options.tap_count, own.options.phase, own.options.edge,
                  own.where.arrangement);
    own.input = guarded_make(own.device, own.type, own.channels, own.samples, 1, own.where);
    guarded_put(&own.input, own.x);
    own.step = (own.samples * own.options.tap_count / MOST_PRODUCTS) | 1;
    own.wanted = reference_fir_every(own.step, own.x, own.channels, own.samples, &own.options);
    if (for_each_candidate(&own, make_plan, try_plan))
        check(own.tried > 0, "every FFT candidate declined");
    guarded_free(&own.input);
    free(own.wanted);
    free(own.x);
    free(own.taps);
}

static bool may_vary(const sgm_device *device)
{
    return is_cpu(device) || is_full_run();
}

static filtering random_case(sgm_device *device)
{
    static const int64_t channels[] = {1, 2, 3, 17};
    static const int64_t taps[] = {64, 65, 101, USUAL_TAPS, 400, 513, 1000};
    const bool varied = may_vary(device);
    filtering own = noise_case(device, varied ? random_of(channels) : 2,
                               varied ? random_between(1, USUAL_SAMPLES) : USUAL_SAMPLES,
                               varied ? random_of(taps) : USUAL_TAPS);
    own.options.phase = (sgm_phase)random_between(SGM_CAUSAL, SGM_CENTRED);
    own.options.edge = (sgm_edge)random_between(SGM_EDGE_ZEROS, SGM_EDGE_ODD);
    if (varied) {
        own.type = random_precision(device);
        own.where = random_placement();
    }
    return own;
}

static void every_edge_works_at_any_length(void **state)
{
    static const int64_t samples[] = {1, 2, USUAL_TAPS - 1, USUAL_SAMPLES};
    for (sgm_edge edge = SGM_EDGE_ZEROS; edge <= SGM_EDGE_ODD; edge++) {
        for (int i = 0; i < SGM_COUNT_OF(samples); i++) {
            filtering own = noise_case(*state, 2, samples[i], USUAL_TAPS);
            own.planned = may_vary(*state) ? samples[i] : USUAL_SAMPLES;
            own.options.edge = edge;
            run(own);
        }
    }
}

static void a_call_may_be_longer_or_shorter_than_planned(void **state)
{
    if (!may_vary(*state))
        skip();
    for (int i = 0; i < case_count(12); i++) {
        filtering own = random_case(*state);
        own.planned = one_in(2) ? random_between(1, 100) : 1 << 20;
        run(own);
    }
}

static void holes_spoil_only_the_outputs_that_touch_them(void **state)
{
    static const double holes[] = {NAN, INFINITY, -INFINITY};
    for (int i = 0; i < case_count(20); i++) {
        filtering own = random_case(*state);
        for (int64_t left = random_between(1, 6); left > 0; left--) {
            exact *channel = own.x + random_between(0, own.channels - 1) * own.samples;
            const int64_t places[] = {0, own.samples - 1, random_between(0, own.samples - 1)};
            const int64_t first = places[sgm_min(random_between(0, 5), 2)];
            const int64_t end = sgm_min(first + (one_in(4) ? 2500 : 1), own.samples);
            const double hole = random_of(holes);
            for (int64_t t = first; t < end; t++)
                channel[t] = hole;
        }
        run(own);
    }
}

static void a_loud_channel_leaves_a_quiet_one_alone(void **state)
{
    for (arrangement kind = PLANAR; kind <= INTERLEAVED; kind++) {
        filtering own = noise_case(*state, 2, USUAL_SAMPLES, USUAL_TAPS);
        own.where.arrangement = kind;
        for (int64_t t = 0; t < own.samples; t++)
            own.x[t] *= 1e12;
        run(own);
    }
}

/* The sum of a block would overflow, though no output does. */
static void huge_values_and_taps_do_not_overflow(void **state)
{
    static const double sizes[][2] = {{1e37, 1e-2}, {1e-2, 1e37}};
    for (int i = 0; i < SGM_COUNT_OF(sizes); i++) {
        filtering own = noise_case(*state, 2, USUAL_SAMPLES, USUAL_TAPS);
        for (int64_t t = 0; t < own.channels * own.samples; t++)
            own.x[t] = (own.x[t] + 1) * sizes[i][0];
        for (int64_t k = 0; k < USUAL_TAPS; k++)
            own.taps[k] = (own.taps[k] + 1) * sizes[i][1];
        run(own);
    }
}

static void long_filters_cross_their_seams(void **state)
{
    const int kinds = may_vary(*state) ? 2 : 1;
    for (int kind = 0; kind < kinds; kind++) {
        filtering own = noise_case(*state, 2, 300007, 33001);
        own.planned = 40000;
        own.where.arrangement = kind ? INTERLEAVED : PLANAR;
        own.options.edge = kind ? SGM_EDGE_ODD : SGM_EDGE_MIRROR;
        /* A GPU sums directly around it, which is slow on a software driver. */
        if (may_vary(*state))
            own.x[100000] = NAN;
        run(own);
    }
}

static void the_longest_filter_works(void **state)
{
    if (!is_full_run() || !is_cpu(*state))
        skip();
    filtering own = noise_case(*state, 1, 2000, SGM_MAX_TAPS);
    own.options.edge = SGM_EDGE_NEAREST;
    run(own);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_edge_works_at_any_length),
        cmocka_unit_test(a_call_may_be_longer_or_shorter_than_planned),
        cmocka_unit_test(holes_spoil_only_the_outputs_that_touch_them),
        cmocka_unit_test(a_loud_channel_leaves_a_quiet_one_alone),
        cmocka_unit_test(huge_values_and_taps_do_not_overflow),
        cmocka_unit_test(long_filters_cross_their_seams),
        cmocka_unit_test(the_longest_filter_works),
    };
    return run_on_devices(tests, SGM_COUNT_OF(tests));
}
