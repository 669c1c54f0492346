/* The steps around a transform, on values that spectra of noise never have. */
#include "ops/spectrum/steps.h"
#include "support/guarded.h"

#include <math.h>
#include <stdlib.h>

static guarded wide_array(sgm_device *device, sgm_type type, int64_t rows, int64_t samples,
                          int64_t width)
{
    return guarded_make(device, type, rows, samples, width,
                        (placement){PLANAR_WITH_GAPS, !is_cpu(device)});
}

static sgm_view view_of(const guarded *own)
{
    const sgm_array *array = &own->array;
    return (sgm_view){array->type,   (int)own->width,  own->channels,
                      own->samples,  array->stride[0], array->stride[1],
                      array->offset, array->data,      array->buffer};
}

static int compare(const void *a, const void *b)
{
    return (*(const exact *)a > *(const exact *)b) - (*(const exact *)a < *(const exact *)b);
}

enum {
    NOISE,
    FEW_VALUES,
    CONSTANT,
    RISING,
    LAST_BITS,
    ALL_SIZES,
    ONE_NOT_FINITE,
    PATTERNS
};

static exact patterned(int pattern, sgm_type type, int64_t t, int64_t count)
{
    switch (pattern) {
    case FEW_VALUES:
        return (exact)random_between(-1, 1) * random_between(-1, 1) * 1.5;
    case CONSTANT:
        return -7;
    case RISING:
        return (double)t - floor((double)count / 2);
    case LAST_BITS:
        return -1 - ldexp((double)random_between(0, 300), type == SGM_F32 ? -23 : -52);
    case ALL_SIZES:
        return ldexp(random_noise(), (int)random_between(-100, 100));
    case ONE_NOT_FINITE:
        return t == count * 2 / 3 ? (one_in(2) ? NAN : -INFINITY) : random_noise();
    default:
        return random_noise();
    }
}

static exact *middles_by_sorting(const exact *x, int64_t rows, int64_t count, int64_t width)
{
    exact *wanted = noise_values(rows * 2 * width, 0);
    exact *column = noise_values(count, 0);
    for (int64_t i = 0; i < rows * width; i++) {
        bool finite = true;
        for (int64_t t = 0; t < count; t++) {
            column[t] = x[(i / width * count + t) * width + i % width];
            finite &= isfinite(column[t]) != 0;
        }
        if (finite)
            qsort(column, (size_t)count, sizeof *column, compare);
        exact *lower = &wanted[i / width * 2 * width + i % width];
        lower[0] = finite ? column[(count - 1) / 2] : NAN;
        lower[width] = finite ? column[count / 2] : NAN;
    }
    free(column);
    return wanted;
}

static void check_middles(sgm_queue *queue, sgm_type type, int64_t count)
{
    const int64_t rows = count > 1000 ? 1 : 3;
    const int64_t width = count > 100000 ? 2 : count > 1000 ? PATTERNS : 37;
    describe_case("%s, %ld values", sgm_type_name(type), (long)count);
    exact *x = noise_values(rows * count * width, 0);
    for (int64_t i = 0; i < rows * count * width; i++)
        x[i] = patterned((int)(i % width % PATTERNS), type, i / width % count, count);
    guarded from = wide_array(queue->device, type, rows, count, width);
    guarded to = wide_array(queue->device, type, rows, 2, width);
    guarded_put(&from, x);
    const sgm_view views[2] = {view_of(&from), view_of(&to)};
    assert_ok(sgm_queue_finish(queue, sgm_steps_on(queue)->middles(queue, &views[0], &views[1])));
    exact *got = guarded_take(&to);
    exact *wanted = middles_by_sorting(x, rows, count, width);
    check_equal(got, wanted, rows * 2 * width);
    free(wanted);
    free(got);
    guarded_free(&from);
    free(x);
}

/* The counts reach each size of a GPU's teams. */
static void middle_values_are_exact(void **state)
{
    static const int64_t counts[] = {1, 2, 3, 4, 7, 64, 129, 300, 1023, 1100, 5000, 300000};
    sgm_device *device = *state;
    sgm_queue *queue = NULL;
    assert_ok(sgm_queue_create(device, &queue));
    for (int i = 0; i < SGM_COUNT_OF(counts) - (is_full_run() ? 0 : 1); i++) {
        check_middles(queue, SGM_F32, counts[i]);
        if (device->info.has_float64)
            check_middles(queue, SGM_F64, counts[i]);
    }
    sgm_queue_free(queue);
}

static void coherence_stays_in_range(void **state)
{
    exact sums[] = {3e30, 4e30, 5e30, 1e31, 3e-30, 4e-30, 5e-30, 1e-29, 1.000001, 0,
                    1,    1,    0,    0,    0,     1,     NAN,   0,     1,        1};
    sgm_queue *queue = NULL;
    assert_ok(sgm_queue_create(*state, &queue));
    guarded from = wide_array(*state, SGM_F32, 1, 1, 20);
    guarded to = wide_array(*state, SGM_F32, 1, 1, 5);
    guarded_put(&from, sums);
    const sgm_view views[2] = {view_of(&from), view_of(&to)};
    assert_ok(sgm_queue_finish(queue, sgm_steps_on(queue)->coherence(queue, &views[0], &views[1])));
    exact *got = guarded_take(&to);
    check_close(got, (const exact[]){0.5, 0.5, 1, NAN, NAN}, 5, accuracy_of(SGM_F32), 0);
    assert_true(got[2] == 1);
    free(got);
    guarded_free(&from);
    sgm_queue_free(queue);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(middle_values_are_exact),
        cmocka_unit_test(coherence_stays_in_range),
    };
    return run_on_devices(tests, SGM_COUNT_OF(tests));
}
