/* Arrays of more than 2^32 values. They take about 10 GB, so only a full run makes them. */
#include "support/harness.h"

#include <stdlib.h>

#define LENGTH ((INT64_C(1) << 32) + 12345)
#define TAIL 1000

static sgm_array on_device(sgm_device *device, sgm_type type)
{
    const size_t bytes = (size_t)LENGTH * sgm_type_size(type);
    const sgm_device_info *info = sgm_device_describe(device);
    sgm_buffer *buffer = NULL;
    if (!is_full_run() || (size_t)info->memory < 2 * bytes ||
        sgm_buffer_create(device, bytes, &buffer) != SGM_OK)
        absent("large arrays", "they need a full run, and the memory");
    return sgm_in_buffer(sgm_planar(NULL, type, 1, LENGTH), buffer);
}

/* All ones, but for a ramp at the end. */
static void fill(sgm_device *device, const sgm_array *x)
{
    int16_t ramp[TAIL];
    for (int i = 0; i < TAIL; i++)
        ramp[i] = (int16_t)(i + 1);
    for (int part = 0; part < 2; part++) {
        const sgm_array from = {SGM_I16, 2, {1, part ? TAIL : 1 << 20}, {0, part}, .data = ramp};
        sgm_array to = sgm_slice(*x, 1, part ? LENGTH - TAIL : 0, from.size[1]);
        sgm_plan *plan = NULL;
        assert_ok(sgm_convert_plan(device, &from, &to, NULL, &plan));
        assert_ok(sgm_run(plan, &from, &to));
        sgm_plan_free(plan);
        for (int64_t done = to.size[1]; part == 0 && done < LENGTH; done *= 2) {
            to = sgm_slice(*x, 1, done, sgm_min(done, LENGTH - done));
            const sgm_array start = sgm_slice(*x, 1, 0, to.size[1]);
            assert_ok(sgm_copy(device, NULL, &start, &to));
        }
    }
}

static void an_envelope_sees_the_last_sample(void **state)
{
    const sgm_array x = on_device(*state, SGM_I16);
    fill(*state, &x);
    for (int64_t columns = 1; columns <= 1000; columns *= 1000) {
        float y[1000][2] = {{0}};
        const sgm_array output = sgm_dense(y, SGM_F32, 2, (const int64_t[]){columns, 2});
        sgm_envelope_options options = SGM_ENVELOPE_DEFAULTS;
        options.columns = columns;
        sgm_plan *plan = NULL;
        assert_ok(sgm_envelope_plan(*state, &x, &options, &plan));
        assert_ok(sgm_run(plan, &x, &output));
        for (int64_t i = 0; i < columns; i++)
            assert_true(y[i][0] == 1 && y[i][1] == (i == columns - 1 ? TAIL : 1));
        sgm_plan_free(plan);
    }
    sgm_buffer_free(x.buffer);
}

static void a_filter_is_right_to_the_last_sample(void **state)
{
    const sgm_device_info *info = sgm_device_describe(*state);
    if (info->memory < 10 * LENGTH)
        absent("large arrays", "two of float32 need 40 GB");
    const sgm_array x = on_device(*state, SGM_F32);
    const sgm_array y = on_device(*state, SGM_F32);
    fill(*state, &x);
    sgm_fir_options options = SGM_FIR_DEFAULTS;
    options.taps = (const double[]){1, 1, 1};
    options.tap_count = 3;
    sgm_plan *plan = NULL;
    assert_ok(sgm_fir_plan(*state, &x, &options, &plan));
    assert_ok(sgm_run(plan, &x, &y));
    sgm_plan_free(plan);

    float ranges[2][2];
    const sgm_array output = sgm_dense(ranges, SGM_F32, 2, (const int64_t[]){2, 2});
    sgm_envelope_options envelope = SGM_ENVELOPE_DEFAULTS;
    envelope.start = 2;
    envelope.bucket = LENGTH - TAIL - 2;
    assert_ok(sgm_envelope_plan(*state, &y, &envelope, &plan));
    assert_ok(sgm_run(plan, &y, &output));
    assert_memory_equal(ranges, ((const float[]){3, 3, 3, 3 * (TAIL - 1)}), sizeof ranges);
    sgm_plan_free(plan);
    sgm_buffer_free(x.buffer);
    sgm_buffer_free(y.buffer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_envelope_sees_the_last_sample),
        cmocka_unit_test(a_filter_is_right_to_the_last_sample),
    };
    return run_on_devices(tests, SGM_COUNT_OF(tests));
}
