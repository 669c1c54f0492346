#include "support/density_case.h"

#include <float.h>
#include <stdlib.h>

typedef enum distribution {
    WHITE,
    TWO_BELLS,
    FEW_VALUES,
    MOSTLY_ZERO,
    LONG_TAIL,
    OFFSET,
    DISTRIBUTIONS,
} distribution;

static exact draw(distribution kind)
{
    const double noise = random_noise();
    switch (kind) {
    case TWO_BELLS:
        return noise + random_noise() + random_noise() + (one_in(3) ? 6 : 0);
    case FEW_VALUES:
        return round(4 * noise);
    case MOSTLY_ZERO:
        return one_in(6) ? noise : 0;
    case LONG_TAIL:
        return exp(9 * noise * fabs(noise)) - 2;
    case OFFSET:
        return 1000 + noise;
    default:
        return noise;
    }
}

static exact *values_of(const density_case *own, distribution kind, bool with_oddities)
{
    static const exact oddities[] = {NAN, INFINITY, -INFINITY, 0, -0.0};
    exact *x = noise_values(own->channels * own->samples, 0);
    for (int64_t i = 0; i < own->channels * own->samples; i++)
        x[i] = with_oddities && one_in(10) ? random_of(oddities) : draw(kind);
    return x;
}

static void run_on(density_case own, distribution kind, bool with_oddities)
{
    exact *x = values_of(&own, kind, with_oddities);
    run_density(&own, x);
    free_densities(&own);
    free(x);
}

static void choose_options(sgm_density_options *options)
{
    static const int64_t points[] = {2, 3, 100, 511, 513, 1024, 1500};
    options->points = one_in(2) ? 512 : random_of(points);
    options->bandwidth = one_in(4) ? 0.25 : 0;
    options->adjust = one_in(4) ? 1.5 + random_noise() : 1;
    options->cut = one_in(4) ? (double)random_between(0, 5) : 3;
    options->from = one_in(5) ? -0.5 : NAN;
    options->to = one_in(5) ? 0.75 : NAN;
    /* No simple ratio, as the heights at a small set's two ends are: rounding would decide. */
    options->peak_threshold = (double)random_between(0, 2) / M_PI;
    options->peak_room = random_between(0, 5);
    options->skip_zeros = one_in(3);
}

static void random_sets_match_the_reference(void **state)
{
    static const int64_t samples[] = {0, 1, 2, 3, 4, 5, 6, 7, 33, 257, 1000, 4000, 5003};
    for (int i = 0; i < case_count(80); i++) {
        density_case own = plain_density(*state, random_between(1, 3), random_of(samples));
        own.type = random_precision(own.device);
        own.from = random_placement();
        own.to = random_placement();
        choose_options(&own.options);
        if (one_in(2)) {
            const int64_t hop = random_between(own.samples / 5, own.samples) + 1;
            own.options.segment = random_between(1, 3 * hop);
            own.options.hop = own.options.segment == hop ? 0 : hop;
            own.first_set = one_in(2) ? 0 : INT64_C(1) << 40;
            own.position = own.first_set * hop + (one_in(2) ? 0 : random_between(0, 3 * hop));
            own.sets = sgm_divide_up(own.samples, hop) + random_between(0, 2);
        }
        set_cramped(own.device, one_in(3));
        run_on(own, (distribution)random_between(0, DISTRIBUTIONS - 1), one_in(3));
    }
}

/* More than a block, and with more values near a quartile than a list has room for. */
static void long_sets_match_the_reference(void **state)
{
    for (distribution kind = WHITE; kind < (is_brief_run() ? 1 : DISTRIBUTIONS); kind++) {
        density_case own = plain_density(*state, 1 + kind % 2, is_full_run() ? 2000003 : 70001);
        own.type = kind % 3 ? own.type : SGM_F32;
        own.from = (placement){INTERLEAVED, true};
        exact *x = values_of(&own, kind, true);
        x[5] = kind == TWO_BELLS ? 1e15 : x[5];
        x[6] = kind == TWO_BELLS ? -1e9 : x[6];
        run_density(&own, x);
        free_densities(&own);
        free(x);
    }
}

static void the_summaries_need_no_curves(void **state)
{
    density_case own = plain_density(*state, 2, 2000);
    own.options.segment = 20;
    own.options.hop = 10;
    own.sets = 200;
    exact *x = values_of(&own, TWO_BELLS, false);
    run_density(&own, x);
    /* The small limits also cut the sets into batches. */
    set_cramped(own.device, true);
    for (int room = 0; room <= 4; room += 4) {
        density_case other = own;
        other.summaries = other.curves = other.peaks = NULL;
        other.options.curves = false;
        other.options.peak_room = room;
        other.from.on_device = other.to.on_device = true;
        run_density_unchecked(&other, x);
        check_equal(other.summaries, own.summaries, 400 * SGM_DENSITY_FIELDS);
        check_equal(other.peaks, own.peaks, 400 * room * SGM_DENSITY_PEAK_FIELDS);
        free_densities(&other);
    }
    free_densities(&own);
    free(x);
}

static void constant_sets_take_their_size_for_a_spread(void **state)
{
    density_case own = plain_density(*state, 2, 32);
    exact x[64] = {0};
    for (int i = 0; i < 32; i++)
        x[i] = -0.1;
    run_density(&own, x);
    for (int i = 0; i < 2; i++) {
        const exact *summary = own.summaries + i * SGM_DENSITY_FIELDS;
        check_close(summary + SGM_DENSITY_BANDWIDTH, &(exact){i ? 0.45 : 0.045}, 1, 1e-6, 0);
        /* Points 255 and 256 are equally high, or differ by rounding. */
        assert_true(summary[SGM_DENSITY_DEVIATION] == 0 && summary[SGM_DENSITY_PEAKS] == 1);
    }
    free_densities(&own);
}

static void a_flat_curve_has_its_first_point_for_a_peak(void **state)
{
    density_case own = plain_density(*state, 2, 2);
    own.options.from = own.options.to = 1;
    run_density(&own, (exact[]){0, 2, 500, 501});
    assert_true(own.summaries[SGM_DENSITY_PEAKS] == 1 && own.peaks[SGM_DENSITY_PEAK_POINT] == 0);
    assert_true(own.summaries[SGM_DENSITY_FIELDS + SGM_DENSITY_PEAKS] == 0);
    free_densities(&own);
}

static void peaks_past_the_room_are_counted(void **state)
{
    density_case own = plain_density(*state, 1, 7);
    own.options.bandwidth = 0.125;
    run_density(&own, (exact[]){6, 5, 4, 3, 2, 1, 0});
    assert_true(own.summaries[SGM_DENSITY_PEAKS] == 7);
    for (int i = 0; i < 4; i++)
        assert_true(fabsl(own.peaks[i * SGM_DENSITY_PEAK_FIELDS] - i) < 0.02);
    free_densities(&own);
}

/* The values grow geometrically, so that it takes many passes to corner a quartile, and their
 * range is more than the type holds. */
static void quartiles_are_exact_over_the_whole_range_of_a_type(void **state)
{
    density_case own = plain_density(*state, 1, 20001);
    const int most = own.type == SGM_F32 ? FLT_MAX_EXP - 1 : DBL_MAX_EXP - 1;
    exact *x = noise_values(own.samples, 0);
    for (int i = 1; i <= 10000; i++) {
        x[10000 + i] = exp2(most * (i / 5000.0 - 1)) * 1.5;
        x[10000 - i] = -x[10000 + i];
    }
    run_density_unchecked(&own, x);
    check_equal(own.summaries, (const exact[]){20001, x[0], -1.5, 0, 1.5, x[20000]}, 6);
    assert_true(isnan(own.curves[0]) && own.summaries[SGM_DENSITY_PEAKS] == 0);
    free_densities(&own);
    free(x);
}

/* Also at sizes whose squares the type cannot hold. */
static void curves_integrate_to_one_and_follow_shift_and_scale(void **state)
{
    for (int i = 0; i < case_count(8); i++) {
        density_case own = plain_density(*state, 2, random_between(2, 600));
        own.type = random_precision(own.device);
        own.options.cut = 6;
        const int most = own.type == SGM_F32 ? 100 : 900;
        const exact scale = ldexp(one_in(2) ? 3 : -3, (int)random_between(-most, most));
        const exact shift = (exact)random_between(-3, 3);
        exact *x = values_of(&own, TWO_BELLS, false);
        for (int64_t t = 0; t < own.samples; t++) {
            x[t] = roundl(x[t] * 4096) / 4096;
            x[2 * own.samples - 1 - t] = (x[t] + shift) * scale;
        }
        run_density(&own, x);
        exact area = 0;
        exact moved[512];
        for (int k = 0; k < 512; k++) {
            area += own.curves[k];
            moved[k] = own.curves[scale > 0 ? 512 + k : 1023 - k] * fabsl(scale);
        }
        area *= (own.summaries[SGM_DENSITY_TO] - own.summaries[SGM_DENSITY_FROM]) / 511;
        check(fabsl(area - 1) < 1e-3, "the area is %Lg", area);
        check_close(moved, own.curves, 512, 4 * accuracy_of(own.type), 0);
        free_densities(&own);
        free(x);
    }
}

static void overlapping_sets_cross_once(void **state)
{
    static float samples[3][4000];
    static float summaries[3][40][SGM_DENSITY_FIELDS];
    const sgm_array x = sgm_planar(samples, SGM_F32, 3, 4000);
    const sgm_array y =
        sgm_dense(summaries, SGM_F32, 3, (const int64_t[]){3, 40, SGM_DENSITY_FIELDS});
    sgm_density_options options = SGM_DENSITY_DEFAULTS;
    options.segment = 400;
    options.hop = 100;
    options.curves = false;
    sgm_plan *plan = NULL;
    assert_ok(sgm_density_plan(*state, &x, &options, &plan));
    int64_t up[2];
    int64_t down[2];
    sgm_device_traffic(*state, &up[0], &down[0]);
    assert_ok(sgm_run(plan, &x, &y));
    sgm_device_traffic(*state, &up[1], &down[1]);
    assert_int_equal(up[1] - up[0], is_cpu(*state) ? 0 : sizeof samples);
    assert_int_equal(down[1] - down[0], is_cpu(*state) ? 0 : sizeof summaries);
    assert_true(summaries[2][36][SGM_DENSITY_COUNT] == 400);
    assert_true(summaries[2][39][SGM_DENSITY_COUNT] == 100);
    sgm_plan_free(plan);
}

#define assert_option_refused(field, value, status, words)                            \
    do {                                                                              \
        sgm_density_options options = SGM_DENSITY_DEFAULTS;                           \
        options.from = 2;                                                             \
        options.field = value;                                                        \
        assert_refused(sgm_density_plan(*state, &x, &options, &plan), status, words); \
    } while (0)

static void bad_options_are_refused(void **state)
{
    sgm_array x = sgm_planar(NULL, SGM_F32, 1, 8);
    sgm_plan *plan = NULL;
    assert_option_refused(segment, -1, SGM_ERROR_ARGUMENT, "segment is -1");
    assert_option_refused(hop, 4, SGM_ERROR_ARGUMENT, "needs a segment");
    assert_option_refused(points, 1, SGM_ERROR_ARGUMENT, "2 to 65536");
    assert_option_refused(points, 65537, SGM_ERROR_LIMIT, "2 to 65536");
    assert_option_refused(peak_room, -1, SGM_ERROR_ARGUMENT, "peak_room");
    assert_option_refused(bandwidth, -1, SGM_ERROR_ARGUMENT, "bandwidth is -1");
    assert_option_refused(bandwidth, 1e39, SGM_ERROR_ARGUMENT, "bandwidth");
    assert_option_refused(adjust, 0, SGM_ERROR_ARGUMENT, "adjust");
    assert_option_refused(cut, NAN, SGM_ERROR_ARGUMENT, "cut");
    assert_option_refused(from, -INFINITY, SGM_ERROR_ARGUMENT, "from");
    assert_option_refused(to, 1, SGM_ERROR_ARGUMENT, "to is 1; it must be 2 to");
    assert_option_refused(peak_threshold, 1.5, SGM_ERROR_ARGUMENT, "0 to 1");
    x.type = SGM_I16;
    assert_refused(sgm_density_plan(*state, &x, NULL, &plan), SGM_ERROR_ARGUMENT, "int16");
}

static void bad_outputs_are_refused(void **state)
{
    static float room[4][2048];
    const sgm_array x = sgm_planar(room[3], SGM_F32, 1, 8);
    sgm_density_options options = SGM_DENSITY_DEFAULTS;
    options.segment = 4;
    options.peak_room = 2;
    sgm_plan *plan = NULL;
    assert_ok(sgm_density_plan(*state, &x, &options, &plan));
    sgm_array y[] = {sgm_planar(room[0], SGM_F32, 2, SGM_DENSITY_FIELDS),
                     sgm_planar(room[1], SGM_F32, 2, 500),
                     sgm_dense(room[2], SGM_F32, 3, (const int64_t[]){2, 3, 3})};
    assert_refused(sgm_run(plan, &x, y), SGM_ERROR_ARGUMENT, "takes 1 and 3");
    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = &x;
    call.outputs = y;
    call.output_count = 3;
    assert_refused(sgm_submit(plan, &call), SGM_ERROR_ARGUMENT, "sizes 2 and 3");
    y[2].size[1] = 2;
    assert_refused(sgm_submit(plan, &call), SGM_ERROR_ARGUMENT, "size 512");
    y[1] = sgm_planar(room[1], SGM_F32, 3, 512);
    assert_refused(sgm_submit(plan, &call), SGM_ERROR_ARGUMENT, "2 and 3 sets");
    y[2].data = room[1];
    assert_refused(sgm_submit(plan, &call), SGM_ERROR_ARGUMENT, "output 2 overlaps output 1");
    sgm_plan_free(plan);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_sets_match_the_reference),
        cmocka_unit_test(long_sets_match_the_reference),
        cmocka_unit_test(the_summaries_need_no_curves),
        cmocka_unit_test(constant_sets_take_their_size_for_a_spread),
        cmocka_unit_test(a_flat_curve_has_its_first_point_for_a_peak),
        cmocka_unit_test(peaks_past_the_room_are_counted),
        cmocka_unit_test(quartiles_are_exact_over_the_whole_range_of_a_type),
        cmocka_unit_test(curves_integrate_to_one_and_follow_shift_and_scale),
        cmocka_unit_test(overlapping_sets_cross_once),
        cmocka_unit_test(bad_options_are_refused),
        cmocka_unit_test(bad_outputs_are_refused),
    };
    return run_on_devices(tests, SGM_COUNT_OF(tests));
}
