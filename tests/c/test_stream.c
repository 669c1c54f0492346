/* Random pipelines, in random blocks and ranges, against the whole signal done plainly. */
#include "support/reference.h"
#include "support/stream_case.h"
#include "support/test_stages.h"

#include <math.h>

#define MOST_TAPS 40

static void add_fir(stream_case *own)
{
    static const char *const edges[] = {"zeros", "nearest", "reflect", "mirror", "odd"};
    double taps[MOST_TAPS];
    sgm_fir_options options = SGM_FIR_DEFAULTS;
    options.taps = taps;
    options.tap_count = random_between(1, MOST_TAPS);
    options.phase = (sgm_phase)random_between(SGM_CAUSAL, SGM_CENTRED);
    options.edge = (sgm_edge)random_between(SGM_EDGE_ZEROS, SGM_EDGE_ODD);
    SAY(own, " fir:");
    double energy = 0;
    for (int k = 0; k < options.tap_count; k++) {
        taps[k] = (double)random_between(-16, 16) / 32;
        energy += taps[k] * taps[k];
        SAY(own, "%g,", taps[k]);
    }
    own->noise_gain *= sqrt(energy);
    SAY(own, "phase=%s,edge=%s", options.phase == SGM_CAUSAL ? "causal" : "zero",
        edges[options.edge]);
    replace_wanted(own, reference_fir(own->wanted, own->channels, own->outputs, &options));
}

static void add_ratio(stream_case *own)
{
    const int64_t up = random_between(1, 4);
    const int64_t down = random_between(1, 9);
    const int64_t outputs = (own->outputs * up + down - 1) / down;
    SAY(own, " ratio:%ld,%ld", (long)up, (long)down);
    exact *y = noise_values(own->channels * outputs, 0);
    for (int64_t j = 0; j < own->channels * outputs; j++) {
        const exact *row = own->wanted + j / outputs * own->outputs;
        const int64_t i = j % outputs * down / up;
        y[j] = row[i] + (i + 1 < own->outputs ? 2 * row[i + 1] : 0);
    }
    change_rate(own, up, down);
    replace_wanted(own, y);
}

static void add_rims(stream_case *own)
{
    const int64_t reach = random_between(1, one_in(4) ? 2000 : 60);
    SAY(own, " rims:%ld", (long)reach);
    exact *y = noise_values(own->channels * own->outputs, 0);
    for (int64_t j = 0; j < own->channels * own->outputs; j++) {
        const int64_t t = j % own->outputs;
        y[j] = (t >= reach ? own->wanted[j - reach] : 0) -
               (t + reach < own->outputs ? own->wanted[j + reach] : 0);
    }
    replace_wanted(own, y);
}

static void add_stage(stream_case *own)
{
    static const char *const in_place[] = {" gain:-1.5", " leak:0.5", " centre"};
    const int64_t kind = random_between(0, own->type == SGM_F64 ? 7 : 2);
    if (kind < 2 || kind > 4) {
        (kind < 2 ? add_fir : kind == 5 ? add_rims : add_ratio)(own);
        return;
    }
    SAY(own, "%s", in_place[kind - 2]);
    for (int64_t c = 0; c < own->channels; c++) {
        exact *row = own->wanted + c * own->outputs;
        exact mean = 0;
        for (int64_t t = 0; t < own->outputs; t++)
            mean += row[t] / (exact)own->outputs;
        for (int64_t t = 0; t < own->outputs; t++)
            row[t] = kind == 2   ? -1.5 * row[t]
                     : kind == 4 ? row[t] - mean
                                 : row[t] + (t ? row[t - 1] / 2 : 0);
    }
}

static void make_case(stream_case *own)
{
    static const int64_t channels[] = {1, 2, 5};
    static const int64_t samples[] = {0, 1, 2, 13, 100, 700};
    own->type = one_in(2) && sgm_device_describe(own->device)->has_float64 ? SGM_F64 : SGM_F32;
    own->channels = random_of(channels);
    own->samples = random_of(samples);
    sgm_signal *signal = make_input(own, 1000);
    for (int64_t stages = random_between(0, 4); stages > 0; stages--)
        add_stage(own);
    describe_case("%s %ld x %ld:%s", sgm_type_name(own->stored), (long)own->channels,
                  (long)own->samples, own->text);
    assert_ok(create_test_pipeline(own->device, signal, own->text, &own->pipeline));
    sgm_signal_free(signal);
}

static void blocks_and_ranges_equal_the_whole_signal(void **state)
{
    int grouped = 0;
    for (int i = 0; i < case_count(is_cpu(*state) ? 400 : 30); i++) {
        stream_case own = {.device = *state, .noise_gain = 1};
        make_case(&own);
        grouped += check_blocks_and_ranges(&own);
    }
    assert_true(grouped > 0 || !is_cpu(*state) || is_brief_run());
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(blocks_and_ranges_equal_the_whole_signal)};
    return run_on_devices(tests, SGM_COUNT_OF(tests));
}
