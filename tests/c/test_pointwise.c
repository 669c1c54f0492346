#include "support/guarded.h"

#include <math.h>
#include <stdlib.h>

#define RATE 2400000

typedef struct pointwise_case {
    sgm_device *device;
    sgm_type precision;
    int parts; /* of the input */
    int64_t channels, samples, position;
    sgm_range outputs;
    sgm_pointwise_options options;
    placement where;
    bool in_place;
    exact *x;
} pointwise_case;

static sgm_type type_with(const pointwise_case *own, int parts)
{
    return parts == 1 ? own->precision : own->precision == SGM_F32 ? SGM_C64 : SGM_C128;
}

static int output_parts(const pointwise_case *own)
{
    return own->options.function == SGM_POINTWISE_MIX ? 2 : 1;
}

static exact value_at(const pointwise_case *own, int64_t channel, int64_t t, int part)
{
    return part < own->parts ? own->x[(channel * own->samples + t) * own->parts + part] : 0;
}

static exact with_edges(const pointwise_case *own, int64_t channel, int64_t t, int part)
{
    if (t >= 0 && t < own->samples)
        return value_at(own, channel, t, part);
    const int64_t end = t < 0 ? 0 : own->samples - 1;
    const exact last = value_at(own, channel, end, part);
    const exact inner = own->samples > 1 ? value_at(own, channel, 2 * end - t, part) : last;
    return (exact[]){0, last, last, inner, 2 * last - inner}[own->options.edge];
}

static exact teager(const pointwise_case *own, int64_t channel, int64_t t)
{
    exact sum = 0;
    for (int part = 0; part < own->parts; part++)
        sum += powl(value_at(own, channel, t, part), 2) -
               with_edges(own, channel, t - 1, part) * with_edges(own, channel, t + 1, part);
    return sum;
}

static exact fm(const pointwise_case *own, int64_t channel, int64_t t)
{
    const exact a = t > 0 ? value_at(own, channel, t - 1, 0) : 0;
    const exact b = t > 0 ? value_at(own, channel, t - 1, 1) : 0;
    const exact c = value_at(own, channel, t, 0);
    const exact d = value_at(own, channel, t, 1);
    if (t == 0 || (c * a + d * b == 0 && d * a - c * b == 0))
        return 0;
    return atan2((double)(d * a - c * b), (double)(c * a + d * b));
}

static exact reference(const pointwise_case *own, int64_t channel, int64_t t, int part)
{
    const sgm_pointwise_options *options = &own->options;
    const double x = (double)value_at(own, channel, t, 0);
    const double y = (double)value_at(own, channel, t, 1);
    if (options->function == SGM_POINTWISE_TEAGER)
        return teager(own, channel, t);
    if (options->function == SGM_POINTWISE_FM)
        return fm(own, channel, t);
    if (options->function == SGM_POINTWISE_MIX) {
        const int64_t turn = (own->position + t) % RATE * (int64_t)options->frequency % RATE;
        const double angle = 2 * M_PI * (double)turn / RATE;
        return part ? x * sin(angle) + y * cos(angle) : x * cos(angle) - y * sin(angle);
    }
    const double clipped = isnan(x) ? x : fmin(fmax(x, options->low), options->high);
    return (exact[]){hypot(x, y), x, y, atan2(y, x), clipped}[options->function];
}

static sgm_status make_plan(void *data, const char *candidate, sgm_plan **plan)
{
    pointwise_case *own = data;
    own->options.candidate = candidate;
    const arrangement order = own->where.arrangement;
    const sgm_array shape =
        (order == INTERLEAVED || order == INTERLEAVED_WITH_GAPS ? sgm_interleaved : sgm_planar)(
            NULL, type_with(own, own->parts), own->channels, own->samples);
    return sgm_pointwise_plan(own->device, &shape, &own->options, plan);
}

static void check_results(const pointwise_case *own, const exact *got)
{
    const int parts = output_parts(own);
    const int64_t row = sgm_range_size(own->outputs) * parts;
    exact *wanted = noise_values(own->channels * row, 0);
    for (int64_t i = 0; i < own->channels * row; i++)
        wanted[i] = reference(own, i / row, own->outputs.begin + i % row / parts, (int)(i % parts));
    const sgm_pointwise_function function = own->options.function;
    if (function == SGM_POINTWISE_REAL || function == SGM_POINTWISE_IMAG ||
        function == SGM_POINTWISE_CLIP)
        check_equal(got, wanted, own->channels * row);
    else
        check_close(got, wanted, own->channels * row, accuracy_of(own->precision), 1);
    free(wanted);
}

static void try_plan(void *data, const sgm_plan *plan)
{
    const pointwise_case *own = data;
    guarded x = guarded_make(own->device, type_with(own, own->parts), own->channels, own->samples,
                             1, own->where);
    guarded y = own->in_place ? x
                              : guarded_make(own->device, type_with(own, output_parts(own)),
                                             own->channels, sgm_range_size(own->outputs), 1,
                                             one_in(4) ? random_placement() : own->where);
    guarded_put(&x, own->x);
    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = &x.array;
    call.outputs = &y.array;
    call.input_position = own->position;
    call.output_position = own->position + own->outputs.begin;
    assert_ok(sgm_submit(plan, &call));
    exact *got = guarded_take(&y);
    check_results(own, got);
    free(got);
    if (!own->in_place)
        guarded_free(&x);
}

static void run_case(pointwise_case *own)
{
    describe_case("function %d, %s %ld x %ld at %ld, outputs %ld to %ld, edge %d, at %d/%d",
                  own->options.function, sgm_type_name(type_with(own, own->parts)),
                  (long)own->channels, (long)own->samples, (long)own->position,
                  (long)own->outputs.begin, (long)own->outputs.end, own->options.edge,
                  own->where.arrangement, own->where.on_device);
    for_each_candidate(own, make_plan, try_plan);
    free(own->x);
}

/* Other devices compile each form, so usually only the oscillator is tried in float64 there. */
static pointwise_case noise_case(sgm_device *device, int function, int64_t channels,
                                 int64_t samples)
{
    const bool any_precision = is_cpu(device) || is_full_run() || function == SGM_POINTWISE_MIX;
    pointwise_case own = {
        device,
        any_precision ? random_precision(device) : SGM_F32,
        .parts =
            function == SGM_POINTWISE_FM || (function != SGM_POINTWISE_CLIP && one_in(2)) ? 2 : 1,
        .channels = channels,
        .samples = samples,
        .position = one_in(2) ? 0 : random_between(0, INT64_C(1) << 59),
        .outputs = {0, samples},
        .options = SGM_POINTWISE_DEFAULTS,
        .where = random_placement(),
    };
    own.options.function = function;
    own.options.low = one_in(4) ? -INFINITY : -1.25;
    own.options.high = 0.5;
    own.options.frequency = (double)random_between(-2 * RATE, 2 * RATE);
    own.options.rate = RATE;
    own.options.edge = (sgm_edge)random_between(SGM_EDGE_ZEROS, SGM_EDGE_ODD);
    own.x = noise_values(own.parts * channels * samples, 3);
    return own;
}

static void random_shapes_match_the_reference(void **state)
{
    static const int64_t longest[] = {3, 40, 2500};
    for (int i = 0; i < case_count(160); i++) {
        const int64_t samples = random_between(0, random_of(longest));
        pointwise_case own = noise_case(*state, i % (SGM_POINTWISE_TEAGER + 1),
                                        random_between(1, samples > 40 ? 5 : 37), samples);
        if (own.options.function < SGM_POINTWISE_FM) {
            own.in_place = own.parts == output_parts(&own) && one_in(3);
        } else if (one_in(3)) {
            own.outputs.begin = random_between(0, samples);
            own.outputs.end = random_between(own.outputs.begin, samples);
        }
        set_cramped(*state, one_in(4));
        run_case(&own);
    }
}

static void zeros_and_nans_stay_where_they_belong(void **state)
{
    for (int i = 0; i < 3 * (SGM_POINTWISE_TEAGER + 1); i++) {
        pointwise_case own = noise_case(*state, i / 3, 2, 100);
        for (int part = 0; part < own.parts; part++) {
            own.x[own.parts * random_between(0, 199) + part] = NAN;
            for (int t = 5; t < 200; t += 9)
                own.x[own.parts * t + part] = 0;
        }
        run_case(&own);
    }
}

/* A GPU counts far from its piece's first phase. In a full run the CPU writes past its caches. */
static void long_rows_match_the_reference(void **state)
{
    const int64_t samples = is_full_run() ? 5000003 : 70001;
    for (int function = SGM_POINTWISE_MIX; function <= SGM_POINTWISE_TEAGER; function++) {
        pointwise_case own = noise_case(*state, function, 2, samples);
        run_case(&own);
    }
}

static void the_oscillator_does_not_drift(void **state)
{
    float ones[] = {1, 1};
    float turned[4] = {0};
    const sgm_array x = sgm_planar(ones, SGM_F32, 1, 2);
    const sgm_array y = sgm_planar(turned, SGM_C64, 1, 2);
    sgm_pointwise_options options = SGM_POINTWISE_DEFAULTS;
    options.function = SGM_POINTWISE_MIX;
    options.frequency = 123457;
    options.rate = RATE;
    sgm_plan *plan = NULL;
    assert_ok(sgm_pointwise_plan(*state, &x, &options, &plan));
    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = &x;
    call.outputs = &y;
    call.input_position = 144000000;
    assert_ok(sgm_submit(plan, &call));
    assert_true(fabsf(atan2f(turned[1], turned[0])) < 1e-8);
    assert_true(fabs(atan2f(turned[3], turned[2]) - 0.323210) < 1e-6);
    sgm_plan_free(plan);
}

static void assert_plan_refused(sgm_device *device, sgm_type type, sgm_pointwise_options options,
                                const char *words)
{
    const sgm_array x = sgm_planar(NULL, type, 1, 10);
    sgm_plan *plan = NULL;
    options.size = sizeof options;
    assert_refused(sgm_pointwise_plan(device, &x, &options, &plan), SGM_ERROR_ARGUMENT, words);
}

static void bad_options_are_refused(void **state)
{
    const struct {
        sgm_type type;
        sgm_pointwise_options options;
        const char *words;
    } cases[] = {
        {SGM_I16, {.function = SGM_POINTWISE_ABS}, "is int16"},
        {SGM_F32, {.function = (sgm_pointwise_function)8}, "function is 8"},
        {SGM_F32, {.function = SGM_POINTWISE_FM}, "takes a complex signal"},
        {SGM_C64, {.function = SGM_POINTWISE_CLIP}, "takes real values"},
        {SGM_F32, {.function = SGM_POINTWISE_CLIP, .low = 1}, "limits are 1 and 0"},
        {SGM_F32, {.function = SGM_POINTWISE_CLIP, .high = NAN}, "and nan"},
        {SGM_F32, {.function = SGM_POINTWISE_MIX}, "rate is 0"},
        {SGM_F32, {.function = SGM_POINTWISE_MIX, .frequency = INFINITY, .rate = 1}, "is inf"},
        {SGM_F32, {.function = SGM_POINTWISE_TEAGER, .edge = (sgm_edge)5}, "edge is 5"},
    };
    for (int i = 0; i < SGM_COUNT_OF(cases); i++)
        assert_plan_refused(*state, cases[i].type, cases[i].options, cases[i].words);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_shapes_match_the_reference),
        cmocka_unit_test(zeros_and_nans_stay_where_they_belong),
        cmocka_unit_test(long_rows_match_the_reference),
        cmocka_unit_test(the_oscillator_does_not_drift),
        cmocka_unit_test(bad_options_are_refused),
    };
    return run_on_devices(tests, SGM_COUNT_OF(tests));
}
