#include "support/guarded.h"

#include <math.h>
#include <stdlib.h>

#define MOST_CHANNELS 130

typedef struct convert_case {
    sgm_device *device;
    sgm_type from_type, to_type;
    int64_t channels, samples;
    placement from, to;
    bool scaled;
    double gains[MOST_CHANNELS], offsets[MOST_CHANNELS];
    guarded input;
    exact *wanted;
    int64_t counts[SGM_CONVERT_COUNTS];
} convert_case;

typedef struct bounds {
    exact lowest, highest;
} bounds;

static const bounds bounds_of[] = {
    [SGM_I8] = {INT8_MIN, INT8_MAX},    [SGM_U8] = {0, UINT8_MAX},
    [SGM_I16] = {INT16_MIN, INT16_MAX}, [SGM_U16] = {0, UINT16_MAX},
    [SGM_I24] = {-8388608, 8388607},    [SGM_I32] = {INT32_MIN, INT32_MAX},
    [SGM_U32] = {0, UINT32_MAX},        [SGM_I64] = {INT64_MIN, INT64_MAX},
    [SGM_U64] = {0, UINT64_MAX},        [SGM_F32] = {-1e20, 1e20},
    [SGM_F64] = {-1e20, 1e20},
};

static bool needs_float64(const convert_case *own)
{
    return sgm_compute_type(own->from_type) == SGM_F64 || sgm_compute_type(own->to_type) == SGM_F64;
}

/* The gains are powers of two, so a multiply-add rounds once whether it is fused or not. */
static exact reference_value(convert_case *own, exact x, int64_t channel)
{
    double value = (double)x;
    if (own->scaled)
        value = value * own->gains[channel] + own->offsets[channel];
    if (!needs_float64(own) || own->to_type == SGM_F32)
        value = (float)value;
    if (!sgm_type_is_integer(own->to_type))
        return value;
    const bounds range = bounds_of[own->to_type];
    const exact whole = isnan(value) ? 0 : nearbyint(value);
    own->counts[SGM_CONVERT_NANS] += isnan(value) != 0;
    own->counts[SGM_CONVERT_CLIPPED] += whole < range.lowest || whole > range.highest;
    return fminl(fmaxl(whole, range.lowest), range.highest);
}

static sgm_status make_plan(void *data, const char *candidate, sgm_plan **plan)
{
    convert_case *own = data;
    sgm_convert_options options = SGM_CONVERT_DEFAULTS;
    options.candidate = candidate;
    options.gains = own->scaled ? own->gains : NULL;
    options.offsets = own->scaled ? own->offsets : NULL;
    guarded shape =
        guarded_make(own->device, own->to_type, own->channels, own->samples, 1, own->to);
    const sgm_status status =
        sgm_convert_plan(own->device, &own->input.array, &shape.array, &options, plan);
    guarded_free(&shape);
    return status;
}

static void try_plan(void *data, const sgm_plan *plan)
{
    const convert_case *own = data;
    guarded output =
        guarded_make(own->device, own->to_type, own->channels, own->samples, 1, own->to);
    int64_t counts[SGM_CONVERT_COUNTS] = {-1, -1};
    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = &own->input.array;
    call.outputs = &output.array;
    call.counts = counts;
    assert_ok(sgm_submit(plan, &call));
    exact *got = guarded_take(&output);
    check_equal(got, own->wanted, own->channels * own->samples);
    for (int i = 0; i < SGM_CONVERT_COUNTS; i++)
        check(counts[i] == own->counts[i], "count %d is %ld; it should be %ld", i, (long)counts[i],
              (long)own->counts[i]);
    free(got);
}

static void run_case(convert_case *own, exact *x)
{
    describe_case("%s to %s, %ld x %ld, from %d/%d to %d/%d", sgm_type_name(own->from_type),
                  sgm_type_name(own->to_type), (long)own->channels, (long)own->samples,
                  own->from.arrangement, own->from.on_device, own->to.arrangement,
                  own->to.on_device);
    const int64_t count = own->channels * own->samples;
    own->input =
        guarded_make(own->device, own->from_type, own->channels, own->samples, 1, own->from);
    guarded_put(&own->input, x);
    own->wanted = noise_values(count, 0);
    own->counts[SGM_CONVERT_CLIPPED] = own->counts[SGM_CONVERT_NANS] = 0;
    for (int64_t i = 0; i < count; i++)
        own->wanted[i] = reference_value(own, x[i], i / own->samples);
    for_each_candidate(own, make_plan, try_plan);
    guarded_free(&own->input);
}

/* Halves, the ends of both types' ranges, and values of every size. */
static exact random_value(const convert_case *own)
{
    const bounds from = bounds_of[own->from_type];
    const bounds to = bounds_of[own->to_type];
    const exact values[] = {
        (exact)random_between(-9, 9) / 2,
        to.lowest + (exact)random_between(-3, 3) / 2,
        to.highest + (exact)random_between(-3, 3) / 2,
        ldexp(random_noise(), (int)random_between(0, 66)),
        random_noise() * 100,
    };
    if (!sgm_type_is_integer(own->from_type) && one_in(30))
        return one_in(2) ? NAN : copysign(INFINITY, random_noise());
    const exact value = random_of(values);
    return fminl(fmaxl(value, from.lowest), from.highest);
}

static void run_random_shape(convert_case own)
{
    static const int64_t channels[] = {1, 2, 3, 4, 8, 16, 33, MOST_CHANNELS};
    static const int64_t samples[] = {0, 1, 3, 16, 63, 257, 1030};
    if (needs_float64(&own) && !sgm_device_describe(own.device)->has_float64)
        return;
    own.channels = random_of(channels);
    own.samples = own.channels < 8 && one_in(4) ? 30011 : random_of(samples);
    own.scaled = one_in(2);
    for (int64_t c = 0; c < own.channels; c++) {
        own.gains[c] = copysign(ldexp(1, (int)random_between(-2, 2)), random_noise());
        own.offsets[c] = (double)random_between(-20, 20) / 4;
    }
    exact *x = noise_values(own.channels * own.samples, 0);
    for (int64_t i = 0; i < own.channels * own.samples; i++)
        x[i] = random_value(&own);
    set_cramped(own.device, one_in(3));
    run_case(&own, x);
    free(own.wanted);
    free(x);
}

/* Each pair is a compile on a GPU, so the usual run has each type just once on each side. */
static void types_convert_as_the_reference_does(void **state)
{
    const int types = SGM_F64 - SGM_I8 + 1;
    const bool every_pair = is_full_run() || is_cpu(*state);
    for (int shift = 0; shift < (every_pair ? types : 1); shift++)
        for (int i = 0; i < types; i++)
            run_random_shape((convert_case){*state, (sgm_type)(SGM_I8 + i),
                                            (sgm_type)(SGM_I8 + (i + shift + 4) % types),
                                            .from = random_placement(), .to = random_placement()});
}

static void layouts_convert_as_the_reference_does(void **state)
{
    static const sgm_type pairs[][2] = {{SGM_I16, SGM_F32}, {SGM_F32, SGM_I16}, {SGM_F64, SGM_U8},
                                        {SGM_F32, SGM_F32}, {SGM_I16, SGM_F64}, {SGM_F64, SGM_I16},
                                        {SGM_F64, SGM_F64}};
    /* The last four are for the CPU's squares. */
    const int used = is_cpu(*state) ? SGM_COUNT_OF(pairs) : 3;
    for (int i = 0; i < case_count(40 * used); i++) {
        const sgm_type *pair = pairs[random_between(0, used - 1)];
        run_random_shape((convert_case){*state, pair[0], pair[1], .from = random_placement(),
                                        .to = random_placement()});
    }
}

static void integers_round_to_even_and_saturate(void **state)
{
    convert_case own = {*state, SGM_F32, SGM_I16, 1, 9, .scaled = false};
    run_case(&own, (exact[]){-1.5, -0.7, 0.5, 0.7, 2.5, 11.98, 32767.6, 40000, -40000});
    check_equal(own.wanted, (const exact[]){-2, -1, 0, 1, 2, 12, 32767, 32767, -32768}, 9);
    assert_int_equal(own.counts[SGM_CONVERT_CLIPPED], 3);
    free(own.wanted);
}

static void a_conversion_may_be_in_place(void **state)
{
    for (int on_device = 0; on_device < 2; on_device++) {
        guarded x = guarded_make(*state, SGM_F32, 2, 3, 1, (placement){PLANAR, on_device});
        guarded_put(&x, (exact[]){1, 2, 3, 4, 5, -0.0});
        sgm_convert_options options = SGM_CONVERT_DEFAULTS;
        options.gains = (const double[]){10, 0.5};
        sgm_plan *plan = NULL;
        assert_ok(sgm_convert_plan(*state, &x.array, &x.array, &options, &plan));
        assert_ok(sgm_run(plan, &x.array, &x.array));
        exact *got = guarded_take(&x);
        check_equal(got, (const exact[]){10, 20, 30, 2, 2.5, 0}, 6);
        assert_true(signbit(got[5]));
        free(got);
        sgm_plan_free(plan);
    }
}

static void bad_conversions_are_refused(void **state)
{
    const sgm_array x = sgm_planar(NULL, SGM_I16, 2, 100);
    const sgm_array longer = sgm_planar(NULL, SGM_F32, 2, 101);
    const sgm_array complex = sgm_planar(NULL, SGM_C64, 2, 100);
    sgm_plan *plan = NULL;
    sgm_convert_options options = SGM_CONVERT_DEFAULTS;
    assert_refused(sgm_convert_plan(*state, &x, &longer, NULL, &plan), SGM_ERROR_ARGUMENT, "shape");
    assert_refused(sgm_convert_plan(*state, &x, &complex, NULL, &plan), SGM_ERROR_ARGUMENT, "real");
    options.gains = (const double[]){1, INFINITY};
    assert_refused(sgm_convert_plan(*state, &x, &x, &options, &plan), SGM_ERROR_ARGUMENT,
                   "channel 1 has gain inf");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_round_to_even_and_saturate),
        cmocka_unit_test(types_convert_as_the_reference_does),
        cmocka_unit_test(layouts_convert_as_the_reference_does),
        cmocka_unit_test(a_conversion_may_be_in_place),
        cmocka_unit_test(bad_conversions_are_refused),
    };
    return run_on_devices(tests, SGM_COUNT_OF(tests));
}
