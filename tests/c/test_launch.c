/* What every device that runs kernels does with unusual kernels and launches. */
#include "support/probe.h"

#include <stdlib.h>
#include <string.h>

static sgm_device *with_kernels(void **state)
{
    if (sgm_device_is_cpu(*state))
        absent("kernels", "the CPU runs none");
    return *state;
}

static void a_kernel_that_does_not_compile_leaves_the_device_usable(void **state)
{
    sgm_device *device = with_kernels(state);
    const sgm_kernel broken = probe_kernel(PROBE("y[GROUP] = never_declared;"));
    /* Twice, since a failure must not be remembered as a program. */
    for (int i = 0; i < 2; i++) {
        assert_refused(probe_run(device, &broken, 1, false), SGM_ERROR_DEVICE, "never_declared");
        assert_non_null(strstr(sgm_last_error(), "kernel probe"));
        assert_non_null(strstr(sgm_last_error(), device->name));
        check_usable(device);
    }
}

static void each_of_very_many_groups_runs_once(void **state)
{
    sgm_device *device = with_kernels(state);
    static const int64_t counts[] = {65535, 65536, 65537, 3 * 65535 + 2};
    for (int i = 0; i < SGM_COUNT_OF(counts); i++)
        assert_ok(probe_run(device, &probe_adder, counts[i], false));
}

static void empty_transfers_and_too_many_groups_never_reach_the_driver(void **state)
{
    sgm_device *device = with_kernels(state);
    sgm_queue *queue = NULL;
    sgm_buffer *buffer = NULL;
    uint32_t word = 0;
    assert_ok(sgm_queue_create(device, &queue));
    assert_ok(sgm_queue_scratch(queue, 0, sizeof word, &buffer));
    assert_ok(sgm_queue_upload(queue, &word, buffer, 0));
    assert_ok(sgm_queue_download(queue, buffer, &word, 0));
    const sgm_launch launch = {.groups = ((int64_t)1 << 32) + 1};
    assert_refused(sgm_kernel_launch(queue, &probe_adder, &launch), SGM_ERROR_LIMIT, "groups");
    sgm_queue_free(queue);
}

static void one_buffer_may_hold_the_input_and_the_output(void **state)
{
    sgm_device *device = with_kernels(state);
    for (int i = 0; i < 4; i++)
        assert_ok(probe_run(device, &probe_adder, 1000, i % 2 == 0));
}

static void a_table_that_cannot_be_bound_is_refused(void **state)
{
    sgm_device *device = with_kernels(state);
    set_cramped(device, true);
    const sgm_array x = sgm_planar(NULL, SGM_F32, 1, 10);
    sgm_fir_options options = SGM_FIR_DEFAULTS;
    options.tap_count = device->limits.binding_bytes / 4 + 1;
    double *taps = calloc((size_t)options.tap_count, sizeof *taps);
    options.taps = taps;
    sgm_plan *plan = NULL;
    assert_refused(sgm_fir_plan(device, &x, &options, &plan), SGM_ERROR_LIMIT, "can address");
    free(taps);
    check_usable(device);
}

static void a_device_without_float64_refuses_it(void **state)
{
    sgm_device *device = with_kernels(state);
    const bool has_float64 = device->info.has_float64;
    const sgm_array x = sgm_planar(NULL, SGM_F64, 1, 10);
    sgm_plan *plan = NULL;
    device->info.has_float64 = false;
    const sgm_status status = sgm_convert_plan(device, &x, &x, NULL, &plan);
    device->info.has_float64 = has_float64;
    assert_refused(status, SGM_ERROR_UNSUPPORTED, "has no float64");
    check_usable(device);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kernel_that_does_not_compile_leaves_the_device_usable),
        cmocka_unit_test(each_of_very_many_groups_runs_once),
        cmocka_unit_test(empty_transfers_and_too_many_groups_never_reach_the_driver),
        cmocka_unit_test(one_buffer_may_hold_the_input_and_the_output),
        cmocka_unit_test(a_table_that_cannot_be_bound_is_refused),
        cmocka_unit_test(a_device_without_float64_refuses_it),
    };
    return run_on_devices(tests, SGM_COUNT_OF(tests));
}
