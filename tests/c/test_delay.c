#include "support/reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MOST_CHANNELS 70

typedef struct delay_case {
    sgm_device *device;
    sgm_type type;
    int64_t channels, samples;
    placement from, to;
    sgm_delay_options options;
    double bound; /* of each value's error, in place of the usual accuracy */
    sgm_range checked;
    guarded input;
    const exact *wanted;
} delay_case;

static double delay_of(const delay_case *own, int64_t channel)
{
    return own->options.delays[channel % own->options.delay_count];
}

static sgm_status make_plan(void *data, const char *candidate, sgm_plan **plan)
{
    delay_case *own = data;
    own->options.candidate = candidate;
    return sgm_delay_plan(own->device, &own->input.array, &own->options, plan);
}

static void try_plan(void *data, const sgm_plan *plan)
{
    const delay_case *own = data;
    /* The tiles differ only in sizes that test_fir.c tries, and each is a compile. */
    if (!is_full_run() && strcmp(sgm_plan_choice(plan), "tiled-12") == 0)
        return;
    guarded output = guarded_make(own->device, own->type, own->channels, own->samples, 1, own->to);
    assert_ok(sgm_run(plan, &own->input.array, &output.array));
    exact *got = guarded_take(&output);
    for (int64_t c = 0; c < own->channels; c++) {
        const exact *row = got + c * own->samples;
        const exact *wanted = own->wanted + c * own->samples;
        for (int64_t t = own->checked.begin; t < own->checked.end; t++)
            check(fabsl(row[t] - wanted[t]) <= own->bound, "channel %ld is off by %g at %ld",
                  (long)c, (double)(row[t] - wanted[t]), (long)t);
        if (own->bound > 0)
            continue;
        /* What an odd edge computes is rounded. */
        if (delay_of(own, c) == floor(delay_of(own, c)) && own->options.edge != SGM_EDGE_ODD)
            check_equal(row, wanted, own->samples);
        else
            check_close(row, wanted, own->samples, accuracy_of(own->type), 1);
    }
    free(got);
}

/* The filter that the documents state. */
static exact reference(const delay_case *own, const exact *x, double delay, int64_t t)
{
    const int64_t whole = (int64_t)floor(delay);
    if (delay == (double)whole)
        return extended(x, own->samples, own->options.edge, t - whole);
    double sum = 0;
    double gain = 0;
    for (int k = -16; k < 16; k++) {
        const double time = k + (delay - (double)whole);
        const double tap = (k % 2 ? -1 : 1) / time * exp(9.8 * sqrt(1 - time * time / 256));
        sum += tap * extended(x, own->samples, own->options.edge, t - whole + k);
        gain += tap;
    }
    return sum / gain;
}

static void run_on_noise(delay_case own, bool with_holes)
{
    describe_case("%s %ld x %ld, %ld delays from %g, edge %d, from %d/%d to %d/%d",
                  sgm_type_name(own.type), (long)own.channels, (long)own.samples,
                  (long)own.options.delay_count, own.options.delays[0], own.options.edge,
                  own.from.arrangement, own.from.on_device, own.to.arrangement, own.to.on_device);
    const int64_t count = own.channels * own.samples;
    exact *x = noise_values(count, 1);
    for (int i = 0; with_holes && count > 0 && i < 3; i++)
        x[random_between(0, count - 1)] = NAN;
    own.input = guarded_make(own.device, own.type, own.channels, own.samples, 1, own.from);
    guarded_put(&own.input, x);
    exact *wanted = calloc((size_t)count + 1, sizeof *wanted);
    for (int64_t i = 0; i < count; i++) {
        const int64_t c = i / own.samples;
        wanted[i] = reference(&own, x + c * own.samples, delay_of(&own, c), i % own.samples);
    }
    own.wanted = wanted;
    for_each_candidate(&own, make_plan, try_plan);
    guarded_free(&own.input);
    free(wanted);
    free(x);
}

static void random_delays_match_the_reference(void **state)
{
    static const int64_t channels[] = {1, 33, MOST_CHANNELS, 2, 3, 17};
    static const int64_t samples[] = {0, 1, 2, 7, 64, 255, 700, 2561};
    /* The others would each be more compiles. */
    const bool is_thorough = is_cpu(*state) || is_full_run();
    for (int i = 0; i < case_count(30); i++) {
        delay_case own = {*state, is_thorough ? random_precision(*state) : SGM_F32,
                          channels[random_between(0, is_thorough ? 5 : 2)], random_of(samples),
                          .options = SGM_DELAY_DEFAULTS};
        own.samples = sgm_min(own.samples, 20000 / own.channels);
        double delays[MOST_CHANNELS];
        const double spread = one_in(2) ? 1 : 100;
        for (int c = 0; c < MOST_CHANNELS; c++)
            delays[c] = one_in(4) ? round(spread * random_noise()) : spread * random_noise();
        own.options.delays = delays;
        own.options.delay_count = one_in(4) ? 1 : own.channels;
        own.options.edge = (sgm_edge)random_between(SGM_EDGE_ZEROS, SGM_EDGE_ODD);
        own.from = random_placement();
        own.to = one_in(2) ? own.from : random_placement();
        set_cramped(own.device, one_in(3));
        run_on_noise(own, one_in(3));
    }
}

/* Each channel is sampled late by its delay, which therefore gives the tone as it was. */
static void tones_are_right_to_four_tenths_of_the_rate(void **state)
{
    enum {
        CHANNELS = 65,
        SAMPLES = 200
    };
    static exact x[CHANNELS * SAMPLES];
    static exact wanted[CHANNELS * SAMPLES];
    double delays[CHANNELS];
    for (int64_t c = 0; c < CHANNELS; c++) {
        const double frequency = (const double[]){0, 1000.0 / 30000, 0.2, 0.39, 0.4}[c / 13];
        delays[c] = (double)(c % 13) / 13;
        for (int t = 0; t < SAMPLES; t++) {
            x[c * SAMPLES + t] = cos(2 * M_PI * frequency * (t + delays[c]));
            wanted[c * SAMPLES + t] = cos(2 * M_PI * frequency * t);
        }
    }
    delay_case own = {*state,
                      SGM_F32,
                      CHANNELS,
                      SAMPLES,
                      .options = SGM_DELAY_DEFAULTS,
                      .bound = 5e-5,
                      .checked = {16, SAMPLES - 16},
                      .wanted = wanted};
    own.options.delays = delays;
    own.options.delay_count = CHANNELS;
    own.input = guarded_make(own.device, own.type, CHANNELS, SAMPLES, 1, own.from);
    guarded_put(&own.input, x);
    for_each_candidate(&own, make_plan, try_plan);
    guarded_free(&own.input);
}

static void bad_delays_are_refused(void **state)
{
    const sgm_array x = sgm_planar(NULL, SGM_F32, 3, 100);
    sgm_plan *plan = NULL;
    sgm_delay_options options = SGM_DELAY_DEFAULTS;
    options.delay_count = 2;
    assert_refused(sgm_delay_plan(*state, &x, &options, &plan), SGM_ERROR_ARGUMENT, "1, or 3");
    options.delay_count = 3;
    assert_refused(sgm_delay_plan(*state, &x, &options, &plan), SGM_ERROR_ARGUMENT, "NULL");
    options.delays = (const double[]){0, 1, NAN};
    assert_refused(sgm_delay_plan(*state, &x, &options, &plan), SGM_ERROR_ARGUMENT, "nan");
    options.delays = (const double[]){0, -1e7, 1};
    assert_refused(sgm_delay_plan(*state, &x, &options, &plan), SGM_ERROR_LIMIT, "4194304");
    assert_null(plan);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_delays_match_the_reference),
        cmocka_unit_test(tones_are_right_to_four_tenths_of_the_rate),
        cmocka_unit_test(bad_delays_are_refused),
    };
    return run_on_devices(tests, SGM_COUNT_OF(tests));
}
