#include "support/guarded.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

typedef struct complex_case {
    sgm_device *device;
    sgm_type precision;
    bool split, in_place;
    int64_t channels, samples;
    sgm_complex_options options;
    placement where;
    exact *a, *b; /* real and imaginary parts in turn */
} complex_case;

static bool gives_complex(const complex_case *own)
{
    return own->options.function <= SGM_COMPLEX_CONJUGATE;
}

static sgm_type stored_type(const complex_case *own)
{
    return own->split ? own->precision : own->precision == SGM_F32 ? SGM_C64 : SGM_C128;
}

static void reference(const complex_case *own, int64_t i, exact *y)
{
    const exact *a = own->a + 2 * i;
    const exact *b = own->b + 2 * (own->options.broadcast ? i % own->samples : i);
    const exact b_imaginary = own->options.conjugate ? -b[1] : b[1];
    const exact results[][2] = {
        [SGM_COMPLEX_MULTIPLY] = {a[0] * b[0] - a[1] * b_imaginary,
                                  a[0] * b_imaginary + a[1] * b[0]},
        [SGM_COMPLEX_CONJUGATE] = {a[0], -a[1]},
        [SGM_COMPLEX_MAGNITUDE] = {hypot((double)a[0], (double)a[1])},
        [SGM_COMPLEX_POWER] = {a[0] * a[0] + a[1] * a[1]},
        [SGM_COMPLEX_PHASE] = {atan2((double)a[1], (double)a[0])},
    };
    y[0] = results[own->options.function][0];
    y[1] = results[own->options.function][1];
}

/* Appends one or two arrays that hold the values. */
static int add_arrays(const complex_case *own, exact *values, int64_t channels, guarded *arrays)
{
    const int64_t count = channels * own->samples;
    for (int part = 0; part <= own->split; part++) {
        const placement where = one_in(4) ? random_placement() : own->where;
        arrays[part] =
            guarded_make(own->device, stored_type(own), channels, own->samples, 1, where);
        exact *some = own->split ? noise_values(count, 0) : values;
        for (int64_t i = 0; own->split && i < count; i++)
            some[i] = values[2 * i + part];
        guarded_put(&arrays[part], some);
        if (own->split)
            free(some);
    }
    return 1 + own->split;
}

static sgm_status make_plan(void *data, const char *candidate, sgm_plan **plan)
{
    complex_case *own = data;
    own->options.candidate = candidate;
    const sgm_array shape = (own->where.arrangement == INTERLEAVED ? sgm_interleaved : sgm_planar)(
        NULL, stored_type(own), own->channels, own->samples);
    return sgm_complex_plan(own->device, &shape, &own->options, plan);
}

/* Each value is held to a few roundings: of the number's size, or for a phase of the angle itself.
 */
static void check_results(const complex_case *own, exact *const *got)
{
    const exact rounding = own->precision == SGM_F32 ? 4 * FLT_EPSILON : 4 * DBL_EPSILON;
    for (int64_t i = 0; i < own->channels * own->samples; i++) {
        exact wanted[2];
        reference(own, i, wanted);
        for (int part = 0; part <= gives_complex(own); part++) {
            const exact value =
                gives_complex(own) && !own->split ? got[0][2 * i + part] : got[part][i];
            const bool same =
                (value == wanted[part] && !signbit(value) == !signbit(wanted[part])) ||
                (isnan(value) && isnan(wanted[part]));
            const exact size = fabsl(wanted[0]) + fabsl(wanted[1]);
            check(same || (isfinite(size) && fabsl(value - wanted[part]) < rounding * size),
                  "for %Lg%+Lgi, part %d is %.18Lg; it should be %.18Lg", own->a[2 * i],
                  own->a[2 * i + 1], part, value, wanted[part]);
        }
    }
}

static void try_plan(void *data, const sgm_plan *plan)
{
    const complex_case *own = data;
    guarded arrays[6];
    sgm_array views[6];
    sgm_call call = SGM_CALL_DEFAULTS;
    call.input_count = add_arrays(own, own->a, own->channels, arrays);
    if (own->options.function == SGM_COMPLEX_MULTIPLY)
        call.input_count += add_arrays(own, own->b, own->options.broadcast ? 1 : own->channels,
                                       arrays + call.input_count);
    call.output_count = own->split && gives_complex(own) ? 2 : 1;
    guarded *outputs = own->in_place ? arrays : arrays + call.input_count;
    for (int i = 0; i < call.output_count && !own->in_place; i++)
        outputs[i] = guarded_make(
            own->device, gives_complex(own) ? stored_type(own) : own->precision, own->channels,
            own->samples, 1, one_in(4) ? random_placement() : own->where);
    for (int i = 0; i < call.input_count + call.output_count; i++)
        views[i] = i < call.input_count ? arrays[i].array : outputs[i - call.input_count].array;
    call.inputs = views;
    call.outputs = views + call.input_count;
    assert_ok(sgm_submit(plan, &call));

    exact *got[2] = {guarded_take(&outputs[0])};
    got[1] = call.output_count > 1 ? guarded_take(&outputs[1]) : noise_values(0, 0);
    check_results(own, got);
    free(got[0]);
    free(got[1]);
    for (int i = own->in_place ? call.output_count : 0; i < call.input_count; i++)
        guarded_free(&arrays[i]);
}

static void run_case(complex_case *own)
{
    describe_case("function %d, %s %ld x %ld, conjugate %d, broadcast %d, in place %d, at %d/%d",
                  own->options.function, sgm_type_name(stored_type(own)), (long)own->channels,
                  (long)own->samples, own->options.conjugate, own->options.broadcast, own->in_place,
                  own->where.arrangement, own->where.on_device);
    for (int64_t i = 0; own->precision == SGM_F32 && i < 2 * own->channels * own->samples; i++) {
        own->a[i] = (float)own->a[i];
        own->b[i] = (float)own->b[i];
    }
    for_each_candidate(own, make_plan, try_plan);
    free(own->a);
    free(own->b);
}

static complex_case noise_case(sgm_device *device, int64_t channels, int64_t samples)
{
    return (complex_case){device,
                          SGM_F32,
                          .channels = channels,
                          .samples = samples,
                          .options = SGM_COMPLEX_DEFAULTS,
                          .a = noise_values(2 * channels * samples, 3),
                          .b = noise_values(2 * channels * samples, 3)};
}

static void random_shapes_match_the_reference(void **state)
{
    static const int64_t channels[] = {1, 2, 3, 17, 40};
    static const int64_t samples[] = {0, 1, 7, 16, 100, 1031};
    for (int i = 0; i < case_count(150); i++) {
        const int64_t count = random_of(channels);
        complex_case own = noise_case(*state, count, random_of(samples));
        own.precision = random_precision(*state);
        own.split = one_in(2);
        own.where = random_placement();
        if (one_in(2)) {
            own.options.function = (sgm_complex_function)random_between(1, SGM_COMPLEX_PHASE);
        } else {
            own.options.conjugate = one_in(2);
            own.options.broadcast = one_in(2);
        }
        own.in_place = one_in(4) && (own.split || gives_complex(&own));
        set_cramped(*state, one_in(3));
        run_case(&own);
    }
}

/* An output this large bypasses the cache on a CPU. */
static void a_large_product_matches_the_reference(void **state)
{
    complex_case own = noise_case(*state, 3, 700001);
    own.where.arrangement = PLANAR_WITH_GAPS;
    own.options.broadcast = true;
    run_case(&own);
}

static void magnitude_and_phase_hold_at_the_extremes(void **state)
{
    for (int i = 0; i < (sgm_device_describe(*state)->has_float64 ? 4 : 2); i++) {
        const exact huge = i < 2 ? 1e38 : 1e307;
        const exact tiny = i < 2 ? 1e-30 : 1e-300;
        /* No two are so far apart that their angle is not a normal number. */
        const exact sizes[] = {0, INFINITY, NAN, huge, huge / 3, tiny, tiny * 3};
        const int64_t count = 2 * SGM_COUNT_OF(sizes);
        complex_case own = noise_case(*state, 1, count * count);
        own.precision = i < 2 ? SGM_F32 : SGM_F64;
        own.options.function = i % 2 ? SGM_COMPLEX_PHASE : SGM_COMPLEX_MAGNITUDE;
        for (int64_t j = 0; j < 2 * count * count; j += 2) {
            const int64_t x = j / 2 / count;
            const int64_t y = j / 2 % count;
            if (x < 6 || y < 6 || (x < 10) == (y < 10)) {
                own.a[j] = x % 2 ? -sizes[x / 2] : sizes[x / 2];
                own.a[j + 1] = y % 2 ? -sizes[y / 2] : sizes[y / 2];
            }
        }
        for (int64_t j = 0; j < 2 * count * count; j++)
            own.a[j] = (double)own.a[j];
        run_case(&own);
    }
}

static void a_broadcast_spectrum_is_sent_once(void **state)
{
    static float a[50][100][2];
    static float b[100][2];
    const sgm_array inputs[2] = {sgm_planar(a, SGM_C64, 50, 100), sgm_planar(b, SGM_C64, 1, 100)};
    sgm_complex_options options = SGM_COMPLEX_DEFAULTS;
    options.broadcast = true;
    sgm_plan *plan = NULL;
    assert_ok(sgm_complex_plan(*state, inputs, &options, &plan));
    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = call.outputs = inputs;
    call.input_count = 2;
    int64_t before = 0;
    int64_t after = 0;
    sgm_device_traffic(*state, &before, NULL);
    assert_ok(sgm_submit(plan, &call));
    sgm_device_traffic(*state, &after, NULL);
    assert_int_equal(after - before, after > 0 ? sizeof a + sizeof b : 0);
    sgm_plan_free(plan);
}

static void mismatches_are_refused(void **state)
{
    static float memory[3][40];
    sgm_array inputs[2] = {sgm_planar(memory[0], SGM_C64, 2, 10),
                           sgm_planar(memory[1], SGM_C64, 2, 9)};
    const sgm_array output = sgm_planar(memory[2], SGM_C64, 2, 10);
    sgm_plan *plan = NULL;
    assert_ok(sgm_complex_plan(*state, inputs, NULL, &plan));
    assert_refused(sgm_run(plan, inputs, &output), SGM_ERROR_ARGUMENT, "takes 2 and 1");
    const sgm_call call = {sizeof call, inputs, &output, 2, .output_count = 1};
    assert_refused(sgm_submit(plan, &call), SGM_ERROR_ARGUMENT, "10 and 9 samples");
    inputs[1] = sgm_planar(memory[1], SGM_C64, 1, 10);
    assert_refused(sgm_submit(plan, &call), SGM_ERROR_ARGUMENT, "input 1 has 1 channels");
    sgm_plan_free(plan);

    sgm_complex_options options = SGM_COMPLEX_DEFAULTS;
    options.function = SGM_COMPLEX_POWER;
    options.conjugate = true;
    assert_refused(sgm_complex_plan(*state, inputs, &options, &plan), SGM_ERROR_ARGUMENT,
                   "only a product");
    inputs[0].type = SGM_I16;
    assert_refused(sgm_complex_plan(*state, inputs, NULL, &plan), SGM_ERROR_ARGUMENT, "int16");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_shapes_match_the_reference),
        cmocka_unit_test(a_large_product_matches_the_reference),
        cmocka_unit_test(magnitude_and_phase_hold_at_the_extremes),
        cmocka_unit_test(a_broadcast_spectrum_is_sent_once),
        cmocka_unit_test(mismatches_are_refused),
    };
    return run_on_devices(tests, SGM_COUNT_OF(tests));
}
