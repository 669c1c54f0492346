/* OpenCL drivers that are unlike the one here, played by changing its answers. */
#include "backends/opencl/opencl.h"
#include "support/probe.h"

#include <string.h>

static sgm_opencl_api true_api;

static struct {
    uint32_t what;
    const void *value;
    size_t size;
} changed;

static int32_t get_device_info(void *device, uint32_t what, size_t room, void *value, size_t *size)
{
    const int32_t invalid_value = -30;
    if (what != changed.what)
        return true_api.clGetDeviceInfo(device, what, room, value, size);
    if (value && room < changed.size)
        return invalid_value;
    if (value)
        memcpy(value, changed.value, changed.size);
    if (size)
        *size = changed.size;
    return 0;
}

static sgm_device *open_opencl(void)
{
    sgm_device *device = NULL;
    if (sgm_device_open("opencl:0", &device) != SGM_OK)
        absent("opencl", sgm_last_error());
    true_api = sgm_cl;
    return device;
}

static sgm_status open_answering(uint32_t what, const void *value, size_t size, sgm_device **device)
{
    sgm_device_close(open_opencl());
    changed.what = what;
    changed.value = value;
    changed.size = size;
    sgm_cl.clGetDeviceInfo = get_device_info;
    const sgm_status status = sgm_device_open("opencl:0", device);
    sgm_cl = true_api;
    return status;
}

static void a_device_that_could_run_nothing_is_unavailable(void **state)
{
    (void)state;
    static const char old[] = "OpenCL 1.1 Mesa";
    const uint32_t no = 0;
    sgm_device *device = NULL;
    assert_refused(open_answering(SGM_CL_DEVICE_VERSION, old, sizeof old, &device),
                   SGM_ERROR_DEVICE, "is for OpenCL 1.1; install");
    assert_refused(open_answering(SGM_CL_DEVICE_AVAILABLE, &no, sizeof no, &device),
                   SGM_ERROR_DEVICE, "not available");
}

static void long_texts_are_cut(void **state)
{
    (void)state;
    char version[2000] = "OpenCL 1.2 ";
    memset(version + strlen(version), 'x', sizeof version - strlen(version) - 1);
    sgm_device *device = NULL;
    assert_ok(open_answering(SGM_CL_DEVICE_VERSION, version, sizeof version, &device));
    assert_non_null(strstr(device->info.driver, "xx, driver "));
    sgm_device_close(device);
}

static void the_first_axis_limits_a_group(void **state)
{
    (void)state;
    const size_t threads[] = {1, 64, 64};
    sgm_device *device = NULL;
    assert_ok(open_answering(SGM_CL_DEVICE_MAX_WORK_ITEM_SIZES, threads, sizeof threads, &device));
    assert_refused(probe_run(device, &probe_adder, 1, false), SGM_ERROR_UNSUPPORTED,
                   "more threads");
    sgm_device_close(device);
}

static int32_t build_without_memory(void *program, uint32_t count, void *const *devices,
                                    const char *options, void *notify, void *user)
{
    (void)true_api.clBuildProgram(program, count, devices, options, notify, user);
    return SGM_CL_OUT_OF_HOST_MEMORY;
}

static void a_compiler_without_memory_says_so(void **state)
{
    (void)state;
    sgm_device *device = open_opencl();
    sgm_cl.clBuildProgram = build_without_memory;
    const sgm_status status = probe_run(device, &probe_adder, 1, false);
    sgm_cl = true_api;
    assert_refused(status, SGM_ERROR_MEMORY, "out of memory");
    check_usable(device);
    sgm_device_close(device);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_device_that_could_run_nothing_is_unavailable),
        cmocka_unit_test(long_texts_are_cut),
        cmocka_unit_test(the_first_axis_limits_a_group),
        cmocka_unit_test(a_compiler_without_memory_says_so),
    };
    return exit_status(cmocka_run_group_tests(tests, NULL, NULL), SGM_COUNT_OF(tests));
}
