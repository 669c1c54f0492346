/* The FFT's and the analytic signal's numbers. test_fft_calls.c has their plans and errors. */
#include "support/fft_case.h"

#include <math.h>
#include <stdlib.h>

#define SHORT_LENGTHS 1100

/* Each case costs a GPU a kernel's compilation, and that is slowest where a CPU stands in. */
static int cases(const sgm_device *device, int on_a_cpu, int compiled)
{
    if (is_cpu(device))
        return case_count(is_brief_run() ? on_a_cpu / 4 : on_a_cpu);
    return case_count(sgm_device_describe(device)->is_gpu ? 2 * compiled : compiled);
}

static void run_on_noise(const fft_case *own)
{
    exact *x = noise_values(2 * fft_input_count(own), 1);
    run_fft_case(own, x, NULL, NULL);
    free(x);
}

static void pick_transform(fft_case *own)
{
    own->precision = random_precision(own->device);
    own->kind = (sgm_fft_kind)random_between(SGM_FFT_COMPLEX, SGM_FFT_TO_REAL);
    own->norm = (sgm_norm)random_between(SGM_NORM_BACKWARD, SGM_NORM_FORWARD);
    own->inverse = one_in(2);
    own->all_bins = own->kind == SGM_FFT_FROM_REAL && one_in(4);
}

static void pick_arrays(fft_case *own)
{
    own->from = random_placement();
    own->to = one_in(2) ? own->from : random_placement();
    own->split_input = one_in(4);
    own->split_output = one_in(4);
    set_cramped(own->device, one_in(4));
}

/* A real transform can only be in place in planar rows. */
static void put_in_place(fft_case *own)
{
    const bool is_real = own->kind != SGM_FFT_COMPLEX;
    if (is_real)
        own->from.arrangement = one_in(2) ? PLANAR : PLANAR_WITH_GAPS;
    own->split_input &= !is_real;
    own->split_output = own->split_input;
    own->to = own->from;
    own->in_place = true;
}

/* Row counts lie to each side of the vector widths. */
static fft_case random_rows(sgm_device *device)
{
    static const int64_t rows[] = {1, 1, 2, 3, 7, 8, 16, 17, 35, 70};
    static const int64_t lengths[] = {1,  2,  3,   4,   5,   8,   16,  17,  30,   34,   49,   64,
                                      77, 96, 128, 169, 250, 256, 323, 512, 1000, 1009, 1024, 2048};
    fft_case own = fft_rows(device, random_of(rows), random_of(lengths));
    pick_transform(&own);
    pick_arrays(&own);
    return own;
}

static void the_reference_is_the_defining_sum(void **state)
{
    (void)state;
    for (int64_t length = 1; length <= 33; length++) {
        const bool inverse = length % 3 == 0;
        exact *x = noise_values(2 * length, 1);
        exact *sums = noise_values(2 * length, 0);
        for (int64_t i = 0; i < length * length; i++) {
            const int64_t k = i / length;
            const int64_t j = i % length;
            exact term[2] = {x[2 * j], x[2 * j + 1]};
            turn(term, inverse ? -j * k : j * k, length);
            sums[2 * k] += term[0];
            sums[2 * k + 1] += term[1];
        }
        reference_dft(x, 1, length, 1, inverse);
        check_close(x, sums, 2 * length, 2e-15, 0);
        free(sums);
        free(x);
    }
}

static void check_bin_one(const fft_case *own, const exact *got, const void *wanted)
{
    check_close(got + 2, wanted, 2, fft_accuracy(own), 0);
}

static void a_prime_length_is_not_padded(void **state)
{
    static exact x[1009][2] = {[3] = {1, 0}};
    const fft_case own = fft_rows(*state, 1, 1009);
    run_fft_case(&own, &x[0][0], check_bin_one, (const exact[]){0.99982551, -0.01868034});
}

/* The rows of a batch that shows an FFT to be right without a second one. */
enum {
    IMPULSE,
    FIRST,
    SECOND,
    MIXED,
    SHIFTED,
    PROPERTY_ROWS
};

static exact mix(exact first, exact second)
{
    return 2 * first - second / 2;
}

static void check_properties(const fft_case *own, const exact *got, const void *user)
{
    const int64_t shift = *(const int64_t *)user;
    const int64_t length = own->size[1];
    const int64_t row = 2 * length;
    exact *wanted = noise_values(PROPERTY_ROWS * row, 0);
    for (int64_t i = 0; i < row; i++) {
        wanted[IMPULSE * row + i] = i % 2 == 0;
        wanted[MIXED * row + i] = mix(got[FIRST * row + i], got[SECOND * row + i]);
        wanted[SHIFTED * row + i] = got[FIRST * row + i];
    }
    for (int64_t k = 0; k < length; k++) {
        turn(&wanted[IMPULSE * row + 2 * k], k * shift, length);
        turn(&wanted[SHIFTED * row + 2 * k], k * shift, length);
    }
    const double bound = fft_accuracy(own);
    check_close(got, wanted, row, bound, 0);
    /* Both sides of these are computed, and each has its error. */
    check_close(got + MIXED * row, wanted + MIXED * row, row, 2 * bound, sqrt((double)length));
    check_close(got + SHIFTED * row, wanted + SHIFTED * row, row, 2 * bound, 0);
    free(wanted);
}

static void run_properties(sgm_device *device, int64_t length)
{
    fft_case own = fft_rows(device, PROPERTY_ROWS, length);
    own.precision = random_precision(device);
    const int64_t shift = random_between(length > 1, length - 1);
    const int64_t row = 2 * length;
    exact *x = noise_values(PROPERTY_ROWS * row, 1);
    for (int64_t i = 0; i < row; i++) {
        x[IMPULSE * row + i] = i == 2 * shift;
        x[MIXED * row + i] = mix(x[FIRST * row + i], x[SECOND * row + i]);
        x[SHIFTED * row + (i + 2 * shift) % row] = x[FIRST * row + i];
    }
    run_fft_case(&own, x, check_properties, &shift);
    free(x);
}

/* Calls `try_length` for all short lengths where that is affordable, and else for some. */
static void for_short_lengths(sgm_device *device, bool all, int on_a_cpu, int compiled,
                              void (*try_length)(sgm_device *device, int64_t length))
{
    all = all && is_cpu(device) && !is_brief_run();
    const int count = all ? SHORT_LENGTHS : cases(device, on_a_cpu, compiled);
    for (int i = 0; i < count; i++)
        try_length(device, all ? i + 1 : random_between(1, SHORT_LENGTHS));
}

/* A full run on the CPU tries each kind in each precision. */
static void run_short_length(sgm_device *device, int64_t length)
{
    const bool each = is_full_run() && is_cpu(device);
    for (int i = 0; i < (each ? 6 : 1); i++) {
        fft_case own = fft_rows(device, one_in(8) ? 17 : random_between(1, 2), length);
        pick_transform(&own);
        if (each) {
            own.precision = i % 2 ? SGM_F64 : SGM_F32;
            own.kind = (sgm_fft_kind)(i / 2);
            own.all_bins &= own.kind == SGM_FFT_FROM_REAL;
        }
        run_on_noise(&own);
    }
}

static void short_lengths_match_the_reference(void **state)
{
    for_short_lengths(*state, true, 200, 2, run_short_length);
}

static void impulses_shifts_and_sums_transform_as_they_should(void **state)
{
    for_short_lengths(*state, is_full_run(), 100, 1, run_properties);
}

static void run_long_length(sgm_device *device, int64_t length)
{
    fft_case own = fft_rows(device, length < 10000 ? random_between(1, 18) : 1, length);
    pick_transform(&own);
    if (one_in(2))
        put_in_place(&own);
    run_on_noise(&own);
}

/* Powers of each small prime, sample rates, primes and their multiples, and the lengths at which a
 * transform outgrows a cache or a GPU's shared memory. */
static void long_lengths_match_the_reference(void **state)
{
    static const int64_t lengths[] = {
        1331, 2048,  2187,  2197,  2401,  3000,  3125,  4096,  4099,  4913,  8191,  8192,
        8198, 10000, 16384, 19683, 30000, 30030, 32768, 44100, 48000, 65536, 65537, 131072,
    };
    const bool all = is_full_run() && (is_cpu(*state) || sgm_device_describe(*state)->is_gpu);
    const int count = all ? SGM_COUNT_OF(lengths) : cases(*state, 10, 1);
    for (int i = 0; i < count; i++)
        run_long_length(*state, all ? lengths[i] : random_of(lengths));
    run_properties(*state, 1 << 15);
}

static void very_long_lengths_match_the_reference(void **state)
{
    static const int64_t lengths[] = {1 << 18, 1009 * 257, 999983, 1000000, 1 << 20, 1 << 22};
    if (!is_full_run())
        skip();
    for (int i = 0; i < SGM_COUNT_OF(lengths); i++) {
        const fft_case plain = fft_rows(*state, 1, lengths[i]);
        run_on_noise(&plain);
        run_long_length(*state, lengths[i]);
    }
}

static void batches_may_lie_in_any_arrangement(void **state)
{
    for (int i = 0; i < cases(*state, 200, 2); i++) {
        const fft_case own = random_rows(*state);
        run_on_noise(&own);
    }
}

static void transforms_work_in_place(void **state)
{
    for (int i = 0; i < cases(*state, 80, 2); i++) {
        fft_case own = random_rows(*state);
        put_in_place(&own);
        run_on_noise(&own);
    }
}

static void pick_axes(fft_case *own)
{
    int order[FFT_CASE_AXES] = {0};
    for (int i = 0; i < own->rank; i++) {
        const int64_t place = random_between(0, i);
        order[i] = order[place];
        order[place] = i;
    }
    own->axis_count = (int)random_between(1, own->rank);
    for (int i = 0; i < own->axis_count; i++)
        own->axes[i] = one_in(2) ? order[i] : order[i] - own->rank;
}

static void any_axes_may_be_transformed(void **state)
{
    static const int64_t sizes[] = {1, 2, 3, 4, 6, 9, 16, 17};
    for (int i = 0; i < cases(*state, 150, 2); i++) {
        fft_case own = {*state, .rank = (int)random_between(is_cpu(*state) ? 1 : 3, FFT_CASE_AXES)};
        for (int axis = 0; axis < own.rank; axis++)
            own.size[axis] = random_of(sizes);
        pick_axes(&own);
        pick_transform(&own);
        pick_arrays(&own);
        const int halved = (own.axes[own.axis_count - 1] + own.rank) % own.rank;
        if (one_in(3) && (own.kind == SGM_FFT_COMPLEX || halved == own.rank - 1))
            put_in_place(&own);
        run_on_noise(&own);
    }
}

/* The CPU's lanes take the second length, and not the first. */
static void a_named_candidate_need_not_suit_every_axis(void **state)
{
    if (!is_cpu(*state))
        skip();
    const fft_case own = {*state,          SGM_F32,         .rank = 2,
                          .size = {67, 8}, .axis_count = 2, .axes = {0, 1}};
    run_on_noise(&own);
}

static fft_case as_analytic(fft_case own)
{
    own.analytic = own.all_bins = true;
    own.kind = SGM_FFT_FROM_REAL;
    own.norm = SGM_NORM_BACKWARD;
    own.inverse = own.split_output = false;
    return own;
}

static void the_analytic_signal_matches_the_reference(void **state)
{
    for (int i = 0; i < cases(*state, 60, 1); i++) {
        fft_case own = as_analytic(random_rows(*state));
        if (one_in(20))
            own = as_analytic(fft_rows(*state, 2, random_between(2049, 20000)));
        run_on_noise(&own);
    }
}

static void a_nan_stays_in_its_row(void **state)
{
    for (int i = 0; i < cases(*state, 60, 1); i++) {
        fft_case own = one_in(8) ? as_analytic(random_rows(*state)) : random_rows(*state);
        own.size[0]++;
        const int64_t count = fft_input_count(&own);
        exact *x = noise_values(2 * count, 1);
        const int64_t place = random_between(0, count - 1);
        x[2 * place] = x[2 * place + 1] = one_in(3) ? INFINITY : NAN;
        run_fft_case(&own, x, NULL, NULL);
        free(x);
    }
}

/* Rounding errors do not cross either, as they would if two real rows shared a transform. */
static void check_quiet_row(const fft_case *own, const exact *got, const void *wanted)
{
    const int64_t row = 2 * (own->size[1] / 2 + 1);
    check_close(got + row, wanted, row, fft_accuracy(own), 0);
}

static void a_loud_row_leaves_its_neighbour_accurate(void **state)
{
    for (int i = 0; i < cases(*state, 4, 1); i++) {
        const int64_t length = 255 + i;
        fft_case own = fft_rows(*state, 3, length);
        own.kind = SGM_FFT_FROM_REAL;
        exact *x = noise_values(6 * length, 1e9);
        exact *wanted = noise_values(2 * length, 1);
        for (int64_t t = 0; t < 2 * length; t++)
            x[2 * length + t] = wanted[t] = t % 2 ? 0 : (float)wanted[t];
        reference_dft(wanted, 1, length, 1, false);
        run_fft_case(&own, x, check_quiet_row, wanted);
        free(wanted);
        free(x);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_reference_is_the_defining_sum),
        cmocka_unit_test(a_prime_length_is_not_padded),
        cmocka_unit_test(short_lengths_match_the_reference),
        cmocka_unit_test(impulses_shifts_and_sums_transform_as_they_should),
        cmocka_unit_test(long_lengths_match_the_reference),
        cmocka_unit_test(very_long_lengths_match_the_reference),
        cmocka_unit_test(batches_may_lie_in_any_arrangement),
        cmocka_unit_test(transforms_work_in_place),
        cmocka_unit_test(any_axes_may_be_transformed),
        cmocka_unit_test(a_named_candidate_need_not_suit_every_axis),
        cmocka_unit_test(the_analytic_signal_matches_the_reference),
        cmocka_unit_test(a_nan_stays_in_its_row),
        cmocka_unit_test(a_loud_row_leaves_its_neighbour_accurate),
    };
    return run_on_devices(tests, SGM_COUNT_OF(tests));
}
